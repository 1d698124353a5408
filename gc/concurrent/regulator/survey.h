// survey.h: pictures of every region, for the listeners that ask for them.
//
// A survey stops nobody, and has no switch point that would alter a schedule. So one that overlaps
// a pause may show some regions as before it and some as after.
#pragma once

#include <optional>

#include "heapling/gc/concurrent/marker.h"
#include "heapling/support/events/event_queue.h"

namespace heapling::core {

struct Surveyor {
  // Posts one if it is time.
  void survey(std::optional<Phase> during = {});

  Scheduler& scheduler;
  EventQueue& events;
  Regions& regions;
  const Marker& marker;
  std::size_t least_shown;  // a heap that sizes itself shows more regions only as it reaches them
};

}  // namespace heapling::core
