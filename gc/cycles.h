// cycles.h: the collector's cycles, as a machine that any thread can turn.
//
// Pauses are in capitals. The rest is concurrent, and done by workers and assisting mutators.
//
//   young   FLIP  evacuate  [FINAL EVACUATE  forward weak]  CLEANUP
//   major   INIT MARK  mark  FINAL MARK  select  ...then as a young cycle, with old regions in
//                                                   the set; or, if abbreviated, CLEANUP at once
//   full    all in one pause: mark, and slide
//
// A degenerated cycle is the same steps run back to back in one pause, so it has no code of its
// own that could skip a duty. Every pause belongs to one cycle: before a full collection, each
// running cycle degenerates in a pause of its own.
//
// Invariant "one evacuation": while one is under way, no pause does anything but advance it. Young
// cycles can start between major ones, and during marking.
// Invariant "never trace in a pause": FINAL MARK and FINAL EVACUATE collect the mutators' buffers,
// and if those held work, let the mutators go and try again later.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

#include "heapling/gc/cycle.h"
#include "heapling/gc/ledger.h"
#include "heapling/gc/safepoint.h"

namespace heapling::core {

class Cycles final : public Safepoint::Client {
 public:
  Cycles(Collector& collector, Scheduler& scheduler);

  // For running mutators and for threads inside a job.
  Cycle& young() { return young_; }
  Cycle& major() { return major_; }
  Cycle& evacuating() { return *evacuating_; }  // or else the last that did
  Ledger& ledger() { return ledger_; }
  const Tracer& pause_tracer() const { return tracer_; }
  void collect_buffers(Tracer& tracer);

  // While stepping, a cycle crosses an edge only when allowed to, or when a thread needs memory.
  void set_stepping(bool stepping) { steps_.store(stepping ? 0 : kFreeRunning); }
  bool stepping() const { return steps_.load() != kFreeRunning; }
  // Allows one edge. Returns its pause, if one was due.
  std::optional<Phase> step(MutatorState& thread);

  // For running mutators.
  bool broken() const { return broken_.load(std::memory_order_acquire); }
  void throw_if_broken() const;
  // Stops all collection for good, with the exception being handled.
  void break_down();

  bool pause_due() override;
  void run_pause(Seconds requested, const MutatorState* runner) override;

 private:
  static constexpr int kFreeRunning = -1;

  enum class Edge : std::uint8_t {
    kStartYoung,
    kStartMajor,
    kAdvanceYoung,
    kAdvanceMajor,
    kDegenerate,
    kFull,
    kInspect,
  };

  // The order of things (cycles.cpp). Each step returns the name of the pause that it was.
  std::optional<Edge> next_edge();
  Phase cross(Edge edge, PhaseEnded& pause);
  Phase advance(Cycle& cycle);
  Phase degenerate(PhaseEnded& pause);
  Phase collect_fully();
  void finish_resets();
  void finish_while_stopped(Cycle& cycle);

  // The steps themselves (edges.cpp).
  Phase start_young();
  Phase init_mark(CycleKind kind);
  Phase final_mark();
  Phase after_select();
  Phase flip(Cycle& cycle, const RegionList& old_regions);
  Phase final_evacuate(Cycle& cycle);
  Phase cleanup(Cycle& cycle);
  void promote_young_generation(Cycle& cycle);
  void end(Cycle& cycle);
  void open(Cycle& cycle, Phase phase);
  bool tracing_ended(Cycle& cycle);
  void flush_remembered();

  Collector& gc_;
  Cycle young_;
  Cycle major_;
  Cycle* evacuating_ = &young_;
  Ledger ledger_;
  Tracer tracer_;  // for whoever runs the pause
  std::optional<Edge> edge_;
  Seconds in_slices_{};  // of the pause's runner
  Phase last_pause_ = Phase::kCleanup;
  // How many edges a stepping test allows. The safepoint's lock orders what follows from it.
  std::atomic<int> steps_{kFreeRunning};
  // Pairing "broken": break_down() releases the exception to throw_if_broken().
  std::atomic<bool> broken_{false};
  std::atomic<bool> breaking_{false};  // only picks who writes the exception, so relaxed
  std::exception_ptr failure_;
};

}  // namespace heapling::core
