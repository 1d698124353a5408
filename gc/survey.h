// survey.h: pictures of every region, for the listeners that ask for them.
//
// Invariant "only looks": a survey stops nobody, and has no switch point that would alter a
// schedule. So one that overlaps a pause may show some regions as before it and some as after.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "heapling/support/events/phase.h"
#include "heapling/support/units.h"

namespace heapling::core {

struct Collector;

class Surveyor {
 public:
  // Posts one if it is time. Each phase has a timer of its own, or a short one would never be seen.
  void survey(Collector& gc, std::optional<Phase> during = {});

 private:
  // The regulator thread's, then each phase's. They only ration the surveys, so relaxed.
  std::array<std::atomic<Seconds>, static_cast<std::size_t>(Phase::kFull) + 2> last_{};
};

}  // namespace heapling::core
