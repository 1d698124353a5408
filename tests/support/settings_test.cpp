// Settings: their text, their automatic choices, and the host that those are made for.
#include "heapling/support/settings/settings.h"

#include <set>

#include "catch.h"
#include "heapling/support/platform/host.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"
#include "scratch.h"

using namespace heapling;

namespace {

Settings with_flags(std::initializer_list<std::string_view> flags) {
  Settings settings;
  for (const std::string_view flag : flags) set_hotspot_flag(settings, flag);
  return settings;
}

constexpr Host kBigMachine{.cpus = 64, .memory = 512_GiB};

}  // namespace

TEST_CASE("sizes are read as people type them") {
  for (const char* text : {"2048", "2k", "2K", "2KB", "2KiB", "2 kib", " 2k\r\n", "2048B"}) {
    CAPTURE(text);
    CHECK(parse_size(text) == 2_KiB);
  }
  CHECK(parse_size("1.5G") == 1536_MiB);
  for (const char* text : {"", "k", "-1", "-0", "2x", "2kk", "2bb", "1.5", "1,5G", "nan", "inf",
                           "1e400", "99999999999T", "0x10"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_size(text));
  }
}

TEST_CASE("counts and times are read whole or not at all") {
  CHECK(parse_count("1,234,567") == 1234567U);
  CHECK(parse_count("30_000") == 30000U);
  CHECK(parse_count("18446744073709551615") == UINT64_MAX);
  for (const char* text : {"", "1,5", ",500", "20O", "-2", "1.5", "18446744073709551616"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_count(text));
  }
  CHECK(parse_time("2m") == Seconds{120});
  CHECK(parse_time("100us") == Seconds{100e-6});
  CHECK(parse_time("2") == Seconds{2});
  CHECK(parse_time("250 MS") == Seconds{0.25});
  CHECK_FALSE(parse_time("5 parsecs"));
}

TEST_CASE("figures are printed exactly for typing and rounded for reading") {
  CHECK(exact_text(1536_MiB) == "1536M");
  CHECK(exact_text(1000_B) == "1000");
  CHECK(exact_text(Seconds{100e-6}) == "100us");
  CHECK(rounded_text(1536_KiB) == "1.50 MiB");
  CHECK(rounded_text(16_B) == "16 B");
  CHECK(rounded_text(Seconds{0.01234}) == "12.3 ms");
  CHECK(rounded_text(Seconds{0.9999}) == "1.00 s");
}

TEST_CASE("every setting takes back what it prints, and refuses nonsense by name and range") {
  const Settings resolved = resolve({.max_size = 100_MiB, .schedule = 0});
  std::set<std::string_view> names;
  for (const Setting& setting : setting_table()) {
    CAPTURE(setting.name);
    CHECK(names.insert(setting.name).second);
    Settings copy;
    const std::string text = setting.print(resolved);
    setting.set(copy, text);
    CHECK_THROWS_WITH(setting.set(copy, "-1"), ContainsSubstring(std::string{setting.name}) &&
                                                   ContainsSubstring(setting.range));
    CHECK(setting.print(copy) == text);
  }
}

TEST_CASE("a sample interval of zero is not off") {
  Settings settings;
  find_setting("sample_interval").set(settings, "0");
  CHECK(settings.sample_interval == 0_B);
  find_setting("Sample-Interval").set(settings, "OFF");
  CHECK_FALSE(settings.sample_interval);
}

TEST_CASE("HotSpot's spellings mean the same here") {
  const Settings settings =
      with_flags({"-Xmx1g", "-XX:TLABSize=2k", "-XX:-UseTLAB", "-XX:+AlwaysPreTouch",
                  "-XX:ShenandoahGCHeuristics=static", "-XX:ShenandoahGCMode=satb"});
  CHECK(settings.max_size == 1_GiB);
  CHECK(settings.tlab.size == 2_KiB);
  CHECK(settings.tlab.resize);
  CHECK_FALSE(settings.tlab.enabled);
  CHECK(settings.pretouch);
  CHECK(settings.heuristics == Heuristics::kStatic);
  CHECK(settings.mode == Mode::kSingle);
  for (const char* flag : {"-XX:+ZeroTLAB", "-Xss1m", "-XX:"}) {
    CHECK_THROWS_WITH(with_flags({flag}), ContainsSubstring(flag));
  }
}

