#include "heapling/lab/simulator.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "heapling/heuristics/capacity.h"
#include "heapling/heuristics/escalation.h"
#include "heapling/heuristics/regulator_sleep.h"
#include "heapling/lab/simulate/model_heap.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

// The load from one time until its next point.
struct Range {
  Surge surge;
  Seconds end;
};

// Follows a load forwards in time.
class LoadCursor {
 public:
  explicit LoadCursor(const Load& load) : load_{load} {}

  Range from(Seconds now) {
    while (lap_start_ + load_.points[next_].time <= now) {
      if (++next_ < load_.points.size()) continue;
      next_ = 1;
      lap_start_ += load_.period();
    }
    const Segment segment{load_, next_};
    const double rate = segment.rate + segment.slope * (now - lap_start_ - segment.start).count();
    return {{{std::max(0.0, rate)}, segment.slope}, lap_start_ + load_.points[next_].time};
  }

 private:
  const Load& load_;
  std::size_t next_ = 1;
  Seconds lap_start_{};
};

class Simulator {
 public:
  Simulator(const Scenario& scenario, const Settings& settings, Policy& policy, Listener* listener)
      : scenario_{scenario}, settings_{settings}, policy_{policy}, listener_{listener} {}

  Simulation run() {
    result_.least_available = room();
    while (now_ < scenario_.duration && !result_.out_of_memory) {
      const Bytes level = policy_.trigger_level();
      const Bytes available = heap_.available(capacity_);
      const bool served =
          allocate_until(std::min(wake_, scenario_.duration),
                         level > Bytes{} ? (available - level).count / tlab_.count + 1 : kAny);
      if (!served) {
        recover();
      } else if (const auto decision = policy_.should_start(look())) {
        collect(*decision, CycleKind::kMajor);
      }
    }
    result_.elapsed = now_;
    return result_;
  }

 private:
  static constexpr std::uint64_t kAny = ~std::uint64_t{0};

  Bytes room() const { return heap_.available(settings_.max_size); }
  double noise() { return 1 + scenario_.noise * (2 * uniform(random_) - 1); }

  Observation observation() const {
    return {now_,
            planned_sleep_,
            capacity_,
            heap_.available(capacity_),
            result_.allocated,
            result_.allocated.count / tlab_.count};
  }

  Observation look() {
    ++result_.evaluations;
    const bool changed = std::exchange(seen_, result_.allocated) != result_.allocated;
    planned_sleep_ = sleep_.next(now_, changed);
    wake_ = now_ >= wake_ ? now_ + planned_sleep_ : std::min(wake_, now_ + planned_sleep_);
    return observation();
  }

  // Runs the mutators until `deadline` or their nth refill. False if a refill failed first.
  bool allocate_until(Seconds deadline, std::uint64_t refills) {
    const std::uint64_t possible = room().count / tlab_.count;
    const Bytes goal = tlab_ * std::min(refills, possible + 1);
    while (now_ < deadline && wanted_ < goal) {
      auto [surge, end] = load_.from(now_);
      const double factor = noise();
      surge = {{surge.rate.value * factor}, surge.acceleration * factor};
      end = std::min(end, deadline);
      const Bytes demand = surge.consumption(end - now_);
      now_ = wanted_ + demand <= goal
                 ? end
                 : std::min(end, now_ + time_to_reach(as_double(goal - wanted_), surge.rate.value,
                                                      surge.acceleration));
      wanted_ = std::min(wanted_ + demand, goal);
    }
    const Bytes granted = tlab_ * std::min(wanted_.count / tlab_.count, possible);
    wanted_ = wanted_ - granted;
    heap_.allocate(granted);
    result_.allocated += granted;
    result_.least_available = std::min(result_.least_available, room());
    return !waiting();
  }

  bool waiting() const { return wanted_ >= tlab_ && room() < tlab_; }

  void recover() {
    for (auto next = escalation_.next({}, {}); waiting(); next = escalation_.next(next, {})) {
      if (!next) {
        result_.out_of_memory = true;
        return;
      }
      collect({.rule = Rule::kAllocationFailure}, *next);
    }
  }

