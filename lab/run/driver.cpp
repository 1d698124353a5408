#include "heapling/lab/run/driver.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapling/lab/cli/interrupt.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/platform/limits.h"

namespace heapling {
namespace {

constexpr std::uint64_t kSeedStride = 0x9E3779B97F4A7C15;  // 2^64 over the golden ratio
// A sleeping thread wakes late, which would count as latency; so it spins through the last of a
// wait.
constexpr Seconds kSpin{2e-3};
constexpr Seconds kLongestSleep{50e-3};  // so that Ctrl-C is noticed

}  // namespace

Driver::Driver(Heap& heap, const Experiment& experiment, std::function<void(Liveness)> inspect)
    : heap_{heap},
      experiment_{experiment},
      work_{experiment.work()},
      inspect_{std::move(inspect)},
      lanes_(experiment.threads),
      started_{heap, work_.shares,
               [this] {
                 start_ = heap_.now();
                 if (experiment_.duration) deadline_ = start_ + *experiment_.duration;
               }},
      ended_{heap, work_.shares} {}

template <class Body>
void Driver::guarded(Body body) noexcept {
  try {
    body();
  } catch (...) {
    if (failed_.exchange(true, std::memory_order_relaxed)) return;
    failure_ = std::current_exception();
    started_.cancel();
    ended_.cancel();
  }
}

std::uint64_t Driver::run() {
  program_ = experiment_.program.start(heap_, work_);
  expect_threads(static_cast<unsigned>(lanes_.size()));
  std::vector<Thread> threads;
  threads.reserve(lanes_.size());
  guarded([&] {
    for (unsigned i = 0; i < lanes_.size(); ++i) {
      const auto& own_name = experiment_.program.thread_name;
      const bool named = own_name && experiment_.fibers == 0;
      threads.push_back(heap_.spawn(named ? own_name(i) : fmt::format("mutator-{}", i + 1),
                                    [this, i](Mutator& m) { carry(m, i); }));
    }
  });
  for (Thread& thread : threads) guarded([&] { thread.join(); });
  if (failure_) std::rethrow_exception(failure_);
  std::uint64_t checksum = 0;
  for (const Lane& lane : lanes_) checksum += lane.checksum;
  return checksum;
}

void Driver::carry(Mutator& m, unsigned thread) {
  if (experiment_.fibers == 0) return guarded([&] { run_share(m, thread); });
  std::vector<Fiber> fibers;
  fibers.reserve((work_.shares / lanes_.size()) + 1);
  guarded([&] {
    for (unsigned index = thread; index < work_.shares; index += experiment_.threads) {
      fibers.push_back(
          m.spawn([this, index](Mutator& own) { guarded([&] { run_share(own, index); }); }));
    }
  });
  for (Fiber& fiber : fibers) guarded([&] { fiber.join(); });
}

std::unique_ptr<Workload> Driver::set_up(Mutator& m, unsigned index) {
  const Abandonable until_set_up{m};
  return program_.set_up(m, {.index = index,
                             .count = work_.shares,
                             .size = work_.size,
                             .seed = work_.seed + (index * kSeedStride),
                             .is_over = [this] { return is_over(); }});
}

void Driver::run_share(Mutator& m, unsigned index) {
  if (failed_.load(std::memory_order_relaxed)) return;
  Lane& lane = lanes_[index % lanes_.size()];
  std::unique_ptr<Workload> workload;
  try {
    workload = set_up(m, index);
    serve(m, *workload, lane, false);
    if (!started_.arrive_and_wait(m)) return;
    serve(m, *workload, lane, true);
  } catch (const OutOfMemory& failure) {
    inspect_once(failure);
    throw;
  } catch (const ScriptError&) {
    inspect_once();
    throw;
  }
  // Nobody lets go of its data, or walks it, while another is still being timed.
  if (!ended_.arrive_and_wait(m)) return;
  inspect_once();
  if (!ended_.arrive_and_wait(m)) return;
  const std::uint64_t checksum = workload->finish();
  lane.checksum += checksum;
}

void Driver::inspect_once(Liveness liveness) {
  if (!inspected_.exchange(true, std::memory_order_relaxed)) inspect_(liveness);
}

// The exception has already dropped the roots of whatever was being built. But a request that could
// have fitted is refused only after a full collection, so what that left is what was live.
void Driver::inspect_once(const OutOfMemory& failure) {
  inspect_once(failure.request <= failure.limit ? Liveness::kUncollected : Liveness::kReachable);
}

void Driver::serve(Mutator& m, Workload& workload, Lane& lane, bool timed) {
  const std::uint64_t requests =
      timed ? experiment_.timed_requests() : experiment_.warm_up_requests();
  const double rate = experiment_.rate;
  const Seconds first = heap_.now();
  Seconds now = first;
  // The time runs on until one more request would be due. Otherwise it would hold N paced requests
  // but only N - 1 intervals, and the rate would seem higher than it was.
  for (std::uint64_t i = 0; i < requests || timed;) {
    const auto [due, step] =
        rate == 0 ? workload.next(now) : Turn{first + Seconds{static_cast<double>(i) / rate}};
    if (stopping() || step == Turn::Step::kEnd || now >= deadline_) break;
    if (i > requests || (i == requests && now >= due)) break;
    if (now < due && !wait_until(m, std::min(due, deadline_))) break;
    const bool only_waits = step == Turn::Step::kWait || due >= deadline_;
    const bool after_last = i == requests;
    if (after_last || !only_waits) ++i;
    if (after_last || only_waits) {
      now = lane.last_done = heap_.now();
    } else if (!answer(m, workload, lane, timed ? std::optional{due} : std::nullopt, now)) {
      break;
    }
  }
}

// One request, which is timed if it has a `due`. Moves `now` on. Returns false if it was cut short.
bool Driver::answer(Mutator& m, Workload& workload, Lane& lane, std::optional<Seconds> due,
                    Seconds& now) {
  try {
    workload.request();
  } catch (const CutShort& stop) {
    lane.cut_short = stop.what();
    if (due) lane.last_done = heap_.now();
    return false;
  }
  m.poll();
  now = heap_.now();
  if (due) {
    lane.latency.add(now - *due);
    lane.latency_track.add(now, now - *due);
    lane.last_done = now;
  }
  lane.served.store(lane.served.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  if (experiment_.fibers != 0) {
    m.yield();
    now = heap_.now();
  }
  return true;
}

// Returns false if the run was stopped first.
bool Driver::wait_until(Mutator& m, Seconds due) {
  // A fiber that spun would hold up the others on its thread.
  const Seconds wake = experiment_.fibers == 0 ? due - kSpin : due;
  for (Seconds now = heap_.now(); now < wake; now = heap_.now()) {
    if (stopping()) return false;
    m.sleep(std::min(wake - now, kLongestSleep));
  }
  m.spin_until(due);
  return true;
}

bool Driver::stopping() const {
  return failed_.load(std::memory_order_relaxed) || interrupted() ||
         (experiment_.give_up_at && std::chrono::steady_clock::now() >= *experiment_.give_up_at);
}

bool Driver::is_over() const {
  return stopping() || (experiment_.duration && heap_.now() >= deadline_);
}

std::string Driver::cut_short() const {
  for (const Lane& lane : lanes_) {
    if (!lane.cut_short.empty()) return lane.cut_short;
  }
  return "";
}

TimeHistogram Driver::latency() const {
  TimeHistogram all;
  for (const Lane& lane : lanes_) all += lane.latency;
  return all;
}

LatencyTrack Driver::latency_track() const {
  LatencyTrack all;
  for (const Lane& lane : lanes_) all += lane.latency_track;
  return all;
}

Seconds Driver::elapsed() const {
  Seconds end = start_;
  for (const Lane& lane : lanes_) end = std::max(end, lane.last_done);
  return end - start_;
}

std::string Driver::progress() const {
  std::uint64_t served = 0;
  for (const Lane& lane : lanes_) served += lane.served.load(std::memory_order_relaxed);
  if (interrupted()) return "stopping";
  if (served == 0) return "setting up";
  if (experiment_.duration || experiment_.program.paces_itself) return counted(served, "request");
  const std::uint64_t all =
      (experiment_.warm_up_requests() + experiment_.timed_requests()) * work_.shares;
  return fmt::format("{:.0f}% of {}", 100 * static_cast<double>(served) / static_cast<double>(all),
                     counted(all, "request"));
}

}  // namespace heapling
