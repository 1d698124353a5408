#include "heapling/gc/workers.h"

#include <algorithm>
#include <string>

#include "heapling/gc/collector.h"

namespace heapling::core {

Workers::Hold::Hold(Workers& workers) : workers_(workers) {
  const std::scoped_lock guard{workers_.monitor_};
  ++workers_.holds_;
  workers_.monitor_.wait_until([&] { return workers_.busy_ == 0; });
}

Workers::Hold::~Hold() {
  const std::scoped_lock guard{workers_.monitor_};
  --workers_.holds_;
  workers_.monitor_.notify_all();
}

void Workers::start() {
  const unsigned fixed = gc_.settings.gc_threads;
  tracers_.resize(fixed != 0 ? fixed : default_workers(gc_.host));
  for (Tracer& tracer : tracers_) {
    threads_.push_back(gc_.scheduler.start("gc-worker-" + std::to_string(threads_.size() + 1),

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
  {
    const std::scoped_lock guard{monitor_};
    ++awake_;
  }
  while (begin_slice()) {
    const SliceDone slice = work(tracer, {.length = gc_.settings.assist_slice});
    {
      const std::scoped_lock guard{monitor_};
      if (--busy_ == 0 && holds_ != 0) monitor_.notify_all();
    }
    if (slice.pause_may_be_due) gc_.safepoint.poke();
    enlist();
    if (has_work()) continue;
    // The next phase is often a few microseconds away. Waiting for it takes a processor too.
    const Seconds before = gc_.scheduler.processor_time();
    if (!gc_.scheduler.spin_until([&] { return has_work(); })) dismiss();
    gc_.cycles.ledger().count_work(gc_.scheduler.processor_time() - before);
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

// Young cycles come first, since they free memory soonest. But marking has every fourth slice, or
// an endless run of them would starve it until the old generation was full.
SliceDone Workers::work(Tracer& tracer, const Slice& slice) {
  if (gc_.cycles.broken()) return {};
  Cycle* first = &gc_.cycles.young();
  Cycle* second = &gc_.cycles.major();
  if (turn_.fetch_add(1, std::memory_order_relaxed) % 4 == 0) std::swap(first, second);
  const SliceDone done = work_on(gc_, *first, tracer, slice);
  return done ? done : work_on(gc_, *second, tracer, slice);
}

bool Workers::has_work() const {
  // A pause that failed, as when the system refused it memory, may have left a cycle half begun.
  if (gc_.cycles.broken()) return false;
  return gc_.cycles.young().job.has_work() || gc_.cycles.major().job.has_work();
}

unsigned Workers::wanted() const {
  if (gc_.settings.gc_threads != 0 || !gc_.settings.assists) return count();
  const unsigned spare = gc_.host.cpus - std::min(gc_.host.cpus, gc_.safepoint.unblocked());
  return std::min(count(), std::max(spare, summoned_.load(std::memory_order_relaxed)));
}

void Workers::enlist() {
  if (!has_work() || wanted() == 0) return;
  const std::scoped_lock guard{monitor_};
  if (holds_ == 0 && awake_ < wanted()) monitor_.notify_all();
}

void Workers::enlist_for_pause() {
  summoned_.store(gc_.host.cpus - 1, std::memory_order_relaxed);
  enlist();
}

void Workers::summon() {
  summoned_.store(1, std::memory_order_relaxed);
  enlist();
}

}  // namespace heapling::core
