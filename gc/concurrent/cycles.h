// cycles.h: the concurrent collector's cycles, as a machine that any thread can turn.
//
// Pauses are in capitals. The rest is concurrent, and done by workers and assisting mutators.
//
//   young   FLIP  evacuate  [FINAL EVACUATE  forward weak]  CLEANUP
//   major   INIT MARK  mark  FINAL MARK  select  ...then as a young cycle, with old regions in
//                                                   the set; or, if abbreviated, CLEANUP at once
//   full    all in one pause: mark, and slide
//
// The pause after select lists the holes (holes.h), which threads then sweep as they need them.
//
// A degenerated cycle is the same steps run back to back in one pause, so it has no code of its
// own that could skip a duty. Every pause belongs to one cycle: before a full collection, each
// running cycle degenerates in a pause of its own.
//
// Invariant "one evacuation": while one is under way, no pause does anything but advance it. Young
// cycles can start between major ones, and during marking.
//
// Only this class changes a cycle's phase, or serves the threads that wait for memory.
#pragma once

#include <optional>

#include "heapling/gc/concurrent/concurrent_work.h"
#include "heapling/gc/concurrent/mutator_regions.h"
#include "heapling/gc/concurrent/regulator/allocation_failures.h"
#include "heapling/gc/concurrent/regulator/committer.h"
#include "heapling/gc/concurrent/regulator/workers.h"
#include "heapling/gc/concurrent/root_scanner.h"
#include "heapling/gc/services.h"

namespace heapling::core {

// A cycle conducts all the rest, so it alone needs nearly every part.
struct CycleParts : Services {
  Regions& regions;
  RememberedSet& remembered;
  Marker& marker;
  Holes& holes;
  Evacuator& evacuator;
  RootScanner& root_scanner;
  MutatorRegions& mutator_regions;
  CurrentCycles& current;
  ConcurrentWork& work;
  Workers& workers;
  Regulator& regulator;
  Committer& committer;
  AllocationFailures& failures;
};

class Cycles : CycleParts {
 public:
  explicit Cycles(const CycleParts& parts) : CycleParts(parts) {}

  bool pause_due();
  Phase run_pause(Seconds requested, const MutatorState* runner);
  // From a thread that leaves, or is set aside.
  void take_buffers(Tracer& tracer);

  // In a pause: those of the mutators, the workers and the pause itself.
  template <class Visitor>
  void for_each_tracer(Visitor&& visit) {
    for (MutatorState* thread : safepoint.active()) visit(tracer_of(*thread));
    for (Tracer& tracer : workers.tracers()) visit(tracer);
    visit(tracer_);
  }
  void for_each_free_list(auto visit) {
    for_each_tracer([&](Tracer& tracer) { visit(tracer.holes); });
    visit(mutator_regions.shared_holes);
  }

 private:
  enum class Pause : std::uint8_t { kStartYoung, kStartMajor, kAdvance, kDegenerate, kFull };

  // The pauses, in the order of a major cycle. Each returns its name.
  Phase init_mark(CycleKind kind, const Decision& cause);
  Phase final_mark();
  Phase after_select();
  Phase flip(Cycle& cycle, const BoundsList& old_regions);
  Phase final_evacuate(Cycle& cycle);
  Phase cleanup(Cycle& cycle);
  Phase start_young();
  Phase degenerate(Cycle& cycle);
  Phase collect_fully();

  // Which of them comes next.
  std::optional<Pause> next_pause();
  Phase advance(Cycle& cycle);
  void finish_while_stopped(Cycle& cycle);
  bool drain(Cycle& cycle, Seconds deadline);

  // What they have in common.
  void begin(Cycle& cycle, CycleKind kind, const Decision& cause);
  void enter(Cycle& cycle, Phase phase);
  void leave_phase(Cycle& cycle);
  void end(Cycle& cycle);
  void promote_young_generation(Cycle& cycle);
  void retire_tlabs(const Cycle& cycle);
  void flush_remembered();
  bool tracing_ended(Cycle& cycle);
  void check(Check check);

  Cycle& young_ = current.young;
  Cycle& major_ = current.major;
  Tracer tracer_;  // for whoever runs the pause
  std::optional<Pause> next_;
  std::atomic<std::size_t> uncounted_{0};
  Seconds in_slices_{};  // the part of this pause's work that has been counted already
};

}  // namespace heapling::core
