#include "heapling/gc/concurrent/regulator/regulator_thread.h"

#include <algorithm>
#include <utility>

namespace heapling::core {

RegulatorThread::RegulatorThread(const Settings& settings, Scheduler& scheduler, EventQueue& events,
                                 const CycleStatistics& statistics, Regions& regions,
                                 Committer& committer, Surveyor& surveyor, Workers& workers,
                                 Regulator& regulator, Breakdown& breakdown)
    : settings_(settings),
      scheduler_(scheduler),
      events_(events),
      statistics_(statistics),
      regions_(regions),
      committer_(committer),
      surveyor_(surveyor),
      workers_(workers),
      regulator_(regulator),
      breakdown_(breakdown) {}

Seconds RegulatorThread::look() try {
  // Mutators that allocate slowly assist at about this interval.
  constexpr Seconds kStagnation{5e-3};
  prepare_native_memory();
  const Seconds now = scheduler_.now();
  const bool allocated = std::exchange(taken_, regions_.taken()) != regions_.taken();
  if (allocated) allocated_at_ = now;
  const Seconds length = sleep_.next(now, allocated || workers_.has_work());
  if (!settings_.pretouch) uncommit(now);
  surveyor_.survey();
  events_.deliver();

  const Seconds work_before = std::exchange(work_, statistics_.work());
  if (work_ != work_before || !workers_.has_work()) progressed_ = now;
  if (now - progressed_ > kStagnation) workers_.summon();
  // Last, since a pause that it requests may be waiting for this very processor.
  regulator_.look(length);
  return now + length;
} catch (...) {
  breakdown_.break_down();  // the system has refused it memory
  return scheduler_.now() + settings_.tuning.control_interval_max;
}

// Only so much at one look, so that the next is not late. A search reads the whole state table, so
// one that finds nothing is not repeated at once.
void RegulatorThread::uncommit(Seconds now) {
  constexpr Bytes kMostAtOnce = 256_MiB;
  committer_.restore_huge_pages();
  const Seconds delay = settings_.tuning.uncommit_delay.value_or(kForever);
  const Bytes committed = regions_.usage().committed;
  const Bytes idle = committed - (regions_.size() - regions_.free());
  const Bytes excess = idle > settings_.region_size * 8 ? regulator_.excess(committed) : Bytes{};
  if (now - searched_ < std::min(delay / 16, excess != Bytes{} ? Seconds{4e-3} : kForever)) return;
  const Bytes most = std::min(committed - settings_.initial_size, kMostAtOnce);
  Bytes size = committer_.uncommit(now - delay, most, allocated_at_ < now - delay);
  size += committer_.uncommit(Seconds::max(), std::min(excess, most) - size);
  if (size == Bytes{}) {
    searched_ = now;
    return;
  }
  events_.post(
      MemoryUncommitted{.time = scheduler_.now(), .size = size, .usage = regions_.usage()});
}

}  // namespace heapling::core
