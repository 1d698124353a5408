// deterministic_scheduler.cpp: the scheduler seam as fibers of one OS thread, on a virtual clock.
//
// Which thread runs next depends on the schedule number and on the calls made so far, and on
// nothing else: no real clock, address or library distribution.
//
// It models one processor with an erratic time slice. A race usually needs one thread to stand
// still while another goes a long way, so both the slices and the threads' odds of being picked
// vary over several powers of two.
//
// A switch looks at no thread that it does not wake, so thousands of threads cost no more each than
// a few do.
#include <algorithm>
#include <array>
#include <map>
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
      : Scheduler(true), random_(schedule), slice_bits_(2 + below(9)) {
    make_ready(host_);
  }

  std::unique_ptr<Task> start(const std::string& /*name*/, std::function<void()> body) override {
    auto task = std::make_unique<FiberTask>(*this, std::move(body));
    make_ready(task->thread);
    return task;
  }

  Seconds now() override { return now_; }
  Seconds processor_time() override { return running_->busy; }

  void acquire(std::mutex& mutex) override {
    while (!mutex.try_lock()) {
      if (!waiting_.contains(&mutex)) contended_.push_back(&mutex);
      sleep_on(&mutex, kForever);
    }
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
  struct Thread;
  // Equal keys keep the order in which they came, so no address decides anything.
  using ByEvent = std::multimap<const void*, Thread*>;
  using ByDeadline = std::multimap<Seconds, Thread*>;

  struct Thread {
    std::optional<Context> context{std::in_place};
    Seconds busy{};
    std::size_t rank = 3;       // its odds of being picked are 2 to this power
    std::size_t place = 0;      // among the ready threads of its rank
    ByEvent::iterator event{};  // these two while it sleeps
    ByDeadline::iterator deadline{};
  };

  struct FiberTask : Task {
    static constexpr std::size_t kStackSize = std::size_t{8} << 20U;  // as a thread's

    FiberTask(DeterministicScheduler& owner, std::function<void()> body) : scheduler(owner) {
      thread.context.emplace(stack.bytes(), [this, run = std::move(body)] {
        set_context_local(nullptr);
        run();
        ended = true;
        scheduler.wake(this);
        scheduler.make_unready(thread);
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
    make_unready(*running_);
    running_->event = waiting_.emplace(event, running_);
    running_->deadline = deadlines_.emplace(deadline, running_);
    switch_to(pick());
  }

  // Returns whether any thread was waiting.
  bool wake_first(const void* event) {
    const auto first = waiting_.lower_bound(event);
    if (first == waiting_.end() || first->first != event) return false;
    wake(*first->second);
    return true;
  }
  void wake(const void* event) {
    while (wake_first(event)) {
    }
  }
  void wake(Thread& thread) {
    waiting_.erase(thread.event);
    deadlines_.erase(thread.deadline);
    make_ready(thread);
  }

  void make_ready(Thread& thread) {
    thread.place = ready_[thread.rank].size();
    ready_[thread.rank].push_back(&thread);
    total_odds_ += std::uint64_t{1} << thread.rank;
  }
  void make_unready(const Thread& thread) {
    std::vector<Thread*>& alike = ready_[thread.rank];
    alike.back()->place = thread.place;
    alike[thread.place] = alike.back();
    alike.pop_back();
    total_odds_ -= std::uint64_t{1} << thread.rank;
  }

  // Unlocking tells the scheduler nothing, so it tries each mutex that has a thread waiting.
  void wake_lock_waiters() {
    std::erase_if(contended_, [&](std::mutex* mutex) {
      if (std::unique_lock{*mutex, std::try_to_lock}) wake_first(mutex);
      return !waiting_.contains(mutex);
    });
  }

  // Draws the next thread, after moving the clock on to a deadline if all are asleep.
  Thread& pick() {
    wake_lock_waiters();
    if (total_odds_ == 0) now_ = std::max(now_, deadlines_.begin()->first);
    if (now_ == kForever) abort_with("every thread of the schedule is waiting for another");
    while (!deadlines_.empty() && deadlines_.begin()->first <= now_) {
      wake(*deadlines_.begin()->second);
    }
    std::uint64_t ticket = below(total_odds_);
    std::size_t rank = 0;
    for (; ticket >= ready_[rank].size() << rank; ++rank) ticket -= ready_[rank].size() << rank;
    Thread& chosen = *ready_[rank][ticket >> rank];
    if (below(32) == 0) {
      make_unready(chosen);
      chosen.rank = below(ready_.size());
      make_ready(chosen);
    }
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
  std::array<std::vector<Thread*>, 7> ready_;  // by rank; the running thread is among them
  std::uint64_t total_odds_ = 0;
  ByEvent waiting_;
  ByDeadline deadlines_;
  std::vector<std::mutex*> contended_;
};

}  // namespace

std::unique_ptr<Scheduler> make_deterministic_scheduler(std::uint64_t schedule) {
  return std::make_unique<DeterministicScheduler>(schedule);
}

}  // namespace heapling::core
