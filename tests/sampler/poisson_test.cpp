// The sampler, the profile built from its samples, and the stacks that they carry.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "catch.h"
#include "heapling/sampler/profile.h"

using namespace heapling;

namespace {

constexpr Bytes kInterval = kDefaultSampleInterval;

// A thread that allocates only in the sampler's imagination.
class Allocator {
 public:
  explicit Allocator(std::uint64_t seed, std::uint32_t thread = 1, Bytes interval = kInterval)
      : sampler_(seed, thread), interval_(interval) {
    sampler_.restart(interval, position_);
  }

  // Jumps from one sample to the next, so a billion small objects take no time.
  Amount allocate(Bytes size, std::uint64_t count = 1) {
    Amount sum;
    const Bytes end = position_ + size * count;
    while (sampler_.next_sample() <= end) {
      position_ += size * ((sampler_.next_sample() - position_ + size - 1_B).count / size.count);
      sum += Amount::of({{.size = size}, sampler_.take(size, position_), interval_});
    }
    position_ = end;
    return sum;
  }

 private:
  PoissonSampler sampler_;
  Bytes interval_;
  Bytes position_{};
};

bool covers(const Estimate& estimate, double truth) {
  return estimate.low() <= truth && truth <= estimate.high();
}

HeapSample sample_at(std::string_view type, Bytes size, std::vector<StackFrame> frames) {
  return {{.type = type, .size = size, .stack = {.supplied = std::move(frames)}},
          weight_of(size, kInterval),
          kInterval};
}

}  // namespace

TEST_CASE("the log table holds the middle of each cell") {
  CHECK(fast_log2(1) == Approx(0.000704269).margin(5e-10));
  CHECK(fast_log2(1.5) == Approx(0.585432052).margin(5e-10).epsilon(0));
  CHECK(fast_log2(1.9999) == Approx(0.999647737).margin(5e-10).epsilon(0));
  CHECK(fast_log2(1000) == Approx(9.966144913).margin(5e-10).epsilon(0));
}

TEST_CASE("the fast log is worst at powers of two") {
  double worst = 0;
  for (int x = 1; x <= 1 << 18; ++x) worst = std::max(worst, std::abs(fast_log2(x) - std::log2(x)));
  CHECK(worst == Approx(0.000704269).margin(5e-10));
  CHECK(fast_log2(0x1p-40) + 40 == Approx(worst));
}

