#include "heapling/gc/concurrent/regulator/regulator_thread.h"

#include <algorithm>
#include <utility>

namespace heapling::core {

RegulatorThread::RegulatorThread(const Settings& settings, Scheduler& scheduler, EventQueue& events,
                                 const CycleStatistics& statistics, Regions& regions,
                                 Surveyor& surveyor, Workers& workers, Regulator& regulator)
    : settings_(settings),
      scheduler_(scheduler),
      events_(events),
      statistics_(statistics),
      regions_(regions),
      surveyor_(surveyor),
      workers_(workers),
      regulator_(regulator) {}

Seconds RegulatorThread::look() {
  // Mutators that allocate slowly assist at about this interval.
  constexpr Seconds kStagnation{5e-3};
  const Seconds now = scheduler_.now();
  const bool allocated = std::exchange(taken_, regions_.taken()) != regions_.taken();
  const Seconds length = sleep_.next(now, allocated || workers_.has_work());
  if (!settings_.pretouch) {
    uncommit(now - settings_.tuning.uncommit_delay.value_or(kForever), kMaxHeapSize);
    if (const Bytes excess = regulator_.excess(); excess != Bytes{}) uncommit(now, excess);
  }
  surveyor_.survey();
  events_.deliver();

  const Seconds work_before = std::exchange(work_, statistics_.work());
  if (work_ != work_before || !workers_.has_work()) progressed_ = now;
  if (now - progressed_ > kStagnation) workers_.summon();
  // Last, since a pause that it requests may be waiting for this very processor.
  regulator_.look(length);
  return now + length;
}

// Region by region, so that an allocation never waits long for the free set; and only so much at
// one look, so that the next is not late.
void RegulatorThread::uncommit(Seconds idle_since, Bytes most) {
  Bytes size;
  const Bytes spare = regions_.usage().committed - settings_.initial_size;
  while (size < std::min({spare, most, 256_MiB})) {
    const Bytes more = regions_.uncommit_one(idle_since);
    if (more == Bytes{}) break;
    size += more;
  }
  if (size == Bytes{}) return;
  events_.post(
      MemoryUncommitted{.time = scheduler_.now(), .size = size, .usage = regions_.usage()});
}

}  // namespace heapling::core
