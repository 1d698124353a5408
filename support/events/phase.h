// phase.h: the names of the cycles and of their steps.
//
// Every concurrent phase begins and ends at a pause, except the last of a cycle, which touches
// nothing that a mutator can see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heapling {

// In the order in which a failed allocation escalates.
enum class CycleKind : std::uint8_t {
  kYoung,
  kPromotion,  // the young generation relabelled old in one pause, with nothing traced
  kMajor,
  kDegenerated,  // finished in one pause. No cycle begins as this: see CycleEnded::outcome()
  kFull,
};
constexpr std::size_t kCycleKinds = 5;

enum class Phase : std::uint8_t {
  kInitMark,       // pause: relabel, take the snapshot, mark the running threads' roots
  kMark,           // concurrent
  kFinalMark,      // pause: marking has ended if every buffer is empty
  kSelect,         // concurrent: clear weak handles, choose the collection set
  kFlip,           // pause: name the collection set, forward the running threads' roots
  kEvacuate,       // concurrent
  kFinalEvacuate,  // pause: buffers still held work, or weak handles are yet to be forwarded
  kForwardWeak,    // concurrent
  kCleanup,        // pause: free the collection set, or the empty regions if abbreviated
  kReset,          // concurrent: clear mark bits, repair regions whose evacuation failed
  kRelabel,        // pause: promote wholesale, or go back to allocating young
  kDegenerated,    // pause: the rest of a cycle
  kPartial,        // pause: a whole collection that is cheaper than a full one, such as a young one
  kFull,           // pause: a whole collection of the whole heap
};

constexpr bool is_pause(Phase phase) {
  return phase != Phase::kMark && phase != Phase::kSelect && phase != Phase::kEvacuate &&
         phase != Phase::kForwardWeak && phase != Phase::kReset;
}

// In lower case, with hyphens: "young", "init-mark".
std::string_view name_of(CycleKind kind);
std::string_view name_of(Phase phase);

}  // namespace heapling