TEST_CASE("gaps match the reference values") {
  CHECK(gap_for(1, kInterval).count == 9'448'372);
  CHECK(gap_for(1U << 25U, kInterval).count == 363'153);
  CHECK(gap_for(1U << 26U, kInterval).count == 1);

  Generator generator(1);
  for (const auto& [draw, gap] : {std::pair{6'012U, 4'886'355U},
                                  {49'120'547U, 163'438U},
                                  {58'524'742U, 71'621U},
                                  {25'202'604U, 513'385U}}) {
    CHECK(generator.next() == draw);
    CHECK(gap_for(draw, kInterval).count == gap);
  }
}

TEST_CASE("the mean gap over all draws is the interval") {
  // Draws that share their top eleven bits share a gap.
  double sum = 0;
  for (std::uint32_t draw = 1, run = 1; draw < 1U << 26U; draw += run) {
    run = std::max(1U, std::bit_floor(draw) >> 10U);
    sum += run * as_double(gap_for(draw, kInterval));
  }
  CHECK((sum + 1) / 0x1p26 == Approx(524'288.4).margin(0.05).epsilon(0));
}

TEST_CASE("gaps are exponential, within a thread and across threads") {
  constexpr std::uint32_t kDraws = 20'000;
  const bool across_threads = GENERATE(false, true);
  Generator one_thread(7, 1);
  std::vector<double> gaps;
  for (std::uint32_t i = 0; i < kDraws; ++i) {
    const std::uint32_t draw = across_threads ? Generator(7, i).next() : one_thread.next();
    gaps.push_back(share(gap_for(draw, kInterval), kInterval));
  }
  const double lagged = std::inner_product(gaps.begin() + 1, gaps.end(), gaps.begin(), 0.0);
  CHECK(lagged / kDraws == Approx(1).margin(0.05));  // neighbours are independent

  std::ranges::sort(gaps);
  double distance = 0;  // Kolmogorov and Smirnov's
  for (std::uint32_t i = 0; i < kDraws; ++i) {
    distance = std::max(distance, std::abs(1 - std::exp(-gaps[i]) - (i + 0.5) / kDraws));
  }
  CHECK(distance < 1.63 / std::sqrt(kDraws));  // at the 1% level
}

TEST_CASE("a 2 GiB interval does not overflow") {
  Generator generator(1, 1);
  double sum = 0;
  int beyond_32_bits = 0;
  for (int i = 0; i < 100'000; ++i) {
    const Bytes gap = gap_for(generator.next(), 2_GiB);
    sum += as_double(gap);
    beyond_32_bits += gap > 4_GiB ? 1 : 0;
  }
  CHECK(sum / 100'000 == Approx(0x1p31).epsilon(0.016));
  CHECK(beyond_32_bits == Approx(13'500).margin(600));
  CHECK(gap_for(1, PoissonSampler::kNever).count == 1ULL << 62U);
  CHECK(gap_for(1U << 26U, PoissonSampler::kNever).count == 1);
}

TEST_CASE("weights match the reference values") {
  const auto [size, bytes] = GENERATE(std::pair{16_B, 524'296.0}, std::pair{128_KiB, 592'551.8},
                                      std::pair{512_KiB, 829'411.4}, std::pair{4_MiB, 4'195'711.5});
  const Weight weight = weight_of(size, kInterval);
  CHECK(weight.bytes == Approx(bytes).margin(0.05).epsilon(0));
  CHECK(weight.objects * as_double(size) == Approx(weight.bytes));
}

TEST_CASE("an interval of 0 samples everything, and none samples nothing") {
  const Amount all = Allocator(1, 1, 0_B).allocate(16_B, 1000);
  CHECK(all.samples == 1000);
  CHECK(all.bytes.low() == 16'000);
  CHECK(all.bytes.high() == 16'000);

  PoissonSampler sampler(1, 1);
  CHECK(sampler.next_sample() == PoissonSampler::kNever);
  sampler.restart(1_KiB, 1_GiB);
  CHECK(sampler.next_sample() > 1_GiB);
  sampler.restart(std::nullopt, 1_GiB);
  CHECK(sampler.next_sample() == PoissonSampler::kNever);
}

TEST_CASE("objects as large as the interval are not overstated") {
  const Amount found = Allocator(1).allocate(512_KiB, 10'000);
  CHECK(found.samples == Approx(6321).margin(241));
  CHECK(found.bytes.value == Approx(as_double(5000_MiB)).epsilon(0.038));
}

TEST_CASE("sites that allocate equal bytes in unequal objects get equal totals") {
  Allocator thread(1);
  Amount small;
  Amount large;
  for (int round = 0; round < 20'000; ++round) {
    small += thread.allocate(1_KiB, 256);
    large += thread.allocate(256_KiB);
  }
  CHECK(small.bytes.value == Approx(as_double(5000_MiB)).epsilon(0.05));
  CHECK(large.bytes.value == Approx(as_double(5000_MiB)).epsilon(0.05));
}

TEST_CASE("short-lived threads are sampled at the same rate") {
  std::uint64_t samples = 0;
  for (std::uint32_t i = 1; i <= 10'000; ++i) samples += Allocator(1, i).allocate(64_B, 64).samples;
  CHECK(samples == Approx(78).margin(44));
}

TEST_CASE("95% intervals cover the truth about 95% of the time") {
  struct Case {
    std::vector<std::pair<Bytes, std::uint64_t>> round;  // sizes and counts, all at one site
    int rounds = 1;
    std::uint32_t threads = 1;
  };
  const std::vector<Case> cases{
      {{{16_B, 4'000'000}}},
      {{{16_B, 300'000}}},  // nine samples
      {{{1400_B, 50'000}}},
      {{{32_KiB, 2000}}},
      {{{256_KiB, 300}}},
      {{{512_KiB, 200}}},
      {{{16_B, 16'000}, {4_KiB, 50}, {400_KiB, 1}}, 60},
      {{{64_B, 1024}}, 1, 600},
      {{{2_MiB, 100}}},
      {{{4_MiB, 500}}},  // one run in six misses an object
      {{{8_MiB, 100}}},
      {{{16_B, 2000}, {8_MiB, 1}}, 60},
  };
  constexpr int kSeeds = 200;
  double pooled = 0;
  int pooled_runs = 0;
  for (const Case& each : cases) {
    int bytes_covered = 0;
    int objects_covered = 0;
    for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
      Amount found;
      Bytes bytes;
      std::uint64_t objects = 0;
      for (std::uint32_t thread = 1; thread <= each.threads; ++thread) {
        Allocator allocator(seed, thread);
        for (int round = 0; round < each.rounds; ++round) {
          for (const auto& [size, count] : each.round) {
            found += allocator.allocate(size, count);
            bytes += size * count;
            objects += count;
          }
        }
      }
      bytes_covered += covers(found.bytes, as_double(bytes)) ? 1 : 0;
      objects_covered += covers(found.objects, static_cast<double>(objects)) ? 1 : 0;
    }
    CAPTURE(&each - cases.data());
    CHECK(bytes_covered >= 0.88 * kSeeds);
    CHECK(objects_covered >= 0.88 * kSeeds);
    if (each.round.back().first <= kInterval) {
      pooled += bytes_covered;
      pooled_runs += kSeeds;
    }
  }
  CHECK(pooled / pooled_runs == Approx(0.95).margin(0.02));
}

TEST_CASE("a profile groups by type and by site, largest first") {
  const StackFrame parse{"parse", "a.lox", 3};
  const StackFrame print{"print", "a.lox", 9};
  SiteTable table;
  table.add(sample_at("Node", 16_B, {parse, {"main", "a.lox", 20}}));
  table.add(sample_at("Node", 16_B, {parse, {"main", "a.lox", 21}}));
  table.add(sample_at("Node", 16_B, {print}));
  const HeapSample large = sample_at("Text", 8_MiB, {print});
  Tally& text = table.add(large);
  table.forget_live();
  text.live += Amount::of(large);
  SiteTable counts;
  counts.count_exactly(sample_at("Node", 16_B, {parse}));
  table.absorb(counts);
  CHECK(counts.size() == 0);

  const Profile profile{.rows = table.rows()};
  CHECK(profile.total().allocated.samples == 4);
  const auto types = profile.by_type();
  REQUIRE(types.size() == 2);
  CHECK(types[0].type == "Text");
  CHECK(types[0].live.objects.value == Approx(1));
  CHECK(types[1].allocated.bytes.value == Approx(3 * 524'296.0));
  // No live sample does not prove that nothing is live.
  CHECK(types[1].live.bytes.low() == 0);
  CHECK(types[1].live.bytes.high() == Approx(3 * as_double(kInterval)));
  const auto sites = profile.by_site();
  REQUIRE(sites.size() == 3);
  CHECK(sites[1].frames == std::vector{parse});
  CHECK(sites[1].allocated.samples == 2);
  CHECK(sites[1].exact_bytes == 16_B);
}

TEST_CASE("ever new stacks do not grow the table, and lose no bytes") {
  SiteTable table;
  HeapSample sample = sample_at("Node", 16_B, {});
  constexpr std::uintptr_t kPaths = 3 * SiteTable::kMaxWholeStacks;
  for (std::uintptr_t path = 0; path < kPaths; ++path) {
    sample.stack.return_addresses.assign(SiteTable::kSiteDepth, 0x1000);
    sample.stack.return_addresses.push_back(path);
    table.add(sample);
  }
  CHECK(table.size() == SiteTable::kMaxWholeStacks + 1);
  CHECK(table.tally_for(sample).allocated.samples == kPaths - SiteTable::kMaxWholeStacks);
}

namespace demo {

[[gnu::noinline]] void capture(CallStack& stack, const std::byte* end, std::size_t depth) {
  const auto* frame = static_cast<const std::byte*>(__builtin_frame_address(0));
  stack.capture(frame, {frame, end}, depth);
}

[[gnu::always_inline]] inline int inlined(CallStack& stack, const std::byte* end,
                                          std::size_t depth) {
  return capture(stack, end, depth), __LINE__;
}

[[gnu::noinline]] int recurse(int times, CallStack& stack, const std::byte* end,
                              std::size_t depth) {
  return times == 0 ? inlined(stack, end, depth) : recurse(times - 1, stack, end, depth);
}

}  // namespace demo

TEST_CASE("a native stack has functions, files, lines and inlined frames") {
  const auto* end = static_cast<const std::byte*>(__builtin_frame_address(0));
  CallStack stack;
  const int line = demo::recurse(2, stack, end, kMaxStackDepth);
  CHECK_FALSE(stack.truncated);
  const std::vector<StackFrame> frames = Symbolizer().frames_of(stack);
  REQUIRE(frames.size() == 5);  // up to this function, and nothing beyond `end`
  CHECK_THAT(frames[0].function, ContainsSubstring("inlined"));
  CHECK_THAT(frames[0].file, ContainsSubstring("poisson_test.cpp"));
  CHECK(frames[0].line == line);
  CHECK_THAT(frames[3].function, ContainsSubstring("recurse"));

  demo::recurse(100, stack, end, 10);
  CHECK(stack.truncated);
  CHECK(stack.return_addresses.size() == 10);
  CHECK(Symbolizer().frames_of({.return_addresses = {0x11}})[0].function == "0x10");
}

TEST_CASE("function names lose their parameters and return types") {
  CHECK(function_name("main") == "main");
  CHECK(function_name("_ZNK4demo5TableIiE4growEl") == "demo::Table<int>::grow");
  CHECK(function_name("_ZN4demo12_GLOBAL__N_15buildEi") == "demo::build");
  CHECK(function_name("_Z4makeISt4pairIijEEPT_v") == "make<std::pair<int, unsigned int> >");
  CHECK(function_name("_Z3runi.cold") == "run");
  CHECK(function_name("call<(lambda at /a (b)/c.h:1:2) &, (unnamed struct at d.h:3:4)>") ==
        "call<(lambda) &, (unnamed struct)>");
  CHECK(function_name("_Znwm") == "operator new");
  CHECK(function_name("_ZN1AlsEi") == "A::operator<<");
  CHECK(function_name("_ZZNK1A1fEvENKUliE_clEi") == "A::f() const::{lambda(int)#1}::operator()");
}
