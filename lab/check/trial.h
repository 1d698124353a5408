// trial.h: runs one scenario on one collector, and says how it went.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "heapling/gc/collectors.h"
#include "heapling/lab/check/scenarios.h"

namespace heapling::check {

enum class Grade : std::uint8_t { kPassed, kFailed, kExcused };

struct Verdict {
  Grade grade = Grade::kPassed;
  std::string cause{};    // of a failure, in one word: docs/collectors.md lists them
  std::string message{};  // whole lines
};

struct Trial {
  // The arguments that make this program call run_here().
  std::vector<std::string> arguments() const;

  Verdict run_here() const;
  // In a process of its own, so that a crash or a hang is only a verdict. Throws std::system_error.
  Verdict run_apart(Seconds time_limit) const;
  // What that process does.
  void run_for_parent(Seconds time_limit, const std::filesystem::path& verdict_file) const;

  const NamedCollector& collector;
  const Scenario& scenario;
};

}  // namespace heapling::check
