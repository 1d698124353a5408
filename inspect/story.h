// story.h: tells how an object came to be lost, from the heap's history.
//
// Every line is an entry of the history, in its order.
#pragma once

#include <string>
#include <string_view>

#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/history.h"
#include "heapling/inspect/violation.h"

namespace heapling::core {

// Without its namespaces, unless it is a template's.
std::string_view short_type_name(std::string_view type);
// In the pause, or at the barrier, that found the violation.
std::string tell_story(const HeapView& heap, const History* history, Barrier removed,
                       const Violation& violation);

}  // namespace heapling::core
