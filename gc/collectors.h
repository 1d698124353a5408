// collectors.h: the collectors by name, and the form in which a user adds one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace heapling {

class StopTheWorld;

namespace core {
struct SpaceRecord;
struct StoppedHeap;
}  // namespace core

// Which stores into a space are logged, for StopTheWorld::for_each_logged_slot().
enum class SpaceKind : std::uint8_t {
  kPlain,   // none
  kYoung,   // none; and its objects count as young
  kOld,     // those that store a young object
  kLogged,  // all
};

using CollectorFactory = std::function<std::unique_ptr<StopTheWorld>(core::StoppedHeap&)>;

struct NamedCollector {
  std::string name{};
  std::string summary{};
  CollectorFactory make{};  // none for the concurrent collector
};

// For a class that derives from StopTheWorld.
template <class Algorithm>
NamedCollector collector(std::string name, std::string summary) {
  return {std::move(name), std::move(summary),
          [](core::StoppedHeap& heap) { return std::make_unique<Algorithm>(heap); }};
}

// From the simplest to the concurrent one.
std::vector<NamedCollector> built_in_collectors();

}  // namespace heapling
