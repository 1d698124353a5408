// workers.h: the collector's own threads.
//
// Unless their number is fixed, workers run only on processors that no mutator wants. One that took
// a mutator's would hold it up for a whole time slice of the kernel's, where an assist holds it up
// for a tenth of a millisecond.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "heapling/gc/concurrent/concurrent_work.h"
#include "heapling/gc/concurrent/regulator/committer.h"
#include "heapling/support/platform/host.h"
#include "heapling/threads/safepoint.h"

namespace heapling::core {

class Workers {
 public:
  Workers(const Settings& settings, Scheduler& scheduler, Safepoint& safepoint,
          CycleStatistics& statistics, ConcurrentWork& work, Committer& committer);

  void start();
  void stop();
  unsigned count() const { return static_cast<unsigned>(tracers_.size()); }
  std::deque<Tracer>& tracers() { return tracers_; }

  // Keeps them out of every queue, until release().
  void hold();
  void release();

  bool has_work() const { return work_.has_work(); }
  bool have_a_processor() const { return wanted() != 0; }

  // Wakes as many as there is work and room for.
  void enlist();
  // From a pause that traces: every processor is spare.
  void enlist_for_pause();
  // For when mutators hold every processor and do not assist; and for when they do again.
  void summon();
  void dismiss() { summoned_.store(0, std::memory_order_relaxed); }

  // Mutators that count as blocked, but keep a processor busy. It only steers, so relaxed.
  std::atomic<unsigned> in_kernel{0};

 private:
  void run(Tracer& tracer);
  bool begin_slice();
  unsigned wanted() const;

  const Settings& settings_;
  const Host host_;
  Scheduler& scheduler_;
  Safepoint& safepoint_;
  CycleStatistics& statistics_;
  ConcurrentWork& work_;
  Committer& committer_;
  std::deque<Tracer> tracers_;
  std::vector<std::unique_ptr<Scheduler::Task>> threads_;
  std::atomic<unsigned> summoned_{0};  // only steers, so relaxed

  Monitor monitor_;
  unsigned awake_ = 0;
  unsigned busy_ = 0;
  unsigned holds_ = 0;
  bool stopping_ = false;
};

}  // namespace heapling::core
