#include "heapling/support/platform/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "heapling/support/platform/limits.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;

// A thread maps a stack of 8 MiB, and mimalloc gives it a segment of 32.
constexpr Bytes kAddressesPerThread = 40_MiB;

// The nth word of a file. A missing file, "max" and -1 all mean no limit.
std::optional<std::uint64_t> read_limit(const fs::path& file, int nth = 1) {
  std::ifstream in{file};
  std::string word;
  while (nth-- > 0) in >> word;
  return in ? parse_count(word) : std::nullopt;
}

void limit_cpus(Host& host, std::optional<std::uint64_t> quota,
                std::optional<std::uint64_t> period) {
  if (!quota || !period || *period == 0) return;
  const std::uint64_t cpus = (*quota + *period - 1) / *period;
  host.cpus = static_cast<unsigned>(std::clamp<std::uint64_t>(cpus, 1, host.cpus));
}

void apply_group(Host& host, const fs::path& group) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto limit = read_limit(group / file)) {
      host.memory = std::min(host.memory, Bytes{*limit});
    }
  }
  limit_cpus(host, read_limit(group / "cpu.max"), read_limit(group / "cpu.max", 2));
  limit_cpus(host, read_limit(group / "cpu.cfs_quota_us"), read_limit(group / "cpu.cfs_period_us"));
}

Host this_machine() {
  Host host{.cpus = std::max(1U, std::thread::hardware_concurrency()),
            .memory = Bytes{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * getpagesize())}};
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    host.cpus = static_cast<unsigned>(CPU_COUNT(&allowed));
  }
  host.addresses = address_limit();
  host.memory = std::min(host.memory, host.addresses.value_or(host.memory));
  return host;
}

}  // namespace

Host within_cgroups(Host machine, const fs::path& root) {
  std::ifstream groups{root / "proc/self/cgroup"};
  // Each line is id:controllers:path. Version 2 has one line, which names no controller.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool limits = controllers.empty() || controllers.starts_with("cpu") ||
                        controllers.find("memory") != std::string::npos;
    if (!limits) continue;
    // A container sees its own group at the top, whatever the path says.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    apply_group(machine, group);
    for (const fs::path& step : fs::path{path}.relative_path()) apply_group(machine, group /= step);
  }
  return machine;
}

const Host& this_host() {
  static const Host host = within_cgroups(this_machine());
  return host;
}

constinit std::atomic<std::uint64_t> bytes_reserved{0};

Host host_for(const Settings& settings) {
  Host host = settings.schedule ? Host{.cpus = 4, .memory = kMaxHeapSize * 2} : this_host();
  host.reserved = {bytes_reserved.load(std::memory_order_relaxed)};
  return host;
}

unsigned default_workers(const Host& host) {
  std::uint64_t workers = host.cpus / 2;
  if (host.addresses)
    workers = std::min(workers, (*host.addresses / 8).count / kAddressesPerThread.count);
  return std::max(1U, static_cast<unsigned>(workers));
}

Bytes default_heap_size(const Host& host, unsigned threads) {
  Bytes size = std::min(256_MiB * threads, host.memory / 2);
  if (host.addresses) {
    // The regulator, the main thread and the program's own code count as three more.
    const Bytes left =
        *host.addresses - kAddressesPerThread * (threads + default_workers(host) + 3);
    size = std::min(size, std::max(left, *host.addresses / 8));
  }
  return std::clamp(size, kMinHeapSize, kMaxHeapSize);
}

Bytes growing_heap_limit(const Host& host) {
  const Bytes addresses = std::min(32_GiB, host.addresses.value_or(32_GiB)) - host.reserved;
  return std::max(std::min(addresses / 8, host.memory / 2), default_heap_size(host));
}

}  // namespace heapling
