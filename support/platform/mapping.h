// mapping.h: a range of virtual memory, owned.
//
// A page costs memory only from its first touch until it is discarded, and reads as zeros at that
// first touch.
#pragma once

#include <cstddef>
#include <span>

namespace heapling::core {

// Pages are 4, 16 or 64 KiB. Allowing for the largest makes a heap behave alike on every machine.
constexpr std::size_t kLargestPage = std::size_t{64} << 10U;

constexpr std::size_t kHugePage = std::size_t{2} << 20U;

// A range of a few huge pages would be committed whole by its first objects.
constexpr bool suits_huge_pages(std::size_t bytes) { return bytes >= 4 * kHugePage; }

class Mapping {
 public:
  // Throws std::system_error if the kernel refuses.
  explicit Mapping(std::size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.data());
  }

 private:
  std::span<std::byte> bytes_;
};

void prefer_huge_pages(std::span<std::byte> pages);
void avoid_huge_pages(std::span<std::byte> pages);
void touch(std::span<std::byte> pages);
// The same, but it writes nothing. So other threads may be using the pages.
void populate(std::span<std::byte> pages);
// The range must begin at a page's start. The kernel discards the whole of its last page.
void discard(std::span<std::byte> pages);

}  // namespace heapling::core
