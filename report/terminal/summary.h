// summary.h: a run's figures, for people.
//
// Invariant "same figures": it rounds what result_json.h prints, and adds only words.
#pragma once

#include <string>

#include "heapling/report/figures/run_result.h"

namespace heapling {

std::string summary_text(const RunResult& result);
std::string biography_text(const Biography& biography);
// "Node in insert (splay.cpp:102)"
std::string site_text(const ProfileRow& site);

}  // namespace heapling
