// workers.h: the collector's own threads.
//
// Invariant "spare processors": unless their number is fixed, workers run only on processors that
// no mutator wants. One that took a mutator's would hold it up for a whole time slice of the
// kernel's, where an assist holds it up for a tenth of a millisecond.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "heapling/gc/phases.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class Workers {
 public:
  // Keeps the workers out of every job for as long as it lives.
  class Hold {
   public:
    explicit Hold(Workers& workers);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    Workers& workers_;
  };

  Workers(Collector& collector, Scheduler& scheduler) : gc_(collector), monitor_(scheduler) {}

  void start();
  void stop();
  unsigned count() const { return static_cast<unsigned>(tracers_.size()); }
  std::deque<Tracer>& tracers() { return tracers_; }

  // Does one slice of whichever cycle is next in turn.
  SliceDone work(Tracer& tracer, const Slice& slice);
  bool has_work() const;
  bool have_a_processor() const { return wanted() != 0; }

  // Wakes as many as there is work and room for.
  void enlist();
  // From a pause that traces: every processor is spare.
  void enlist_for_pause();
  // For when mutators hold every processor and do not assist; and for when they do again.
  void summon();
  void dismiss() { summoned_.store(0, std::memory_order_relaxed); }

 private:
  void run(Tracer& tracer);
  bool begin_slice();
  unsigned wanted() const;

  Collector& gc_;
  std::deque<Tracer> tracers_;
  std::vector<std::unique_ptr<Scheduler::Task>> threads_;
  // Both only steer, so relaxed.
  std::atomic<unsigned> summoned_{0};
  std::atomic<unsigned> turn_{0};

  Monitor monitor_;
  unsigned awake_ = 0;
  unsigned busy_ = 0;
  unsigned holds_ = 0;
  bool stopping_ = false;
};

}  // namespace heapling::core
