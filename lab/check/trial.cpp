#include "heapling/lab/check/trial.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>

#include "heapling/gc/stop_the_world.h"
#include "heapling/lab/cli/child.h"
#include "heapling/lab/cli/command.h"
#include "heapling/runtime/heap.h"
#include "heapling/support/text.h"

namespace heapling::check {
namespace {

// The limit is on processor time, which a busy machine does not use up. The clock's limit is only
// for a collector that waits for ever, so it is this many times as long.
constexpr int kClockFactor = 20;
constexpr int kKilledBy = 128;  // plus the signal, as a status

Verdict failure(const char* cause, std::string_view message, std::string_view advice = {}) {
  std::string lines = fmt::format("{}\n", trimmed(message));
  if (!advice.empty()) lines += fmt::format("{}\n", advice);
  return {Grade::kFailed, cause, lines};
}

// The signal ends this process.
void end_after(Seconds limit, int timer, int signal) {
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(limit).count();
  const itimerval once{.it_interval = {}, .it_value = {micros / 1'000'000, micros % 1'000'000}};
  std::signal(signal, SIG_DFL);
  setitimer(timer, &once, nullptr);
}

std::string how_it_crashed(const ChildEnd& end) {
  std::string text =
      end.status > kKilledBy
          ? fmt::format("The process crashed: {}.", strsignal(end.status - kKilledBy))
          : fmt::format("The process ended by itself, with status {}.", end.status);
  if (!end.messages.empty()) text += " The last that it wrote to standard error:\n" + end.messages;
  return text;
}

Verdict run_scenario(const NamedCollector& collector, const Scenario& scenario) {
  Settings settings{.max_size = scenario.heap, .collector = collector.name, .verify = true};
  if (!scenario.real_threads) settings.schedule = 1;
  bool collects = true;
  const CollectorFactory make = [&](core::StoppedHeap& stopped) {
    auto made = collector.make(stopped);
    collects = made->ever_collects();
    return made;
  };
  Heap heap{settings, {}, collector.make ? make : nullptr};
  if (scenario.needs_freeing && !collects) return {Grade::kExcused};
  // Not on this thread, whose stack is as large as `ulimit -s` happens to say.
  heap.spawn("main", scenario.body).join();
  return {};
}

}  // namespace

std::vector<std::string> Trial::arguments() const {
  return {"check", collector.name, "--scenario", std::string{scenario.name}, "--in-process"};
}

Verdict Trial::run_here() const {
  try {
    return run_scenario(collector, scenario);
  } catch (const BrokenHeap& broken) {
    return failure("broken-heap", broken.what());
  } catch (const WrongResult& wrong) {
    return failure("wrong-result", wrong.what(), scenario.advice);
  } catch (const OutOfMemory& full) {
    return failure("out-of-memory",
                   fmt::format("allocate() found no room for {} bytes in a heap of {}, even after "
                               "a full collection.",
                               full.request.count, rounded_text(full.limit)),
                   scenario.advice);
  } catch (const std::exception& error) {
    return failure("exception", fmt::format("An exception was thrown: {}", error.what()));
  } catch (...) {
    return failure("exception", "Something was thrown that is not a std::exception.");
  }
}

void Trial::run_for_parent(Seconds time_limit, const std::filesystem::path& verdict_file) const {
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  end_after(time_limit, ITIMER_PROF, SIGPROF);
  end_after(time_limit * kClockFactor, ITIMER_REAL, SIGALRM);
  const Verdict verdict = run_here();
  std::ofstream{verdict_file} << static_cast<int>(verdict.grade) << verdict.cause << '\n'
                              << verdict.message;
}

Verdict Trial::run_apart(Seconds time_limit) const {
  const Handover handover{"verdict"};
  std::vector<std::string> words = arguments();
  words.insert(words.end(), {"--time-limit", exact_text(time_limit), "--verdict", handover.path});
  const ChildEnd end = run_child(words);

  std::ifstream file{handover.path};
  if (int grade = 0; file >> grade) {
    Verdict verdict{static_cast<Grade>(grade)};
    std::getline(file, verdict.cause);
    std::getline(file, verdict.message, '\0');
    // A sanitizer may still object as the process ends.
    if (end.status == 0 || verdict.grade == Grade::kFailed) return verdict;
  }
  if (end.status == kKilledBy + SIGPROF) {
    return failure("time-limit",
                   fmt::format("It was stopped after {} of processor time. Look for a loop that "
                               "never ends.",
                               exact_text(time_limit)));
  }
  if (end.status == kKilledBy + SIGALRM) {
    return failure("time-limit",
                   fmt::format("It was stopped after {} on the clock. Is the collector waiting "
                               "for a lock, or for input?",
                               exact_text(time_limit * kClockFactor)));
  }
  return failure("crash", how_it_crashed(end), scenario.advice);
}

}  // namespace heapling::check
