#include "heapling/runtime/sampling.h"

#include <utility>

#include "heapling/inspect/heap_walk.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling {

StackSource::StackSource(Mutator& m, Frames source)
    : frames(std::move(source)),
      thread_(m.state()),
      stack_(thread_.stack),
      outer_(std::exchange(thread_.sampling.sources[stack_], this)) {}

StackSource::~StackSource() {
  thread_.sampling.sources.erase(stack_);
  if (outer_ != nullptr) thread_.sampling.sources[stack_] = outer_;
}

namespace core {
namespace {

ThreadSampling& sampling_of(MutatorState* thread) {
  return static_cast<MutatorCore*>(thread)->sampling;
}

Object tell(const SampleListener& listener, Mutator& m, const HeapSample& sample, Object object) {
  const auto leave = [](bool* listening) { *listening = false; };
  const std::unique_ptr<bool, decltype(leave)> listening{&m.state().sampling.in_listener};
  *listening = true;
  const Root<Any> held{m, Ref<Any>{object}};
  listener(m, sample, held);
  return held.object();
}

}  // namespace

Sampling::Sampling(HeapParts& heap)
    : heap_(heap),
      interval_(heap.settings.sample_interval),
      lock_(heap.scheduler),
      recording_lock_(heap.scheduler),
      recorder_(heap.settings.sample_seed) {}

// Workers may still be scanning the handles, which is why they are cleared as slots.
Sampling::~Sampling() {
  if (recorder_.is_recording()) abort_with("a Heap was destroyed before a Recording of it stopped");
  for (const Watched& watched : watched_) ReferenceSlot{watched.handle}.store(0);
  forget_dead();
}

void Sampling::attach(MutatorCore& thread) const {
  thread.sampling.sampler = {heap_.settings.sample_seed, thread.totals.thread};
  thread.sampling.sampler.restart(interval_, {});
}

void Sampling::detach(MutatorCore& thread) {
  const std::scoped_lock guard{lock_};
  sites_.absorb(thread.sampling.exact);
}

// Never inlined, so that stacks start at a known depth below the program's own frames.
[[gnu::noinline]] Object Sampling::report(Mutator& m, const SlowAllocation& allocation) {
  MutatorCore& thread = m.state();
  const void* frame = __builtin_frame_address(0);
  if (heap_.settings.exact) {
    describe(thread, allocation.object, frame, SiteTable::kSiteDepth, thread.sampling.scratch);
    thread.sampling.exact.count_exactly(thread.sampling.scratch);
  }
  if (observer) {
    const auto origin = [&] {
      AllocationRecord record{.time = heap_.scheduler.now()};
      describe(thread, allocation.object, frame, SiteTable::kSiteDepth, record);
      return record;
    };
    observer(allocation, std::cref(origin));
  }
  if (allocation.path != Allocation::Path::kSameTlab && recorder_.wants_candidates()) {
    offer(thread, allocation, frame);
  }
  if (!allocation.sample) return allocation.object;

  HeapSample sample{{.time = heap_.scheduler.now()}, *allocation.sample, allocation.interval};
  describe(thread, allocation.object, frame, kMaxStackDepth, sample);
  watch(sample, allocation.object);
  if (!listener_ || thread.sampling.in_listener) return allocation.object;
  return tell(*std::shared_ptr{listener_}, m, sample, allocation.object);
}

void Sampling::describe(MutatorCore& thread, Object object, const void* frame, std::size_t depth,
                        AllocationRecord& record) {
  record.thread = thread.totals.thread;
  record.type = type_of(object.header().type()).name;
  record.size = bytes_in(object.words());
  if (depth == 0) return;
  const auto& sources = thread.sampling.sources;
  if (const auto source = sources.find(thread.stack); source != sources.end()) {
    record.stack = {.supplied = source->second->frames(depth + 1)};
    record.stack.truncate(depth);
  } else {
    record.stack.capture(frame, thread.stack->memory, depth);
  }
}

void Sampling::offer(MutatorCore& thread, const SlowAllocation& allocation, const void* frame) {
  const Tlab& tlab = thread.tlab;
  const bool refilled = allocation.path == Allocation::Path::kNewTlab;
  const Words words = allocation.object.words();
  const bool always_outside = !heap_.settings.tlab.enabled ||
                              words > thread.collector.largest_in_tlab() ||
                              bytes_in(words) >= thread.budget.desired ||
                              allocation.object.header().type() == thread.type_apart;
  const TlabMiss miss{.time = heap_.scheduler.now(),
                      .thread = thread.totals.thread,
                      .size = bytes_in(words),
                      .position = tlab.position(),
                      .new_tlab = bytes_in(refilled ? tlab.used().size() + tlab.room() : 0),
                      .by_chance = refilled || !always_outside};
  const auto make_event = [&](bool with_stack) {
    AllocationEvent event{{.time = miss.time}, thread.totals.name};
    describe(thread, allocation.object, frame, with_stack ? kMaxStackDepth : 0, event);
    return event;
  };
  recorder_.offer(miss, thread.sampling.reported, std::cref(make_event));
}

void Sampling::watch(const HeapSample& sample, Object object) {
  const std::scoped_lock guard{lock_};
  if (watched_.size() >= forget_at_) forget_dead();
  watched_.push_back(
      {heap_.roots.weaks.acquire(), &sites_.add(sample), sample.size, sample.interval});
  ReferenceSlot{watched_.back().handle}.store(object.offset);
  remember(heap_.roots.weaks, *watched_.back().handle);
}

// Runs each time that the list has doubled, which bounds it by the samples not yet collected.
void Sampling::forget_dead() {
  std::erase_if(watched_, [&](const Watched& watched) {
    if (ReferenceSlot{watched.handle}.target()) return false;
    heap_.roots.weaks.release(watched.handle);
    return true;
  });
  forget_at_ = 2 * watched_.size();
}

// The pause has zeroed every `end`, so each thread's next allocation takes the new gap up.
void Sampling::set_interval(std::optional<Bytes> interval) {
  interval_ = interval;
  for (MutatorState* thread : heap_.safepoint.threads()) {
    sampling_of(thread).sampler.restart(interval, thread->tlab.position());
  }
}

SiteTable Sampling::tally(Liveness liveness) {
  for (MutatorState* thread : heap_.safepoint.threads()) sites_.absorb(sampling_of(thread).exact);
  if (liveness == Liveness::kAsBefore) return sites_;
  forget_dead();
  std::optional<Reachable> reachable;
  if (liveness == Liveness::kReachable && !watched_.empty()) reachable.emplace(heap_.view());
  sites_.forget_live();
  for (const auto& [handle, tally, size, interval] : watched_) {
    if (reachable && !reachable->contains(ReferenceSlot{handle}.target())) continue;
    tally->live += Amount::of({{.size = size}, weight_of(size, interval), interval});
  }
  return sites_;
}

void Sampling::record(RecordingSink& sink, const std::optional<RecordingOptions>& options) {
  const std::scoped_lock guard{recording_lock_};
  constexpr EventType kSample = EventType::kAllocationSample;
  Unreported unreported;
  if (options && (options->enabled.contains(kSample) || recorder_.is_enabled(kSample))) {
    // So that no weight in this recording holds bytes from before now.
    heap_.pauses.inspect([&] {
      for (MutatorState* thread : heap_.safepoint.threads()) {
        const Bytes position = thread->tlab.position();
        unreported[thread->totals.thread] =
            position - std::exchange(sampling_of(thread).reported, position);
      }
    });
  }
  heap_.events.deliver();  // what has happened belongs to the recordings that ran until now
  const bool was_recording = recorder_.is_recording();
  recorder_.set(sink, options, heap_.scheduler.now(), unreported);
  if (!was_recording) heap_.events.add(recorder_);
  if (!recorder_.is_recording()) heap_.events.remove(recorder_);
}

}  // namespace core
}  // namespace heapling
