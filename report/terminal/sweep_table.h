// sweep_table.h: the runs of a sweep, gathered by cell, as a table and as CSV.
//
// A mean is over the repeats that ran to their end. The others are counted beside it, since half a
// run's refills are not comparable with a whole one's.
#pragma once

#include <span>
#include <string>

#include "heapling/report/formats/result_file.h"

namespace heapling {

// "tlab-size=2k sample-interval=off"
std::string cell_name(const std::vector<VariedSetting>& varied);

// Puts runs that were gathered from files in order of their values. Throws std::invalid_argument
// unless they are all of one sweep, since a mean over two would be of neither.
void order_as_one_sweep(std::span<ResultFile> runs);

// Gives each run that sampled the percentage by which its requests took longer than those of the
// same repeat with sample-interval=off, if that is among `runs`.
void add_sampling_overhead(std::span<ResultFile> runs);

// Every run must have a cell. Cells come in the order of their first runs.
std::string sweep_table(std::span<const ResultFile> runs);
std::string sweep_csv(std::span<const ResultFile> runs);

}  // namespace heapling
