// deterministic_scheduler.cpp: the scheduler seam as fibers of one OS thread, on a virtual clock.
//
// Which thread runs next depends on the schedule number and on the calls made so far, and on
// nothing else: no real clock, address or library distribution.
//
// It models one processor with an erratic time slice. A race usually needs one thread to stand
// still while another goes a long way, so both the slices and the threads' odds of being picked
// vary over several powers of two.
#include <algorithm>
#include <optional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "heapling/support/platform/context.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {
namespace {

class DeterministicScheduler final : public Scheduler {
 public:
  explicit DeterministicScheduler(std::uint64_t schedule)
      : Scheduler(true), random_(schedule), slice_bits_(2 + below(9)) {}

  std::unique_ptr<Task> start(const std::string& /*name*/, std::function<void()> body) override {
    auto task = std::make_unique<FiberTask>(*this, std::move(body));
    threads_.push_back(&task->thread);
    return task;
  }

  Seconds now() override { return now_; }
  Seconds processor_time() override { return running_->busy; }

  void acquire(std::mutex& mutex) override {
    while (!mutex.try_lock()) relax();
  }

  void wait(std::condition_variable& condition, std::mutex& held, Seconds deadline) override {
    held.unlock();
    sleep_on(&condition, deadline);
    acquire(held);
  }

  void notify_all(std::condition_variable& condition) override { wake(&condition); }

  void relax() override {
    now_ += 10 * cost::kStep;
    switch_to(pick());
  }

  bool runs_this_thread() const override { return std::this_thread::get_id() == os_thread_; }

 private:
  struct Thread {
    std::optional<Context> context{std::in_place};
    const void* waiting_for = nullptr;
    Seconds deadline{};
    Seconds busy{};  // not while it waits for a lock, which only shows that the holder has no turn
    std::uint64_t odds = 8;
  };

  struct FiberTask : Task {
    static constexpr std::size_t kStackSize = std::size_t{8} << 20U;  // as a thread's

    FiberTask(DeterministicScheduler& owner, std::function<void()> body) : scheduler(owner) {
      thread.context.emplace(stack.bytes(), [this, run = std::move(body)] {
        set_context_local(nullptr);
        run();
        ended = true;
        scheduler.wake(this);
        std::erase(scheduler.threads_, &thread);
        scheduler.running_ = &scheduler.pick();
        thread.context->exit_to(*scheduler.running_->context);
      });
    }
    FiberTask(const FiberTask&) = delete;
    FiberTask& operator=(const FiberTask&) = delete;
    ~FiberTask() override {
      while (!ended) scheduler.sleep_on(this, kForever);
    }

    DeterministicScheduler& scheduler;
    GuardedStack stack{kStackSize};
    Thread thread;
    bool ended = false;
  };

  void switch_point(Seconds work) override {
    now_ += work + cost::kStep;
    running_->busy += work + cost::kStep;
    if (slice_left_-- == 0) switch_to(pick());
  }

  void sleep_on(const void* event, Seconds deadline) {
    running_->waiting_for = event;
    running_->deadline = deadline;
    switch_to(pick());
  }

  void wake(const void* event) {
    for (Thread* thread : threads_) {
      if (thread->waiting_for == event) thread->waiting_for = nullptr;
    }
  }

  // Draws the next thread, after moving the clock on to a deadline if all are asleep.
  Thread& pick() {
    std::uint64_t total = 0;
    while (total == 0) {
      Seconds next_deadline = kForever;
      for (Thread* thread : threads_) {
        if (thread->deadline <= now_) thread->waiting_for = nullptr;
        if (thread->waiting_for == nullptr) total += thread->odds;
        next_deadline = std::min(next_deadline, thread->deadline);
      }
      if (total == 0) now_ = next_deadline;
    }
    std::uint64_t ticket = below(total);
    Thread& chosen = **std::ranges::find_if(threads_, [&](const Thread* thread) {
      if (thread->waiting_for != nullptr) return false;
      return std::exchange(ticket, ticket - thread->odds) < thread->odds;
    });
    if (below(32) == 0) chosen.odds = std::uint64_t{1} << below(7);
    slice_left_ = below(std::uint64_t{1} << below(slice_bits_));
    return chosen;
  }

  void switch_to(Thread& next) {
    if (&next != running_) std::exchange(running_, &next)->context->switch_to(*next.context);
  }

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }

  std::mt19937_64 random_;  // the standard fixes its output
  std::uint64_t slice_bits_;
  std::uint64_t slice_left_ = 0;
  Seconds now_{};
  std::thread::id os_thread_ = std::this_thread::get_id();
  Thread host_;
  Thread* running_ = &host_;
  std::vector<Thread*> threads_{&host_};
};

}  // namespace

std::unique_ptr<Scheduler> make_deterministic_scheduler(std::uint64_t schedule) {
  return std::make_unique<DeterministicScheduler>(schedule);
}

}  // namespace heapling::core
