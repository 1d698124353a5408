// conflicts.h: settings that do not go together.
//
// Two settings contradict each other if the heap cannot have both. A setting is idle if another's
// value leaves it nothing to do, as mode single does to the tenuring age. Either is refused only
// if the user had a hand in it: a default is never the cause of a refusal.
#pragma once

#include <span>
#include <string_view>

#include "heapling/lab/cli/heap_choice.h"

namespace heapling {

bool is_idle(std::string_view name, const HeapChoice& choice);
bool has_idle_option(const HeapChoice& choice);

// These throw std::invalid_argument, naming both settings.
void refuse_contradictions(const HeapChoice& choice);
// For all the heaps of one command, since an option need apply to only one of them. HotSpot runs
// with idle flags, so those are only named on standard error.
void refuse_idle_options(std::span<const HeapChoice> choices);

}  // namespace heapling
