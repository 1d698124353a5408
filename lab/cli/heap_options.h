// heap_options.h: the options that choose a heap, for every command that has one.
//
// Each is a row of support/settings/setting_table.h under another spelling.
#pragma once

#include <string>
#include <vector>

#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/heap_choice.h"

namespace heapling {

// The groups Heap, TLABs, Sampling and Checking, with --set and HotSpot's -X flags.
Options heap_options(HeapChoice& choice, const Catalog& catalog);

// Once every option has been taken: works out what they imply. Throws std::invalid_argument if two
// contradict each other.
void settle_heap(HeapChoice& choice, const Catalog& catalog);
// What to give resolve().
Settings wanted_settings(const HeapChoice& choice);
// The fewest arguments that make this choice again, starting from `so_far`.
std::vector<std::string> heap_arguments(const HeapChoice& choice, Settings so_far = {});

}  // namespace heapling
