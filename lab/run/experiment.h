// experiment.h: one run, described: which mutator, how much work, on what heap.
//
// command_line() gives a command that describes the same experiment.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/heap_options.h"
#include "heapling/sampler/recorder.h"

namespace heapling {

// Counts and the rate are for each share. What is empty takes its default.
struct Experiment {
  Program program{};
  std::vector<VariedSetting> changes{};  // to the keys of the program's own description
  unsigned threads = 1;
  bool threads_chosen = false;  // by the user, so they stand whatever the changes
  unsigned fibers = 0;          // 0: each thread is a share
  std::optional<std::uint64_t> requests{};
  std::optional<std::uint64_t> warm_up{};
  std::optional<Seconds> duration{};
  std::optional<std::uint64_t> size{};
  double rate = 0;  // requests a second; 0 is flat out
  std::uint64_t seed = 1;
  HeapChoice heap{};
  // On the real clock, whatever the heap's. The requests stop then, and the run ends as usual.
  std::optional<std::chrono::steady_clock::time_point> give_up_at{};
  std::optional<RecordingOptions> recording{};    // for --jfr, if the user changed any
  std::function<void(std::string_view)> print{};  // becomes Work::print

  // A setting of the heap, or one of the program's keys.
  void set(std::string_view name, std::string_view text, const Catalog& catalog);
  // Once all are known, since one may make sense only with another. Throws std::invalid_argument.
  void settle(const Catalog& catalog);

  Work work() const;
  std::uint64_t timed_requests() const;  // without bound if only a duration was given
  std::uint64_t warm_up_requests() const;
  // Throws std::invalid_argument unless the whole experiment makes sense.
  Settings resolved_settings() const;
  // From "run" on. The first leaves out the heap's options.
  std::vector<std::string> work_arguments() const;
  std::vector<std::string> arguments() const;
  std::string command_line() const;
};

inline bool is_program_key(std::string_view name) {
  return name.find('.') != std::string_view::npos;
}

// The mutator, the Work group and heap_options().
Options experiment_options(Experiment& experiment, const Catalog& catalog);

}  // namespace heapling
