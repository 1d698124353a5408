// heap.h: a heap with its collector, and the ways for a thread to enter it.
//
// A thread runs in the heap that it attached to last, and counts as blocked in any other. So no
// heap's pause waits for a thread that is busy elsewhere.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "heapling/gc/collectors.h"
#include "heapling/heuristics/policy.h"
#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/locator.h"
#include "heapling/runtime/mutator.h"
#include "heapling/runtime/sampling.h"
#include "heapling/support/events/events.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

class Thread;

namespace core {
struct HeapParts;
}

class Heap {
 public:
  // Throws std::invalid_argument, naming the setting and its range. A policy of the caller's own
  // replaces the one that `settings.heuristics` names, and a collector the one that
  // `settings.collector` does.
  explicit Heap(const Settings& settings = {}, const PolicyFactory& policy = {},
                const CollectorFactory& collector = {});
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  // Every thread must have left, and every Global and Weak must be gone.
  ~Heap();

  // Attaches the calling thread for the length of body(Mutator&), and returns what that does.
  template <class Body>
  decltype(auto) run(Body&& body, std::string name = {});
  // The same on a new thread. Under a schedule, no other kind of thread can attach.
  [[nodiscard]] Thread spawn(std::string name, std::function<void(Mutator&)> body);

  // With every automatic choice made.
  const Settings& settings() const;
  // Since the heap was created. Under a schedule, time is virtual.
  Seconds now() const;
  void sleep(Seconds span);

  // Exact for the calling thread and for those that are blocked or gone; others' figures lag by
  // about a TLAB.
  Statistics statistics();

  // Each of these is a safepoint. docs/profiling.md is their manual.
  // None is off. It holds from each thread's next allocation.
  void set_sample_interval(std::optional<Bytes> interval);
  // An empty one stops the calls, but for those already under way.
  void set_sample_listener(SampleListener listener);
  // What the sampler makes of all allocation so far.
  Profile profile(Liveness liveness = Liveness::kUncollected);
  HeapGraph graph();
  Location locate(const void* address);
  // A shortest path from a root. Asking does not make the object one.
  RetainingPath why_alive(Ref<Any> object);

  // The listener must be removed, or outlive the heap. All three are safepoints.
  void add_listener(Listener& listener);
  void remove_listener(Listener& listener);
  // Returns once the listeners have heard all that has happened. Throws what one of them threw.
  void flush_events();

  // For the runtime.
  core::HeapParts& parts() const { return *parts_; }
  core::Sampling& sampling() const { return *sampling_; }
  // Runs `look` in a pause. A safepoint.
  void inspect(const std::function<void()>& look);

 private:
  std::unique_ptr<core::HeapParts> parts_;
  std::unique_ptr<core::Sampling> sampling_;
};

namespace core {

// A Blocking scope for whichever mutator the calling thread is, if it is one.
class Waiting {
 public:
  Waiting() {
    if (Mutator* current = Mutator::current()) scope_.emplace(*current);
  }

 private:
  std::optional<Blocking> scope_;
};

}  // namespace core

// Makes the calling thread a mutator of the heap for as long as it lives.
class Attachment {
 public:
  explicit Attachment(Heap& heap, std::string name = {});
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment();

  Mutator& mutator() { return mutator_; }

 private:
  core::Waiting elsewhere_;
  void* previous_;
  Mutator mutator_;
};

// Destroying it waits for its end, and drops an exception that join() has not collected.
class Thread {
 public:
  Thread() = default;
  Thread(Thread&&) noexcept = default;
  Thread& operator=(Thread&& other) noexcept;
  ~Thread();

  // Throws what the body threw. A safepoint.
  void join();

 private:
  friend class Heap;
  void wait() noexcept;

  std::unique_ptr<std::exception_ptr> failure_;
  std::unique_ptr<core::Scheduler::Task> task_;
};

template <class Body>
decltype(auto) Heap::run(Body&& body, std::string name) {
  Attachment attachment{*this, std::move(name)};
  return std::forward<Body>(body)(attachment.mutator());
}

}  // namespace heapling
