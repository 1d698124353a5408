// fiber.h: lightweight mutators, and a way for them and threads to meet.
//
// A fiber that is not running keeps its Roots, and workers see to them concurrently
// (threads/roots.h).
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "heapling/runtime/mutator.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling {
namespace core {
struct FiberState;
}

// Only its own thread may use it. Destroying it waits for its end, and drops an exception that
// join() has not collected.
class Fiber {
 public:
  Fiber();
  Fiber(Fiber&& other) noexcept;
  Fiber& operator=(Fiber&& other) noexcept;
  ~Fiber();

  // Throws what the body threw. A safepoint.
  void join();

 private:
  friend class Mutator;
  void wait();

  core::Carrier* carrier_ = nullptr;
  std::unique_ptr<core::FiberState> state_;
};

// A barrier, in the sense of std::barrier, that holds up neither pauses nor other fibers, and that
// works under a schedule.
class Rendezvous {
 public:
  // The last to arrive calls `on_completion`, which must not use the heap, before any goes on.
  Rendezvous(Heap& heap, std::size_t parties, std::function<void()> on_completion = {});

  // A safepoint. Returns false, at once from then on, if the meeting is cancelled.
  bool arrive_and_wait(Mutator& m);
  void cancel();

 private:
  void wake_all();

  std::size_t parties_;
  std::function<void()> on_completion_;
  core::Lock lock_;
  std::vector<std::pair<core::Carrier*, core::FiberState*>> waiting_;
  std::size_t meetings_ = 0;
  bool cancelled_ = false;
};

}  // namespace heapling
