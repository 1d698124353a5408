// requests.h: the cycles that have been asked for and have not begun.
//
// A request stands until the pause that answers it takes it away. So none is lost, however it
// races with the end of a cycle.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "heapling/support/events/decision.h"
#include "heapling/support/events/phase.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class Requests {
 public:
  explicit Requests(Scheduler& scheduler) : lock_(scheduler) {}

  // The first cause stands, unless the program itself asks.
  void request(CycleKind kind, const Decision& cause);
  // What the threads that wait for memory need next; nothing if none waits.
  // Whoever sets it then pokes the safepoint, whose lock orders it, so relaxed.
  void set_need(std::optional<CycleKind> need) { need_.store(need, std::memory_order_relaxed); }
  std::optional<CycleKind> need() const { return need_.load(std::memory_order_relaxed); }

  // Whether there is a request, or a request or a need.
  bool has(CycleKind kind);
  bool wants(CycleKind kind) { return has(kind) || need() == kind; }

  // Takes a request away as its cycle begins. If there was none, a thread needs the cycle.
  Decision take(CycleKind kind);
  // What it was asked for has just been done.
  void drop_unless_explicit(CycleKind kind);

  // While a Stepper lives, a pause needs its leave, unless a thread needs memory. The safepoint's
  // lock orders what follows from these.
  bool stepping() const { return stepper != nullptr; }
  std::atomic<const void*> stepper{nullptr};  // the root stack of its thread or fiber
  std::atomic<bool> step_allowed{false};

 private:
  std::optional<Decision>& cause_of(CycleKind kind) {
    return causes_.at(static_cast<std::size_t>(kind));
  }

  Lock lock_;
  std::array<std::optional<Decision>, kCycleKinds> causes_;
  std::atomic<std::optional<CycleKind>> need_{};
};

}  // namespace heapling::core
