// result_json.h: a run's figures, for programs.
//
// A key says its unit unless that is bytes or a count. Among the settings, sizes are in bytes and
// times in seconds, and --set takes any of them back.
#pragma once

#include <string>

#include "heapling/report/figures/run_result.h"

namespace heapling {

// Rises when a key is removed or changes its meaning.
constexpr int kResultFormatVersion = 1;

// One object, on one line.
std::string result_json(const RunResult& result);

}  // namespace heapling
