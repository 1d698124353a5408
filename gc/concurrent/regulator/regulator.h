// regulator.h: watches the heap, asks the heuristics, and requests cycles.
//
// It looks on a timer, on its own thread, and also whenever allocation passes the level that it
// last published. At 10 GB/s a millisecond's sleep is 10 MB, so the thread that passes the level
// takes the look itself instead of waking another.
//
// It decides nothing: every choice is made in heuristics/, from figures gathered here.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "heapling/gc/concurrent/holes.h"
#include "heapling/gc/concurrent/regulator/workers.h"
#include "heapling/heuristics/division.h"
#include "heapling/heuristics/nursery.h"
#include "heapling/heuristics/policy.h"
#include "heapling/threads/breakdown.h"
#include "heapling/threads/requests.h"

namespace heapling::core {

struct RegulatorParts {
  const Settings& settings;
  Scheduler& scheduler;
  EventQueue& events;
  CycleStatistics& statistics;
  Requests& requests;
  Safepoint& safepoint;
  Breakdown& breakdown;
  Regions& regions;
  Holes& holes;
  Workers& workers;
};

class Regulator : RegulatorParts {
 public:
  Regulator(const RegulatorParts& parts, const PolicyFactory& make);

  // From the slow path of allocation.
  void check();
  // The regulator thread says how long it is about to sleep.
  void look(Seconds next_sleep);
  // Returns once they have stopped, and any look that was under way has ended.
  void hold_workers();
  void explicit_request();
  // The part of this memory that is well beyond the capacity.
  Bytes excess(Bytes committed) const {
    return committed - scaled(shown_capacity_.load(kRelaxed), 9.0 / 8);
  }

  // A look runs a user's policy, on a thread that the kernel may set aside. No pause should wait
  // for that. So none is requested during a look, and no look begins from then until it has ended.
  bool allow_pause();
  // Lives for as long as the pause runs.
  struct Pause {
    ~Pause() { regulator.pass_turn(Turn::kPause, Turn::kNobody); }
    Regulator& regulator;
    NativeInPause native_memory{};
  };

  // The task of a major cycle's select phase, and its result for the pause that follows.
  struct Choice {
    BoundsList to_evacuate;
    Bytes size;  // of those regions, and what is live in them
    Bytes live;
    bool young_again = false;  // in place of those: copy all that is live into the young generation
  };
  void choose_regions(const CycleEnded& cycle);
  const Choice& take_choice();

  // In a pause.
  void cycle_started(Cycle& cycle);
  void eden_emptied(Bytes promoted);
  void flipping(Cycle& cycle);
  void evacuated(const Cycle& cycle, const Survival& survival);
  void cycle_ended(Cycle& cycle);
  bool wants_wholesale() const { return nursery_.plan().wholesale; }
  // After a promotion: whether new regions are old from now on.
  void choose_generation();

  // For running mutators too.
  bool allocating_old() const { return allocating_old_; }
  Bytes capacity() const { return division_.capacity(); }
  bool is_overdrawn() const { return division_.is_overdrawn(memory()); }
  Bytes tlab_capacity() const { return tlab_capacity_; }
  // The memory that mutators may use up before this cycle must have ended.
  Bytes runway(const Cycle& cycle) const;

 private:
  // A policy, and what it has been told.
  struct Watch {
    BytesPerSecond rate() const {
      return policy->outlook().average_rate.value_or(BytesPerSecond{});
    }

    std::unique_ptr<Policy> policy;
    bool running = false;
    Bytes allocated_at_start{};
    Seconds marking_work{};  // in the last cycle that did each
    Seconds evacuation_work{};
  };

  enum class Turn : std::uint8_t { kNobody, kLook, kPause };

  // Pairing "turn": giving it up releases what was done in it to whoever takes it next.
  bool pass_turn(Turn from, Turn to) {
    return turn_.compare_exchange_strong(from, to, std::memory_order_acq_rel);
  }
  void look_in_turn(std::optional<Seconds> next_sleep);
  void evaluate();
  Bytes evaluate_young();
  Bytes ask(Watch& watch, CycleKind kind);
  HeapNow memory() const;
  Observation observe(CycleKind kind) const;
  Watch& watch_of(CycleKind kind);
  void major_ended(const CycleEnded& record);
  Seconds time_for(Seconds work) const;
  void replan();

  // What Regions::taken_by_mutators() must reach for the next look. It only steers, so relaxed.
  std::atomic<std::uint64_t> next_look_{0};
  std::atomic<Turn> turn_{Turn::kNobody};
  std::atomic<Bytes> shown_capacity_{};  // for the regulator thread; it only steers, so relaxed
  Choice choice_;

  // What follows changes under the lock. What changes only in pauses, mutators read without it.
  Lock lock_;
  Watch young_;
  Watch major_;
  Division division_;
  Nursery nursery_;
  unsigned tenuring_threshold_;
  Seconds sleep_{};
  Bytes tlab_capacity_;  // what mutators can allocate between two cycles
  Bytes taken_;          // Regions::taken() when the last major cycle ended
  Bytes eden_start_;     // Regions::taken_by_mutators() when eden was last empty
  Seconds eden_emptied_{};
  Bytes promoted_;  // all growth of the old generation, up to then
  std::uint64_t promotions_ = 0;
  bool allocating_old_;
};

}  // namespace heapling::core
