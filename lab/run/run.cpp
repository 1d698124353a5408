#include "heapling/lab/run/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <bit>
#include <fstream>
#include <system_error>

#include "heapling/heapling.h"
#include "heapling/lab/cli/interrupt.h"
#include "heapling/lab/cli/progress.h"
#include "heapling/lab/run/driver.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

// The heap as the last cycle left it. Only shown on the progress line, so relaxed.
class Gauge final : public Listener {
 public:
  void on(const Event& event) override {
    if (const auto* cycle = std::get_if<CycleEnded>(&event)) {
      cycles_.fetch_add(1, std::memory_order_relaxed);
      used_.store(cycle->after.used().count, std::memory_order_relaxed);
    }
  }

  std::string text() const {
    const std::uint64_t cycles = cycles_.load(std::memory_order_relaxed);
    if (cycles == 0) return "";
    return fmt::format(", {}, {} in use", counted(cycles, "cycle"),
                       rounded_text(Bytes{used_.load(std::memory_order_relaxed)}));
  }

 private:
  std::atomic<std::uint64_t> cycles_{0};
  std::atomic<std::uint64_t> used_{0};
};

// Not from getrusage(), whose figure starts at that of the process that forked this one.
Bytes peak_resident_size() {
  std::ifstream status{"/proc/self/status"};
  for (std::string key, value; std::getline(status, key, ':') && std::getline(status, value);) {
    if (key == "VmHWM") return parse_size(value).value_or(Bytes{});
  }
  return {};
}

// Why the heap was full although the live objects may not have filled it. Empty if they did.
std::string why_so_soon(const OutOfMemory& failure, const Settings& settings) {
  if (settings.collector == "none") {
    return " The collector none never frees, so the heap must hold all that the run allocates.";
  }
  if (settings.collector == "semispace") {
    return " The collector semispace can use only half of the heap: the other half is for copies.";
  }
  const bool moves_nothing =
      settings.collector == "mark-sweep" || settings.collector == "ref-count";
  if (moves_nothing && failure.live + failure.request < failure.limit * 3 / 4) {
    return " The free memory is in gaps that are too small, since this collector moves nothing. "
           "--collector mark-compact would join them.";
  }
  return "";
}

std::string what_to_change(const OutOfMemory& failure, const Experiment& experiment,
                           const Settings& settings) {
  const Bytes larger{
      std::bit_ceil((failure.limit + std::max(failure.limit / 2, failure.request)).count)};
  std::vector<std::string> ways;
  if (larger <= kMaxHeapSize) ways.push_back("--heap " + exact_text(larger));
  if (experiment.work().size != 0) ways.emplace_back("a smaller --size");
  if (experiment.work().shares != 1) {
    ways.emplace_back(experiment.fibers == 0 ? "fewer --threads" : "fewer --fibers");
  }
  if (settings.collector == "none") ways.emplace_back("another --collector");
  if (ways.empty()) ways.emplace_back("keeping less alive");
  return fmt::format("Try {}.{}", fmt::join(ways, ", or "), why_so_soon(failure, settings));
}

// Makes what `step` throws the run's ending, unless it has failed already.
void attempt(const Experiment& experiment, RunResult& result, const std::function<void()>& step) {
  const auto end = [&](Ending ending, std::string failure) {
    if (!result.failure.empty()) return;
    result.ending = ending;
    result.failure = std::move(failure);
  };
  try {
    step();
  } catch (const Abandoned& stop) {
    end(Ending::kInterrupted, stop.what());
  } catch (const OutOfMemory& failure) {
    end(Ending::kOutOfMemory, fmt::format("{}\n{}", failure.what(),
                                          what_to_change(failure, experiment, result.settings)));
  } catch (const BrokenHeap& failure) {
    end(Ending::kBrokenHeap,
        failure.what() + (result.settings.schedule ? "Replay it with: " + result.command : ""));
  } catch (const std::exception& failure) {
    if (result.failure.empty()) result.refused_by_system = is_shortage(failure);
    const auto* refusal = dynamic_cast<const std::system_error*>(&failure);
    const bool of_memory = refusal == nullptr || refusal->code() == std::errc::not_enough_memory;
    end(is_shortage(failure) && of_memory ? Ending::kOutOfMemory : Ending::kFailed,
        message_of(failure));
  }
}

void drive(Driver& driver, const Experiment& experiment, RunResult& result) {
  attempt(experiment, result, [&] {
    try {
      result.checksum = driver.run();
    } catch (const OutOfMemory& failure) {
      driver.inspect_once(failure);
      throw;
    }
    if (interrupted()) result.ending = Ending::kInterrupted;
    result.cut_short = driver.cut_short();
  });
  result.elapsed = driver.elapsed();
  result.latency = driver.latency();
  result.latency_track = driver.latency_track();
  Account account = driver.account();
  result.notes.figures = std::move(account.figures);
  result.counted = std::move(account.allocated);
  attempt(experiment, result, [&] { driver.inspect_once(); });
}

// Outputs hold on to the heap from begin() to end(), so they must end first, whatever is thrown.
class BegunOutputs {
 public:
  explicit BegunOutputs(Heap& heap) : heap_{heap} {}
  BegunOutputs(const BegunOutputs&) = delete;
  BegunOutputs& operator=(const BegunOutputs&) = delete;
  ~BegunOutputs() {
    for (Output* output : outputs_) output->end(heap_);
  }

  void begin(Output& output) { outputs_.emplace_back(&output)->begin(heap_); }

 private:
  Heap& heap_;
  std::vector<Output*> outputs_;
};

}  // namespace

RunResult run_experiment(const Experiment& experiment,
                         std::span<const std::unique_ptr<Output>> outputs, bool show_progress) {
  RunResult result{.workload = experiment.program.name,
                   .command = experiment.command_line(),
                   .threads = experiment.threads,
                   .fibers = experiment.fibers,
                   .size = experiment.work().size,
                   .seed = experiment.seed,
                   .rate = experiment.rate,
                   .settings = experiment.resolved_settings(),
                   .heuristics = experiment.heap.heuristics()};
  Gauge gauge;
  {  // The heap reports its last events as it goes.
    Heap heap{result.settings, experiment.heap.policy_factory(), experiment.heap.collector};
    heap.add_listener(result.cycles);
    heap.add_listener(gauge);
    BegunOutputs begun{heap};
    for (const auto& output : outputs) begun.begin(*output);
    const bool sampling = result.settings.sample_interval.has_value();
    Driver driver{heap, experiment, [&](Liveness liveness) {
                    if (sampling) heap.inspect([&] { heap.sampling().tally(liveness); });
                    for (const auto& output : outputs) output->inspect(heap);
                  }};
    {
      std::optional<ProgressLine> progress;
      if (show_progress) {
        progress.emplace([&] { return result.workload + ": " + driver.progress() + gauge.text(); });
      }
      drive(driver, experiment, result);
    }
    result.statistics = heap.statistics();
    // What was live before the shares took their data apart, and what they allocated to the end.
    if (sampling) result.profile = heap.profile(Liveness::kAsBefore);
    result.types = result.profile.by_type();
  }
  for (const auto& output : outputs) output->add_notes(result.notes);
  result.max_rss = peak_resident_size();  // last, since naming the sites takes memory too
  return result;
}

}  // namespace heapling
