// The laboratory with a user's own mutator and policy, in virtual time.
#include "catch.h"
#include "heapling/heapling.h"
#include "heapling/lab/run/run.h"

using namespace heapling;

namespace {

// Request number `size` takes 100 ms, and the others no time.
class Hiccup final : public Workload {
 public:
  Hiccup(Mutator& m, const Share& share) : m_{m}, slow_{share.size} {}
  void request() override {
    if (++served_ == slow_) m_.sleep(Seconds{0.1});
  }
  std::uint64_t finish() override { return served_; }

 private:
  Mutator& m_;
  std::uint64_t slow_;
  std::uint64_t served_ = 0;
};

struct Counter {
  Counter(Heap& /*heap*/, const Work& /*work*/) {}
  std::uint64_t requests = 0;
};

// Throws at the run's request number `size`.
class Counting final : public Workload {
 public:
  Counting(Mutator& /*m*/, const Share& share, Counter& counter)
      : last_{share.size}, counter_{counter} {}
  void request() override {
    if (++counter_.requests == last_) throw std::runtime_error{"gave up"};
  }
  std::uint64_t finish() override { return counter_.requests; }

 private:
  std::uint64_t last_;
  Counter& counter_;
};

const HeapChoice kScheduled{.settings = {.max_size = 4_MiB, .schedule = 1}};

}  // namespace

TEST_CASE("at a fixed rate, a stall is charged to every request that queued behind it") {
  Experiment experiment{.program = program<Hiccup>({}),
                        .requests = 1000,
                        .warm_up = 0,
                        .size = 500,
                        .heap = kScheduled};
  CHECK(run_experiment(experiment).latency.quantile(0.95) < Seconds{1e-3});

  experiment.rate = 1000;
  experiment.fibers = GENERATE(0U, 1U);
  const RunResult paced = run_experiment(experiment);
  CHECK(paced.elapsed.count() == Approx(1).epsilon(0.01));
  CHECK(paced.latency.quantile(0.85) < Seconds{1e-3});
  CHECK(paced.latency.quantile(0.95).count() == Approx(0.05).epsilon(0.05));
  CHECK(paced.latency.longest().count() == Approx(0.1).epsilon(0.01));
}

TEST_CASE("warm-up is in the checksum and not in the time") {
  const RunResult result = run_experiment({.program = program<Hiccup>({}),
                                           .threads = 2,
                                           .requests = 10,
                                           .size = 3,
                                           .heap = kScheduled});
  CHECK(result.checksum == 2U * 15);
  CHECK(result.requests() == 10);
  CHECK(result.elapsed < Seconds{0.05});
}

TEST_CASE("a duration ends the run, unless the requests do first") {
  Experiment experiment{
      .program = program<Hiccup>({}), .duration = Seconds{2}, .rate = 10, .heap = kScheduled};
  CHECK(run_experiment(experiment).requests() == 20);
  experiment.requests = 5;
  CHECK(run_experiment(experiment).requests() == 5);
}

TEST_CASE("shares can have state in common, and one that throws stops the others") {
  Experiment experiment{.program = program<Counting, Counter>({}),
                        .threads = 2,
                        .fibers = 3,
                        .requests = 10,
                        .size = 1000,
                        .heap = kScheduled};
  CHECK(run_experiment(experiment).checksum == 3U * 3 * 15);

  experiment.requests = 1'000'000'000;
  const RunResult failed = run_experiment(experiment);
  CHECK(failed.ending == Ending::kFailed);
  CHECK(failed.failure == "gave up");
  CHECK_FALSE(failed.checksum);
}

TEST_CASE("a user's policy is chosen by name, and a user's names stay words in the command") {
  int made = 0;
  const Catalog catalog{.policies = {{"mine", "", [&](const Settings& settings) {
                                        ++made;
                                        return make_policy(settings);
                                      }}}};
  Experiment experiment{
      .program = program<Hiccup>({.name = "it's $mine"}), .requests = 1, .heap = kScheduled};
  CHECK_THROWS_WITH(experiment.heap.set("heuristics", "yours", catalog),
                    ContainsSubstring("passive, mine"));
  experiment.heap.set("heuristics", "mine", catalog);
  const RunResult result = run_experiment(experiment);
  CHECK(made > 0);
  CHECK(result.heuristics == "mine");
  CHECK_THAT(result.command,
             ContainsSubstring(R"(run 'it'\''s $mine')") && ContainsSubstring("--heuristics mine"));
}
