#include "heapling/gc/concurrent/regulator/workers.h"

#include <algorithm>
#include <string>

namespace heapling::core {

Workers::Workers(const Settings& settings, Scheduler& scheduler, Safepoint& safepoint,
                 CycleStatistics& statistics, ConcurrentWork& work, Committer& committer)
    : settings_(settings),
      host_(host_for(settings)),
      scheduler_(scheduler),
      safepoint_(safepoint),
      statistics_(statistics),
      work_(work),
      committer_(committer),
      monitor_(scheduler) {}

void Workers::hold() {
  const std::scoped_lock guard{monitor_};
  ++holds_;
  monitor_.wait_until([&] { return busy_ == 0; });
}

void Workers::release() {
  const std::scoped_lock guard{monitor_};
  --holds_;
  monitor_.notify_all();
}

void Workers::start() {
  const unsigned fixed = settings_.gc_threads;
  tracers_.resize(fixed != 0 ? fixed : default_workers(host_));
  for (Tracer& tracer : tracers_) {
    threads_.push_back(scheduler_.start("gc-worker-" + std::to_string(threads_.size() + 1),
                                        [this, &tracer] { run(tracer); }));
  }
}

void Workers::stop() {
  {
    const std::scoped_lock guard{monitor_};
    stopping_ = true;
    monitor_.notify_all();
  }
  threads_.clear();
}

void Workers::run(Tracer& tracer) {
  prepare_native_memory();
  {
    const std::scoped_lock guard{monitor_};
    ++awake_;
  }
  while (begin_slice()) {
    const SliceDone slice = work_.work(tracer, {.length = settings_.assist_slice});
    {
      const std::scoped_lock guard{monitor_};
      if (--busy_ == 0 && holds_ != 0) monitor_.notify_all();
    }
    if (slice.pause_may_be_due) safepoint_.poke();
    enlist();
    if (has_work()) {
      committer_.commit(committer_.missing());  // for the copies that load barriers make
      continue;
    }
    // The next phase is often a few microseconds away. Waiting for it takes a processor too.
    const Seconds before = scheduler_.processor_time();
    if (!scheduler_.spin_until([&] { return has_work(); })) {
      dismiss();
      native_collect();
    }
    statistics_.count_work(scheduler_.processor_time() - before);
  }
}

// Sleeps until there is work and room for one more worker. Returns false at shutdown.
bool Workers::begin_slice() {
  const std::scoped_lock guard{monitor_};
  --awake_;
  monitor_.wait_until(
      [&] { return stopping_ || (holds_ == 0 && awake_ < wanted() && has_work()); });
  if (stopping_) return false;
  ++awake_;
  ++busy_;
  return true;
}

unsigned Workers::wanted() const {
  if (settings_.gc_threads != 0 || !settings_.assists) return count();
  const unsigned busy = safepoint_.unblocked() + in_kernel.load(kRelaxed);
  const unsigned spare = host_.cpus - std::min(host_.cpus, busy);
  // A thread that sleeps until a cycle ends has left its share of a processor to the cycle.
  const unsigned lent = std::min(safepoint_.awaiting(), 1U);
  return std::min(count(), std::max({spare, lent, summoned_.load(std::memory_order_relaxed)}));
}

void Workers::enlist() {
  if (!has_work() || wanted() == 0) return;
  const std::scoped_lock guard{monitor_};
  if (holds_ == 0 && awake_ < wanted()) monitor_.notify_all();
}

void Workers::enlist_for_pause() {
  summoned_.store(host_.cpus - 1, std::memory_order_relaxed);
  enlist();
}

void Workers::summon() {
  summoned_.store(1, std::memory_order_relaxed);
  enlist();
}

}  // namespace heapling::core
