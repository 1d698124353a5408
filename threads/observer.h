// observer.h: the one way in which tools watch a heap, or interfere with it.
//
// The verifier, the history, virtual time, removed barriers and injected failures are all behind
// this interface (inspect/inspector.h). A heap that uses none of them has no observer.
#pragma once

#include <cstdint>

#include "heapling/support/events/events.h"
#include "heapling/threads/mutator_state.h"

namespace heapling::core {

// The moments at which the verifier looks at the whole heap.
enum class Check : std::uint8_t {
  kAtRest,
  kBeforeMarking,
  kAfterMarking,
  kBeforeYoungFlip,
  kAfterEvacuation,
  kBeforeCollection,  // these two are for a collector that stops the world
  kAfterCollection,
};

// Any of these may throw BrokenHeap.
class Observer {
 public:
  virtual ~Observer() = default;

  // What mutators do. To remove a barrier it answers false, or hides a reference as null.
  virtual bool before_load(const void* slot, Object loaded) = 0;
  virtual void before_store(const void* slot, Object& overwritten, Object& stored) = 0;
  virtual void before_poll(const MutatorState& thread) = 0;

  // What the collector does.
  virtual void phase_began(Phase phase, const CycleEnded& cycle) = 0;
  virtual void marked(Object object) = 0;
  virtual void copying(Words size) = 0;
  virtual void copied(Object from, Object to) = 0;
  virtual void slid(Object from, Object to) = 0;
  virtual void self_forwarded(Object object) = 0;
  virtual void check(Check check) = 0;
  virtual void freed(Range memory) = 0;  // the concurrent collector reports only its holes
  // Only a collector that stops the world reports these.
  virtual void visiting(Object object) = 0;
  virtual void handed_out(Range memory) = 0;

  // Failures made on purpose. The second returns whether it has requested a pause.
  virtual bool refuses_copy() = 0;
  virtual bool fails_in(Phase phase) = 0;
};

}  // namespace heapling::core
