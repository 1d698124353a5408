// summary.h: a run's figures, for people.
//
// It rounds what result_json.h prints, and adds only words.
#pragma once

#include <string>

#include "heapling/report/figures/run_result.h"

namespace heapling {

constexpr std::size_t kWidestFunction = 40;  // letters of a function's name in a line of text

std::string summary_text(const RunResult& result);
std::string biography_text(const Biography& biography);

}  // namespace heapling
