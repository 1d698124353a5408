// carrier.h: runs one thread's fibers in turn.
//
// A fiber runs only on the thread that spawned it, so they all share that thread's TLAB, buffers
// and sampler, and a switch exchanges nothing but stacks and root lists. The thread's own stack is
// one of the fibers.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "heapling/runtime/mutator.h"
#include "heapling/support/platform/context.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

struct FiberState {
  std::unique_ptr<GuardedStack> stack;
  std::optional<Context> context{std::in_place};
  RootStack* roots = nullptr;
  std::function<void(Mutator&)> body;
  std::exception_ptr failure;
  FiberState* joiner = nullptr;
  bool ended = false;
};

class Carrier {
 public:
  explicit Carrier(Mutator& mutator);

  Mutator& mutator() const { return mutator_; }
  FiberState& running() const { return *running_; }
  void start(FiberState& fiber, Bytes stack_size);

  // Each lets the other fibers run, and blocks the thread while none can.
  void yield();
  void sleep_until(Seconds time);
  void join(FiberState& fiber);
  void finish_all();
  // Until wake(), which any thread may call.
  void park() { switch_to(next()); }
  void wake(FiberState& fiber);

 private:
  void live(FiberState& fiber);
  FiberState& next();
  void make_ready();
  void switch_to(FiberState& fiber);
  void bury();

  Mutator& mutator_;
  MutatorCore& thread_;
  Scheduler& scheduler_;
  Mutators& mutators_;
  FiberState own_;
  FiberState* running_ = &own_;
  FiberState* ended_ = nullptr;  // its stack is freed by the next to run
  std::size_t unfinished_ = 0;
  bool finishing_ = false;
  std::deque<FiberState*> ready_;
  std::multimap<Seconds, FiberState*> sleeping_;
  std::unique_ptr<GuardedStack> spare_;  // mapping a stack costs more than many a fiber does

  Monitor monitor_;
  std::vector<FiberState*> woken_;
  std::atomic<bool> any_woken_{false};  // a hint, so relaxed: the monitor orders the list
};

}  // namespace heapling::core
