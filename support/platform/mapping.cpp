#include "heapling/support/platform/mapping.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>

#include "heapling/support/platform/limits.h"

namespace heapling::core {

Mapping::Mapping(std::size_t bytes) {
  void* begin = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (begin == MAP_FAILED) {
    const std::error_code cause{errno, std::generic_category()};
    throw std::system_error(
        cause, "cannot map " + std::to_string(bytes) + " bytes (" + advice_on_memory() + ")");
  }
  bytes_ = {static_cast<std::byte*>(begin), bytes};
}

Mapping::~Mapping() { munmap(bytes_.data(), bytes_.size()); }

// Advice only: a kernel without huge pages refuses it, and small ones serve.
void prefer_huge_pages(std::span<std::byte> pages) {
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

void avoid_huge_pages(std::span<std::byte> pages) {
  madvise(pages.data(), pages.size(), MADV_NOHUGEPAGE);
}

void touch(std::span<std::byte> pages) {
  constexpr std::size_t kSmallestPage = 4096;
  for (std::size_t at = 0; at < pages.size(); at += kSmallestPage) pages[at] = std::byte{0};
}

// Advice too: a kernel before Linux 5.14 refuses it, and each page comes at its first touch.
void populate(std::span<std::byte> pages) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(pages.data()) % kLargestPage;
  madvise(pages.data() - before, before + pages.size(), MADV_POPULATE_WRITE);
}

void discard(std::span<std::byte> pages) { madvise(pages.data(), pages.size(), MADV_DONTNEED); }

}  // namespace heapling::core
