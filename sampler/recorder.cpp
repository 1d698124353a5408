#include "heapling/sampler/recorder.h"

#include <algorithm>
#include <utility>

namespace heapling {
namespace {

// A large object stands for several refills, so it gets as many chances as they would have had.
std::uint64_t attempts_for(const TlabMiss& candidate, Bytes unreported) {
  const Bytes desired = candidate.desired_tlab;
  if (unreported == 0_B) return 0;
  if (candidate.new_tlab > 0_B || desired == 0_B) return 1;
  return unreported < desired ? 0 : (candidate.size + desired - 1_B).count / desired.count;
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

void Recorder::set(RecordingSink& sink, const std::optional<RecordingOptions>& options) {
  deliver([&] {
    running_.erase(&sink);
    if (running_.empty() && !options) cycles_.clear();
    if (options) running_.emplace(&sink, *options);
    retune();
  });
}

bool Recorder::is_recording() const {
  const std::lock_guard lock(mutex_);
  return !running_.empty();
}

bool Recorder::is_enabled(EventType type) const {
  const std::lock_guard lock(mutex_);
  return throttles_.contains(type);
}

void Recorder::retune() {
  std::map<EventType, ThrottleRate> highest;
  stacks_ = false;
  for (const auto& [sink, options] : running_) {
    stacks_ = stacks_ || options.stacks;
    for (const auto& [type, rate] : options.enabled) {
      ThrottleRate& best = highest.try_emplace(type, rate).first->second;
      if (rate.per_second() > best.per_second()) best = rate;
    }
  }
  // A throttle whose rate stays the same keeps its window and what it has learned.
  std::erase_if(throttles_, [&](const auto& old) {
    return !highest.contains(old.first) || highest.at(old.first) != old.second.rate();
  });
  for (const auto& [type, rate] : highest) throttles_.try_emplace(type, rate, seed_);
  wants_candidates_.store(!highest.empty() && highest.begin()->first <= EventType::kOutsideTlab,
                          std::memory_order_relaxed);
}

bool Recorder::passes(EventType type, Seconds time, std::uint64_t attempts) {
  const auto throttle = throttles_.find(type);
  for (; throttle != throttles_.end() && attempts > 0; --attempts) {
    if (throttle->second.offer(time)) return true;
  }
  return false;
}

void Recorder::offer(const TlabMiss& candidate, Bytes& reported,
                     const std::function<AllocationEvent(bool)>& describe) {
  const EventType miss = candidate.new_tlab > 0_B ? EventType::kNewTlab : EventType::kOutsideTlab;
  const Bytes weight = candidate.position - reported;
  std::unique_lock lock(mutex_);
  const bool as_miss = passes(miss, candidate.time);
  const bool as_sample =
      passes(EventType::kAllocationSample, candidate.time, attempts_for(candidate, weight));
  if (!as_miss && !as_sample) return;
  const bool with_stack = stacks_;
  lock.unlock();

  AllocationEvent event = describe(with_stack);
  event.weight = weight;
  event.tlab_size = candidate.new_tlab;
  if (as_sample) reported = candidate.position;

  lock.lock();
  if (as_sample) queue_.emplace_back(event);
  event.kind = miss;
  if (as_miss) queue_.emplace_back(std::move(event));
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
    if (passes(EventType::kPhase, phase->start)) queue_.emplace_back(*phase);
  } else if (const auto* started = std::get_if<CycleStarted>(&event)) {
    cycles_[started->cycle] = {};
  } else if (const auto* ended = std::get_if<CycleEnded>(&event)) {
    CollectionEvent cycle = cycles_[ended->cycle];
    cycles_.erase(ended->cycle);
    static_cast<CycleEnded&>(cycle) = *ended;
    const Seconds end = cycle.start + cycle.duration;
    if (passes(EventType::kCollection, end)) queue_.emplace_back(cycle);
    if (passes(EventType::kHeapSummary, end)) {
      queue_.emplace_back(HeapSummaryEvent{cycle.cycle, false, cycle.measured, cycle.before});
      queue_.emplace_back(HeapSummaryEvent{cycle.cycle, true, end, cycle.after});
    }
    lock.unlock();
    deliver();
  }
}

// Hands what is queued to the recordings that ran until now. `then` runs at that same instant.
void Recorder::deliver(const std::function<void()>& then) {
  const std::lock_guard delivering(delivering_);
  std::unique_lock lock(mutex_);
  const std::vector<RecordedEvent> events = std::exchange(queue_, {});
  const auto recordings = running_;
  then();
  lock.unlock();
  for (const auto& [sink, options] : recordings) {
    for (const RecordedEvent& event : events) sink->write(event);
  }
}

}  // namespace heapling
