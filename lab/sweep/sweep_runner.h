// sweep_runner.h: one repeat of one cell, from its processes to its result file.
//
// The timed run comes first, and carries nothing but the Poisson sampler. A recording costs a lock
// at every refill and exact counting a call at every allocation, so each has a run of its own.
//
// A result file appears, whole, only when all of those have ended by themselves. Its name holds a
// hash of the program, the mutator's file and the options, and so does its text. Resuming skips the
// runs whose files can be read and have the right hash.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "heapling/lab/sweep/sweep.h"
#include "heapling/report/figures/site_bytes.h"
#include "heapling/report/formats/result_file.h"

namespace heapling {

class SweepRunner {
 public:
  // Without a folder, it names one that only sweeps of this mutator and these options share.
  SweepRunner(const Sweep& sweep, std::optional<std::filesystem::path> folder);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path_of(const Cell& cell, unsigned repeat) const;
  bool has_result(const Cell& cell, unsigned repeat) const;
  // Does nothing more once interrupted. Returns the reason if it leaves no result, because a
  // process died or the system refused it a thread or memory. Throws OutputError.
  std::optional<std::string> run(const Cell& cell, unsigned repeat) const;

 private:
  std::string hash_of(const std::vector<std::string>& words) const;
  void add_errors(const Cell& cell, const Experiment& experiment,
                  std::vector<Figure>& figures) const;
  BytesBySite truth_for(const Experiment& experiment) const;

  const Sweep& sweep_;
  std::string sources_;  // a hash of the program and the mutator's file
  std::filesystem::path folder_;
};

}  // namespace heapling
