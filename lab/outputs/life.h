// life.h: one object's biography, written as the heap's history happens.
//
// The object is known by its address, which the history's moves keep up to date. No handle holds it
// and nothing here is a switch point, so the run is the same whichever object is followed.
#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <string>

#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/history.h"
#include "heapling/lab/outputs/landmarks.h"
#include "heapling/report/figures/run_notes.h"
#include "heapling/runtime/mutator.h"

namespace heapling::core {

class Life {
 public:
  Life(const HeapView& heap, const History& history, const Settings& settings,
       const Landmarks& landmarks, const SlowAllocation& allocation, AllocationRecord origin);

  // It needs every phase, and the entries that name object() or where that was before it moved.
  void hear(const History::Entry& entry);
  // A collector that stops the world has freed its memory, or moved another object over it.
  void overwritten(bool swept);
  // In a pause: ends the story of an object whose memory is still its own.
  void conclude();

  // Null once it has been found dead.
  Object object() const { return stage_ == Stage::kAlive ? object_ : Object{}; }
  bool is_over() const { return stage_ == Stage::kOver; }
  // How many different things have happened to it.
  std::size_t variety() const { return happened_.count(); }
  Biography biography(const std::string& chosen_as) const;

 private:
  enum class Stage : std::uint8_t { kAlive, kFoundDead, kOver };
  enum class Event : std::uint8_t {
    kBorn,
    kStored,
    kRemembered,
    kOverwritten,
    kLogged,
    kCondemned,
    kCopied,
    kCopiedByBarrier,
    kHealed,
    kSelfForwarded,
    kPromoted,
    kRelabelled,
    kMarked,
    kSpared,
    kCounted,
    kSlid,
    kFoundDead,
    kFreed,
    kConcluded,
  };

  void read(const History::Entry& entry);
  void written(const History::Entry& entry);
  void moved(const History::Entry& entry);
  void phase_began(const History::Entry& entry);
  void stopped_phase_began(const History::Entry& entry);
  void await_burial(const History::Entry& entry);
  void finish(const std::string& how);

  void tell(Event event, std::string text);
  void add(Seconds time, std::string text);
  Extent region() const { return heap_.collector.extent_at(object_.offset); }
  std::uint32_t region_number() const;
  std::string place() const;
  std::string slot_text(const void* slot) const;
  const std::string& who(const History::Entry& entry) const;

  HeapView heap_;
  const History& history_;
  const Settings& settings_;
  const Landmarks& landmarks_;
  AllocationRecord origin_;
  Object object_;
  bool old_;
  Stage stage_ = Stage::kAlive;
  bool marked_ = false;  // in the marking under way, in which two threads may both scan it
  std::string cycle_;    // the one that last began to mark, or stopped the world
  bool stopped_ = false;
  bool counting_ = false;  // it is one of ref-count's counting passes
  // These three last for one evacuation.
  bool condemned_ = false;    // in the collection set, and not yet reached
  std::uint32_t reader_ = 0;  // the mutator whose load barrier has met it there
  Object from_space_copy_{};

  std::uint64_t stores_ = 0;  // since anything else happened
  Seconds last_store_{};
  std::bitset<static_cast<std::size_t>(Event::kConcluded) + 1> happened_;
  std::deque<Biography::Entry> entries_;
  std::uint64_t left_out_ = 0;  // from the middle of a long life
};

}  // namespace heapling::core
