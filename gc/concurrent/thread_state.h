// thread_state.h: what the concurrent collector keeps for each mutator.
#pragma once

#include "heapling/gc/concurrent/speed/spine.h"
#include "heapling/gc/concurrent/work.h"
#include "heapling/threads/mutator_state.h"

namespace heapling::core {

struct ThreadState final : CollectorState {
  static ThreadState& of(const MutatorState& thread) {
    return static_cast<ThreadState&>(*thread.collector_state);
  }

  Tracer tracer;
  Spine spine;
  // For pacing: where and when it last looked up from allocating, and the assisting that it owes.
  Bytes checked_position;
  Seconds checked_time{};
  Seconds debt{};
};

inline Tracer& tracer_of(const MutatorState& thread) { return ThreadState::of(thread).tracer; }

}  // namespace heapling::core
