// run.h: one experiment, from making its heap to its result.
//
// Once the heap exists, running out of memory, a broken heap and Ctrl-C are endings, not
// exceptions. What led up to them is what the user most wants to see.
#pragma once

#include <memory>
#include <span>

#include "heapling/lab/outputs/output.h"
#include "heapling/lab/run/experiment.h"
#include "heapling/report/figures/run_result.h"

namespace heapling {

// The outputs are left to be committed.
RunResult run_experiment(const Experiment& experiment,
                         std::span<const std::unique_ptr<Output>> outputs = {},
                         bool show_progress = false);

}  // namespace heapling
