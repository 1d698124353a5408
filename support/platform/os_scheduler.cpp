// os_scheduler.cpp: the scheduler seam on the operating system's threads and clock.
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <system_error>
#include <thread>
#include <utility>

#include "heapling/support/errors.h"
#include "heapling/support/platform/limits.h"
#include "heapling/support/platform/processor.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {
namespace {

// How many calls of fork() lie between the first process and this one. It changes only in a new
// child, which has one thread.
unsigned fork_depth() {
  static unsigned depth = 0;
  [[maybe_unused]] static const int kCounting = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

class OsScheduler final : public Scheduler {
 public:
  OsScheduler() : Scheduler(false) { limit_malloc_arenas(); }

  std::unique_ptr<Task> start(const std::string& name, std::function<void()> body) override try {
    constexpr std::size_t kLongestKernelName = 15;
    auto task = std::make_unique<OsTask>();
    task->thread = std::jthread{[name = name.substr(0, kLongestKernelName), run = std::move(body)] {
      pthread_setname_np(pthread_self(), name.c_str());
      run();
    }};
    return task;
  } catch (const std::system_error& refusal) {
    throw std::system_error(refusal.code(),
                            "cannot start thread " + name + " (" + advice_on_threads() + ")");
  }

  Seconds now() override { return Clock::now() - origin_; }

  Seconds processor_time() override {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  }

  // The runtime holds its locks for less time than it takes to sleep and be woken.
  void acquire(std::mutex& mutex) override {
    constexpr int kSpins = 400;
    for (int spin = 0; spin < kSpins; ++spin) {
      relax();
      if (mutex.try_lock()) return;
    }
    refuse_to_wait_if_forked();
    mutex.lock();
  }

  void wait(std::condition_variable& condition, std::mutex& held, Seconds deadline) override {
    refuse_to_wait_if_forked();
    std::unique_lock lock{held, std::adopt_lock};
    if (deadline == kForever) {
      condition.wait(lock);
    } else {
      // Callers wait again if need be, so no deadline can overflow the clock.
      condition.wait_for(lock, std::min<Seconds>(deadline - now(), std::chrono::hours{1}));
    }
    lock.release();
  }

  void notify_all(std::condition_variable& condition) override { condition.notify_all(); }

  void relax() override { pause_processor(); }

  void yield() override {
    refuse_to_wait_if_forked();
    std::this_thread::yield();
  }

  bool runs_this_thread() const override { return true; }
  bool forked() const override { return fork_depth() != fork_depth_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct OsTask : Task {
    OsTask() = default;
    OsTask(const OsTask&) = delete;
    OsTask& operator=(const OsTask&) = delete;
    // In a child of fork() there is no thread to wait for.
    ~OsTask() override {
      if (fork_depth() != depth && thread.joinable()) thread.detach();
    }

    unsigned depth = fork_depth();
    std::jthread thread;
  };

  void switch_point(Seconds /*work*/) override {}

  // The wait would never end.
  void refuse_to_wait_if_forked() const {
    if (forked()) abort_with(kForkedHeap);
  }

  unsigned fork_depth_ = fork_depth();
  Clock::time_point origin_ = Clock::now();
};

}  // namespace

std::unique_ptr<Scheduler> make_os_scheduler() { return std::make_unique<OsScheduler>(); }

}  // namespace heapling::core