TEST_CASE("the region size follows the heap size") {
  const auto region = [](Bytes heap) { return resolve({.max_size = heap}).region_size; };
  CHECK(region(512_KiB) == 32_KiB);
  CHECK(region(8_MiB) == 128_KiB);
  CHECK(region(16_MiB) == 256_KiB);
  CHECK(region(1023_MiB) == 256_KiB);
  CHECK(region(1_GiB) == 512_KiB);
  CHECK(region(16_GiB) == 1_MiB);
}

TEST_CASE("resolving leaves no choice open, and changes nothing the second time") {
  const Settings once = resolve({.max_size = 64_MiB + 1_KiB, .heuristics = Heuristics::kPassive});
  CHECK(once.max_size == 64_MiB);
  CHECK(once.soft_max_size == 64_MiB);
  CHECK(once.mode == Mode::kSingle);
  const Settings twice = resolve(once);
  for (const Setting& setting : setting_table()) CHECK(setting.print(once) == setting.print(twice));

  CHECK(resolve({.broken_barrier = Barrier::kLoad}).verify);
}

TEST_CASE("settings that disagree are refused by name") {
  const auto refused = [](const Settings& settings, const char* name) {
    CHECK_THROWS_WITH(resolve(settings), ContainsSubstring(name));
  };
  refused({.max_size = 4_KiB}, "512K to");
  refused({.max_size = 33_GiB}, "heap");
  refused({.max_size = 8_MiB, .soft_max_size = 9_MiB}, "soft-max");
  refused({.region_size = 96_KiB}, "power of two");
  refused({.max_size = 8_MiB, .region_size = 4_MiB}, "at least 32M");
  refused({.mode = Mode::kSingle, .nursery_size = 1_MiB}, "nursery");
  refused({.max_size = 8_MiB, .nursery_size = 8_MiB}, "nursery");
  refused({.tlab = {.size = 2_MiB}}, "--region-size");
  refused({.tlab = {.size = 1_KiB}}, "min-tlab-size");
  refused({.tlab = {.refill_waste_fraction = 0}}, "tlab-refill-waste-fraction");
  refused({.mode = Mode::kSingle, .broken_barrier = Barrier::kRemembered}, "generational");
}

TEST_CASE("the tightest memory limit counts, wherever it is in the hierarchy") {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/grandparent/parent/leaf\n");
  root.write("sys/fs/cgroup/grandparent/memory.max", "1073741824\n");
  root.write("sys/fs/cgroup/grandparent/parent/memory.max", "268435456\n");
  root.write("sys/fs/cgroup/grandparent/parent/leaf/memory.max", "max\n");
  const Host host = within_cgroups(kBigMachine, root.root());
  CHECK(host.memory == 256_MiB);
  CHECK(default_heap_size(host, 4) == 128_MiB);
  CHECK(default_heap_size(kBigMachine, 4) == 1_GiB);
}

TEST_CASE("missing files and version 1's way of saying unlimited set no limit") {
  const Scratch root;
  CHECK(within_cgroups(kBigMachine, root.root()).memory == kBigMachine.memory);
  root.write("proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  CHECK(within_cgroups(kBigMachine, root.root()).memory == kBigMachine.memory);
  CHECK(within_cgroups(kBigMachine, root.root()).cpus == 64);

  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
  CHECK(within_cgroups(kBigMachine, root.root()).memory == 1_GiB);
  CHECK(within_cgroups(kBigMachine, root.root()).cpus == 4);
}

TEST_CASE("workers follow the CPU quota, not the visible cores") {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/cpu.max", "150000 100000\n");
  const Host host = within_cgroups(kBigMachine, root.root());
  CHECK(host.cpus == 2);
  CHECK(default_workers(host) == 1);
}
