#include "heapling/gc/regulator_thread.h"

#include "heapling/gc/collector.h"
#include "heapling/heuristics/regulator_sleep.h"

namespace heapling::core {

void RegulatorThread::start() {
  thread_ = gc_.scheduler.start("gc-regulator", [this] { run(); });
}

void RegulatorThread::stop() {
  {
    const std::scoped_lock guard{monitor_};
    stopping_ = true;
    monitor_.notify_all();
  }
  thread_.reset();
}

void RegulatorThread::run() {
  // Mutators that allocate slowly assist at about this interval.
  constexpr Seconds kStagnation{5e-3};
  const Tuning tuning = resolved_tuning(gc_.settings);
  RegulatorSleep sleep{tuning};
  Bytes taken;
  Seconds work{};
  Seconds progressed{};
  for (Seconds next{}; sleep_until(next);) {
    const Seconds now = gc_.scheduler.now();
    const bool allocated = std::exchange(taken, gc_.regions.taken()) != gc_.regions.taken();
    const Seconds length = sleep.next(now, allocated || gc_.workers.has_work());
    next = now + length;
    if (!gc_.settings.pretouch) uncommit(now - tuning.uncommit_delay.value_or(kForever));
    gc_.surveyor.survey(gc_);
    gc_.events.deliver();

    const Seconds work_before = std::exchange(work, gc_.cycles.ledger().work());
    if (work != work_before || !gc_.workers.has_work()) progressed = now;
    if (now - progressed > kStagnation) gc_.workers.summon();
    // Last, since a pause that it requests may be waiting for this very processor.
    gc_.regulator.look(length);
  }
}

bool RegulatorThread::sleep_until(Seconds time) {
  const std::scoped_lock guard{monitor_};
  return !monitor_.wait_until([&] { return stopping_; }, time);
}

// Region by region, so that an allocation never waits long for the free set; and only so much at
// one look, so that the next is not late.
void RegulatorThread::uncommit(Seconds idle_since) {
  Bytes size;
  const Bytes spare = gc_.regions.usage().committed - gc_.settings.initial_size;
  while (size < std::min(spare, 256_MiB)) {
    const Bytes more = gc_.regions.uncommit_one(idle_since);
    if (more == Bytes{}) break;
    size += more;
  }
  if (size == Bytes{}) return;
  gc_.events.post(
      MemoryUncommitted{.time = gc_.scheduler.now(), .size = size, .usage = gc_.regions.usage()});
}

}  // namespace heapling::core
