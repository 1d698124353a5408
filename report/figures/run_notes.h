// run_notes.h: what a run's result says beyond the heap's own figures.
//
// A figure carries its label and unit, so a table, a CSV file and the page can show one that they
// have never heard of.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

struct Figure {
  std::string name{};   // a key, the same in every run: "waste_percent"
  std::string label{};  // "TLAB waste"
  std::string unit{};   // "s", "B", "B/s", "/s", "%", or empty for a count
  double value = 0;
  std::optional<double> asked{};  // what the mutator's description called for
};

struct VariedSetting {
  std::string name{};   // "tlab-size"
  std::string value{};  // as typed: "4k"

  bool operator==(const VariedSetting&) const = default;
};

// A run's place in a sweep. Runs with the same `varied` are repeats of one cell.
struct SweepCell {
  std::vector<VariedSetting> varied{};
  unsigned repeat = 1;    // from 1
  std::string command{};  // that runs the whole sweep, if known
  std::string id{};       // tells this run from that of any other program or options
};

// One object's life.
struct Biography {
  struct Entry {
    Seconds time{};
    std::string text{};                     // a sentence
    std::optional<std::uint32_t> region{};  // where it was then, counted from the heap's first
  };

  std::string title{};
  std::vector<Entry> entries{};  // in order of time
};

struct RunNotes {
  std::optional<SweepCell> cell{};
  std::vector<Figure> figures{};
  std::vector<Biography> biographies{};
};

}  // namespace heapling