  void collect(Decision cause, CycleKind effort) {
    const Observation before = observation();
    const Bytes used_before = heap_.used();
    const CycleKind kind = effort == CycleKind::kFull ? CycleKind::kFull : CycleKind::kMajor;
    cause = policy_.cycle_started(before, cause);
    if (listener_ != nullptr) {
      listener_->on(
          CycleStarted{.cycle = result_.cycles, .kind = kind, .time = now_, .cause = cause});
      listener_->on(TriggersEvaluated{result_.cycles, kind, policy_.record()});
    }
    stopped_ = waiting();
    const Outcome how = run_phases(effort);

    const Bytes consumed = result_.allocated - before.allocated;
    const Seconds duration = now_ - before.now;
    capacity_ = effective_capacity(settings_, heap_.retained());
    policy_.cycle_ended({how.kind, how.abbreviated, before.now, duration, observation()});
    escalation_.collection_ended(
        effort, good_progress({.used = used_before + consumed}, {room(), heap_.used()}, settings_));
    if (listener_ != nullptr) {
      listener_->on(CycleEnded{.cycle = result_.cycles,
                               .kind = kind,
                               .start = before.now,
                               .duration = duration,
                               .cause = cause,
                               .abbreviated = how.abbreviated,
                               .degenerated = how.kind == CycleKind::kDegenerated,
                               .consumed = consumed});
    }
    ++result_.cycles;
    ++result_.causes[name_of(cause)];
    result_.stalls += stopped_ ? 1 : 0;
    result_.collecting += duration;
  }

  Outcome run_phases(CycleKind effort) {
    const Bytes leaked = scenario_.load.leaks ? scaled(settings_.max_size - scenario_.live,
                                                       now_ / scenario_.duration)
                                              : Bytes{};
    const Bytes live = scenario_.live + leaked;
    const Seconds half = scenario_.cycle_time / 2 * share(live, scenario_.live);
    heap_.begin_marking();
    pass(half);
    const CollectionSet chosen = heap_.end_marking(live, policy_, random_);
    if (effort == CycleKind::kFull) {
      pass(3 * half);  // new addresses, references, then the objects themselves
      heap_.compact();
      result_.copied += heap_.live();
      return {CycleKind::kFull};
    }
    if (!chosen.abbreviated) {
      pass(half * (1 + share(chosen.live, live)));
      heap_.evacuate(chosen);
      result_.copied += chosen.live;
    }
    if (stopped_) return {CycleKind::kDegenerated};
    return {CycleKind::kMajor, chosen.abbreviated};
  }

  // One phase of a cycle, during which the regulator goes on sampling.
  void pass(Seconds length) {
    const Seconds end = now_ + length * noise();
    while (now_ < end) {
      const Seconds next = std::clamp(wake_, now_, end);
      stopped_ = stopped_ || !allocate_until(next, kAny);
      if (stopped_) result_.stalled += next - std::exchange(now_, next);
      if (now_ >= wake_) policy_.observe(look());
    }
  }

  const Scenario& scenario_;
  const Settings& settings_;
  Policy& policy_;
  Listener* listener_;
  LoadCursor load_{scenario_.load};
  ModelHeap heap_{settings_, scenario_.live, scenario_.survival};
  RegulatorSleep sleep_{settings_.tuning};
  Escalation escalation_{settings_};
  std::mt19937_64 random_{scenario_.seed};
  Bytes tlab_ = settings_.region_size;
  Bytes capacity_ = effective_capacity(settings_, heap_.retained());
  Seconds now_{};
  Seconds wake_{};
  Seconds planned_sleep_{};
  Bytes wanted_;  // towards the next refill
  Bytes seen_;    // allocated, at the last look
  bool stopped_ = false;
  Simulation result_;
};

void check(const Scenario& scenario, const Settings& settings) {
  if (scenario.live < settings.max_size / 1024 || scenario.live >= settings.max_size) {
    throw std::invalid_argument{
        fmt::format("--live cannot be {}: it takes from a 1024th to less than all of the heap's {}",
                    exact_text(scenario.live), exact_text(settings.max_size))};
  }
  constexpr double kMostSteps = 5e8;
  constexpr double kStepsInACycle = 100;
  const double steps_a_second =
      1 / settings.tuning.control_interval_min.count() +
      kStepsInACycle / scenario.cycle_time.count() +
      static_cast<double>(scenario.load.points.size()) / scenario.load.period().count();
  if (scenario.duration.count() * steps_a_second > kMostSteps) {
    throw std::invalid_argument{fmt::format(
        "--duration cannot be {}: with this cycle time and load it takes at most {}",
        exact_text(scenario.duration), rounded_text(Seconds{kMostSteps / steps_a_second}))};
  }
}

}  // namespace

Simulation simulate(const Scenario& scenario, const Settings& settings, Policy& policy,
                    Listener* listener) {
  check(scenario, settings);
  return Simulator{scenario, settings, policy, listener}.run();
}

}  // namespace heapling
