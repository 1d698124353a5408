// run_detail.h: the part of a result file that only the page reads.
//
// The stacks that do not fit are added up in one more, so the flame graph's total is the profile's.
#pragma once

#include <string>

#include "heapling/report/figures/run_result.h"
#include "heapling/report/figures/timeline.h"

namespace heapling {

// One object. page/types.js describes it.
std::string detail_json(const RunResult& result, const Timeline& timeline);

}  // namespace heapling
