#include "heapling/sampler/recorder.h"

#include <algorithm>
#include <utility>

namespace heapling {
namespace {

using Verdict = Throttle::Verdict;

bool is_held(Verdict verdict) {
  return verdict == Verdict::kJoins || verdict == Verdict::kReplaces;
}

void write(RecordingSink& sink, WeightedEvent& accepted, Unreported& owed) {
  if (accepted.type == EventType::kHeapSummary) {
    const auto& cycle = std::get<CollectionEvent>(accepted.event);
    sink.write(HeapSummaryEvent{cycle.cycle, false, cycle.measured, cycle.before});
    sink.write(HeapSummaryEvent{cycle.cycle, true, accepted.time, cycle.after});
    return;
  }
  if (accepted.type == EventType::kAllocationSample) {
    const auto debt = owed.extract(accepted.thread);
    std::get<AllocationEvent>(accepted.event).weight =
        accepted.weight + (debt ? debt.mapped() : 0_B);
  }
  sink.write(accepted.event);
}

}  // namespace

RecordingOptions RecordingOptions::standard(std::string_view throttle) {
  return RecordingOptions{}
      .enable(EventType::kAllocationSample, throttle)
      .enable(EventType::kCollection)
      .enable(EventType::kPhase)
      .enable(EventType::kHeapSummary);
}

RecordingOptions& RecordingOptions::enable(EventType type, std::string_view throttle) {
  enabled.insert_or_assign(type, ThrottleRate(throttle));
  return *this;
}

void Recorder::set(RecordingSink& sink, const std::optional<RecordingOptions>& options, Seconds now,
                   const Unreported& unreported) {
  const std::lock_guard delivering(delivering_);
  std::unique_lock lock(mutex_);
  const auto sampler = throttles_.find(EventType::kAllocationSample);
  const bool was_sampling = sampler != throttles_.end() && sampler->second.rate().per_second() > 0;
  running_.erase(&sink);
  if (running_.empty() && !options) cycles_.clear();
  if (options) running_.emplace(&sink, *options);
  retune(now);
  deliver(std::move(lock));  // to the recordings that ran until now

  for (auto& [earlier, owed] : owed_) {
    for (const auto& [thread, bytes] : unreported) owed[thread] += was_sampling ? bytes : 0_B;
  }
  if (options) {
    owed_.try_emplace(&sink);
  } else {
    owed_.erase(&sink);
  }
}

bool Recorder::is_recording() const {
  const std::lock_guard lock(mutex_);
  return !running_.empty();
}

bool Recorder::is_enabled(EventType type) const {
  const std::lock_guard lock(mutex_);
  return throttles_.contains(type);
}

// Leaves no candidate held, so that none goes to a recording that began after it.
void Recorder::retune(Seconds now) {
  std::map<EventType, ThrottleRate> highest;
  stacks_ = false;
  for (const auto& [sink, options] : running_) {
    stacks_ = stacks_ || options.stacks;
    for (const auto& [type, rate] : options.enabled) {
      ThrottleRate& best = highest.try_emplace(type, rate).first->second;
      if (rate.per_second() > best.per_second()) best = rate;
    }
  }
  for (auto old = throttles_.begin(); old != throttles_.end();) {
    auto& [type, throttle] = *old;
    if (highest.contains(type) && highest.at(type) == throttle.rate()) {
      throttle.flush(now);  // it keeps its window
      ++old;
    } else {
      throttle.finish();
      old = throttles_.erase(old);
    }
  }
  for (const auto& [type, rate] : highest) throttles_.try_emplace(type, rate, seed_, queue_);
  wants_candidates_.store(!highest.empty() && highest.begin()->first <= EventType::kOutsideTlab,
                          std::memory_order_relaxed);
}

Verdict Recorder::offer(EventType type, Seconds time, std::uint32_t thread, Bytes weight) {
  const auto found = throttles_.find(type);
  return found == throttles_.end() ? Verdict::kRefused : found->second.offer(time, thread, weight);
}

void Recorder::hold(WeightedEvent candidate, Verdict verdict) {
  const auto found = throttles_.find(candidate.type);
  if (found != throttles_.end()) found->second.hold(std::move(candidate), verdict);
}

void Recorder::offer(EventType type, Seconds time, const RecordedEvent& event) {
  const Verdict verdict = offer(type, time, 0, 1_B);
  if (is_held(verdict)) hold({.type = type, .time = time, .event = event}, verdict);
}

void Recorder::offer(const TlabMiss& miss, Bytes& reported,
                     const std::function<AllocationEvent(bool)>& describe) {
  constexpr EventType kSample = EventType::kAllocationSample;
  const EventType kind = miss.new_tlab > 0_B ? EventType::kNewTlab : EventType::kOutsideTlab;
  const Bytes unreported = miss.position - reported;
  const Bytes weight = miss.by_chance ? unreported : std::min(miss.size, unreported);
  std::unique_lock lock(mutex_);
  const Verdict as_miss = offer(kind, miss.time, miss.thread, 1_B);
  const Verdict as_sample =
      weight == 0_B ? Verdict::kRefused : offer(kSample, miss.time, miss.thread, weight);
  if (as_sample != Verdict::kRefused) reported += weight;
  if (!is_held(as_miss) && !is_held(as_sample)) return;
  const bool with_stack = stacks_;
  lock.unlock();

  AllocationEvent event = describe(with_stack);
  event.tlab_size = miss.new_tlab;

  lock.lock();
  if (is_held(as_sample)) hold({kSample, miss.time, miss.thread, weight, event}, as_sample);
  event.kind = kind;
  if (is_held(as_miss)) hold({kind, miss.time, miss.thread, 1_B, std::move(event)}, as_miss);
  const bool full = queue_.size() >= kQueueLimit;
  lock.unlock();
  if (full) deliver();
}

void Recorder::on(const Event& event) {
  std::unique_lock lock(mutex_);
  if (const auto* phase = std::get_if<PhaseEnded>(&event)) {
    if (is_pause(phase->phase) && cycles_.contains(phase->cycle)) {
      CollectionEvent& cycle = cycles_.at(phase->cycle);
      cycle.sum_of_pauses += phase->duration;
      cycle.longest_pause = std::max(cycle.longest_pause, phase->duration);
    }
    offer(EventType::kPhase, phase->start, *phase);
  } else if (const auto* started = std::get_if<CycleStarted>(&event)) {
    cycles_[started->cycle] = {};
  } else if (const auto* ended = std::get_if<CycleEnded>(&event)) {
    CollectionEvent cycle = cycles_[ended->cycle];
    cycles_.erase(ended->cycle);
    static_cast<CycleEnded&>(cycle) = *ended;
    const Seconds end = cycle.start + cycle.duration;
    offer(EventType::kCollection, end, cycle);
    offer(EventType::kHeapSummary, end, cycle);
    for (auto& [type, throttle] : throttles_) throttle.advance(end);
    lock.unlock();
    deliver();
  }
}

void Recorder::deliver() {
  const std::lock_guard delivering(delivering_);
  deliver(std::unique_lock{mutex_});
}

// With `delivering_` held. It lets go of `mutex_` before any sink runs.
void Recorder::deliver(std::unique_lock<std::mutex> lock) {
  std::vector<WeightedEvent> events = std::exchange(queue_, {});
  lock.unlock();
  for (auto& [sink, owed] : owed_) {
    for (WeightedEvent& event : events) write(*sink, event, owed);
  }
}

}  // namespace heapling
