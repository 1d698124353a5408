// host.h: how much of the machine this process may use.
//
// Each figure is the tightest of the hardware, the process's own limits and every control group
// above it. A heap sized for the whole machine gets its container killed, and workers counted by
// its cores get it throttled.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>

#include "heapling/support/settings/settings.h"
#include "heapling/support/units.h"

namespace heapling {

struct Host {
  unsigned cpus = 1;
  Bytes memory{};
  std::optional<Bytes> addresses{};  // the limit on what it may map, if there is one
  Bytes reserved{};                  // by the heaps that it has now
};

// What is left of `machine` under the control groups, version 1 or 2, described below `root`.
Host within_cgroups(Host machine, const std::filesystem::path& root = "/");

// Read once.
const Host& this_host();

// What defaults are chosen for: this host, or under a schedule the same imaginary one everywhere.
Host host_for(const Settings& settings);

// The addresses of all heaps together. It only steers a default, so relaxed.
extern std::atomic<std::uint64_t> bytes_reserved;

// Workers that may run however busy the mutators are.
unsigned default_workers(const Host& host);

// 256 MiB a thread, within half of the host's memory and the addresses that threads leave.
Bytes default_heap_size(const Host& host, unsigned threads = 1);
// The limit of a heap that sizes itself: an eighth of the addresses that other heaps have left,
// within half of the host's memory, and no less than default_heap_size().
Bytes growing_heap_limit(const Host& host);

}  // namespace heapling
