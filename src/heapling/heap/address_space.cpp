#include "heapling/heap/address_space.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include "heapling/support/mapping.h"
#include "heapling/support/sanitizers.h"

namespace heapling::core {

constinit AddressSpace address_space;

namespace {

constexpr Bytes kHugePage = 2_MiB;

// The parts handed out, by where they begin and end. Nothing is ever mapped at the start of the
// range, so that following a null reference faults.
struct Carving {
  std::mutex mutex;
  std::map<Words, Words> taken{{0, words_in(kMaxRegionSize)}};
  Words end = 0;
};

Carving& carving() {
  static auto* const kCarving = new Carving;  // outlives heaps that are static objects
  return *kCarving;
}

// Under `ulimit -v`, leaves half of the allowance to the rest of the program if it can.
Bytes range_size(Bytes first_heap) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min(std::max(Bytes{limit.rlim_cur / 2}, first_heap), kMaxHeapSize) + kMaxRegionSize;
}

void reserve_range(Bytes size) {
  std::size_t padded = (size + kHugePage).count;
  void* range =
      mmap(nullptr, padded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) {
    throw std::invalid_argument(fmt::format(
        "cannot reserve {} MiB of addresses: raise `ulimit -v`, or ask for a smaller heap",
        size.count >> 20U));
  }
  address_space.base =
      static_cast<std::byte*>(std::align(kHugePage.count, size.count, range, padded));
  address_space.states_by_address =
      reinterpret_cast<std::uintptr_t>(address_space.states.data()) -
      (reinterpret_cast<std::uintptr_t>(address_space.base) / kMinRegionSize.count);
  carving().end = words_in(size);
}

}  // namespace

Reservation::Reservation(Bytes size) : size_(words_in(size)) {
  Carving& parts = carving();
  const std::scoped_lock guard{parts.mutex};
  if (address_space.base == nullptr) reserve_range(range_size(size));

  const Words alignment = words_in(kHugePage);
  Words first_fit = 0;
  for (const auto& [begin, end] : parts.taken) {
    if (first_fit + size_ <= begin) break;
    first_fit = (end + alignment - 1) / alignment * alignment;
  }
  if (first_fit + size_ > parts.end) {
    throw std::invalid_argument(
        fmt::format("no room for a heap of {} MiB: the heaps of this process share {} MiB",
                    size.count >> 20U, (bytes_in(parts.end) - kMaxRegionSize).count >> 20U));
  }
  begin_ = static_cast<Offset>(first_fit);
  if (mprotect(bytes().data(), bytes().size(), PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot map the heap");
  }
  // A heap of a few huge pages would be committed whole by its first objects.
  if (size >= kHugePage * 4) prefer_huge_pages(bytes());
  parts.taken.emplace(first_fit, first_fit + size_);
}

Reservation::~Reservation() {
  set_state(begin_, size_, 0);
  set_addressable(bytes().data(), bytes().size(), true);
  // Mapping afresh drops the pages, the advice and the right to touch them, all at once.
  static_cast<void>(mmap(bytes().data(), bytes().size(), PROT_NONE,
                         MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const std::scoped_lock guard{carving().mutex};
  carving().taken.erase(begin_);
}

}  // namespace heapling::core
