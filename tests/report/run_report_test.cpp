// What a run reports: its histograms, its GC log, and the files that they go to.
#include <sys/stat.h>

#include <random>
#include <thread>

#include "catch.h"
#include "heapling/report/figures/cycle_tally.h"
#include "heapling/report/figures/histogram.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/gc_log.h"
#include "heapling/report/terminal/summary.h"
#include "scratch.h"

using namespace heapling;
namespace fs = std::filesystem;

namespace {

std::string logged(const Event& event) {
  std::ostringstream out;
  GcLog log{out, resolve({.max_size = 64_MiB}), "adaptive"};
  out.str("");
  log.on(event);
  return out.str();
}

PhaseEnded phase_of(Phase phase, CycleKind kind = CycleKind::kYoung) {
  return {.cycle = 7,
          .kind = kind,
          .phase = phase,
          .start = Seconds{1},
          .duration = Seconds{0.002},
          .before = {.young = 40_MiB, .old = 8_MiB},
          .after = {.young = 4_MiB, .old = 8_MiB},
          .cycle_sizes = phase == Phase::kCleanup || phase == Phase::kFull
                             ? std::optional{std::pair{48_MiB, 12_MiB}}
                             : std::nullopt};
}

void write_file(const std::string& path, const char* text) {
  OutputFile file{path};
  file.stream() << text;
  file.commit();
}

}  // namespace

TEST_CASE("quantiles are within half a percent of those of the sorted times") {
  std::mt19937_64 random{1};
  std::lognormal_distribution<double> seconds{-10, 2};
  std::vector<double> times;
  TimeHistogram first;
  TimeHistogram second;
  for (int i = 0; i < 20'000; ++i) {
    (i % 3 == 0 ? first : second).add(Seconds{times.emplace_back(seconds(random))});
  }
  first += second;
  std::ranges::sort(times);
  for (const double fraction : {0.0, 0.5, 0.99, 0.999}) {
    const double truth = times[static_cast<std::size_t>(fraction * 20'000)];
    CHECK(first.quantile(fraction).count() == Approx(truth).epsilon(0.0051));
  }
  CHECK(first.quantile(1).count() == times.back());
  CHECK(first.count() == times.size());
}

TEST_CASE("a histogram takes no time at all, and times beyond its range") {
  TimeHistogram times;
  CHECK(times.quantile(0.5) == Seconds{});
  for (const double seconds : {0.0, 0.0, 0.0, 1e6}) times.add(Seconds{seconds});
  CHECK(times.quantile(0.5) < Seconds{2e-9});
  CHECK(times.quantile(0.999) == Seconds{1e6});
}

TEST_CASE("each cycle is tallied once, under how it ended and what started it") {
  CycleTally tally;
  tally.on(CycleEnded{.kind = CycleKind::kYoung, .cause = {.rule = Rule::kNurseryFull}});
  tally.on(CycleEnded{.kind = CycleKind::kYoung, .degenerated = true});
  tally.on(phase_of(Phase::kFlip));
  tally.on(phase_of(Phase::kEvacuate));
  CHECK(tally.count(CycleKind::kYoung) == 1);
  CHECK(tally.count(CycleKind::kDegenerated) == 1);
  CHECK(tally.count(CycleKind::kMajor) == 0);
  CHECK(tally.groups.at(CycleKind::kYoung).causes.at("nursery-full") == 1);
  CHECK(tally.pauses.count() == 1);
}

TEST_CASE(
    "the GC log stamps a phase with its end, and gives sizes only where GCViewer takes them") {
  CHECK(logged(phase_of(Phase::kFlip)) ==
        "[1.002s][info][gc] GC(7) Pause Init Update Refs (Young) (Flip) 2.000ms\n");
  CHECK(logged(phase_of(Phase::kFinalEvacuate)) ==
        "[1.002s][info][gc] GC(7) Pause Final Update Refs (Young) (Final Evacuate) 2.000ms\n");
  CHECK(logged(phase_of(Phase::kCleanup, CycleKind::kMajor)) ==
        "[1.002s][info][gc] GC(7) Pause Cleanup (Major) 49152K->12288K(65536K) 2.000ms\n");
  CHECK(logged(phase_of(Phase::kFull, CycleKind::kFull)) ==
        "[1.002s][info][gc] GC(7) Pause Full 49152K->12288K(65536K) 2.000ms\n");
  for (int i = 0; i <= static_cast<int>(Phase::kFull); ++i) {
    const auto phase = static_cast<Phase>(i);
    CHECK_THAT(logged(phase_of(phase)),
               ContainsSubstring(is_pause(phase) ? "GC(7) Pause " : "GC(7) Concurrent "));
  }
}

TEST_CASE("the summary of a run in which nothing happened divides by nothing") {
  const std::string text = summary_text({.settings = resolve({.sample_interval = 1_KiB})});
  CHECK_THAT(text, ContainsSubstring("no request was timed"));
  CHECK_THAT(text, !ContainsSubstring("nan") && !ContainsSubstring("inf"));
}

TEST_CASE("the summary sets the mean forecast beside the outcome of the same cycles") {
  RunResult result{.settings = resolve({})};
  for (const std::uint64_t n : {1U, 3U}) {
    result.cycles.on(CycleEnded{.duration = Seconds{4e-3} * n,
                                .cause = {.forecast = Forecast{Seconds{5e-3} * n, 20_MiB * n}},
                                .consumed = 15_MiB * n});
  }
  result.cycles.on(CycleEnded{.duration = Seconds{1}, .consumed = 1_GiB});
  CHECK_THAT(summary_text(result),
             ContainsSubstring("10.0 ms  8.00 ms         40.0 MiB  30.0 MiB"));
}

TEST_CASE("an output file replaces the old one only when it is committed") {
  const Scratch folder;
  folder.write("out", "old");
  fs::permissions(folder.path("out"), fs::perms::owner_read | fs::perms::owner_write);
  {
    OutputFile file{folder.path("out")};
    file.stream() << "half" << std::flush;
  }
  CHECK(folder.read("out") == "old");
  CHECK(folder.entries() == 1);

  write_file(folder.path("out"), "new");
  CHECK(folder.read("out") == "new");
  CHECK(folder.entries() == 1);
  CHECK((fs::status(folder.path("out")).permissions() & fs::perms::others_read) == fs::perms::none);
}

TEST_CASE("an output file is written through a link or a pipe, which stays what it was") {
  const Scratch folder;
  folder.write("target", "old");
  fs::create_symlink("target", folder.path("link"));
  write_file(folder.path("link"), "new");
  CHECK(folder.read("target") == "new");
  CHECK(fs::is_symlink(folder.path("link")));

  REQUIRE(mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  const std::jthread writer{[&] { write_file(folder.path("pipe"), "piped"); }};
  CHECK(folder.read("pipe") == "piped");
  CHECK(fs::is_fifo(folder.path("pipe")));
}

TEST_CASE("an output that cannot be written is named with the cause") {
  const Scratch folder;
  CHECK_THROWS_WITH(OutputFile{folder.path("absent/out")},
                    ContainsSubstring("absent/out") && ContainsSubstring("No such file"));
  CHECK_THROWS_WITH(OutputFile{folder.root()}, ContainsSubstring("Is a directory"));
  CHECK_THROWS_AS(OutputFile{""}, OutputError);
  CHECK_THROWS_WITH(write_file("/dev/full", "text"), ContainsSubstring("No space left"));
}
