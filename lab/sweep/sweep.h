// sweep.h: a sweep, described, and its cells: one for each combination of the values varied.
//
// Every cell is checked before the first of them runs.
#pragma once

#include <string>
#include <vector>

#include "heapling/lab/run/experiment.h"
#include "heapling/report/figures/run_notes.h"

namespace heapling {

struct Axis {
  std::string name{};  // of an option without its dashes, or of a setting
  std::vector<std::string> values{};
};

struct Cell {
  std::vector<VariedSetting> varied{};
  Experiment experiment{};
  std::string throttle{};
};

struct Sweep {
  Experiment base{};
  std::vector<Axis> axes{};
  unsigned repeats = 3;
  std::string throttle = "150/s";
  bool timing_only = false;  // leave out the runs that measure the samplers' errors

  // These two throw std::invalid_argument. An axis is "name=a,b,c".
  void add_axis(std::string_view text, const Catalog& catalog);
  // The last axis turns fastest. If any cell samples, others with sample-interval=off are added.
  std::vector<Cell> cells(const Catalog& catalog) const;
  // From the command's name on.
  std::vector<std::string> arguments() const;
};

}  // namespace heapling
