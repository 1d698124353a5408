// story.h: tells how an object came to be lost, from the heap's history.
//
// Invariant "only what happened": every line is an entry of the history, in its order.
#pragma once

#include <string>
#include <string_view>

#include "heapling/gc/verifier.h"

namespace heapling::core {

// Without its namespaces, unless it is a template's.
std::string_view short_type_name(std::string_view type);
// In the pause, or at the barrier, that found the violation.
std::string tell_story(Collector& gc, const Violation& violation);

}  // namespace heapling::core
