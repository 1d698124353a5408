#include "heapling/support/platform/committed_memory.h"

#include <algorithm>

#include "heapling/support/platform/mapping.h"

namespace heapling::core {

CommittedMemory::CommittedMemory(std::span<std::byte> memory, Bytes part, bool pretouch)
    : memory_(memory),
      part_(part.count),
      huge_pages_(suits_huge_pages(memory.size())),
      committed_(memory.size() / part_),
      split_(committed_.size()) {
  if (!pretouch) return;
  touch(memory);
  commit(memory);
}

void CommittedMemory::commit(std::span<std::byte> parts) {
  for (std::size_t at = 0; at < parts.size(); at += part_) {
    if (holds(&parts[at])) continue;
    committed_[index_of(&parts[at])] = true;
    count_.fetch_add(1, std::memory_order_relaxed);
    const std::span huge_page = page_of(&parts[at], kHugePage);
    if (committed_in(huge_page) * part_ == huge_page.size()) set_split(huge_page, false);
  }
}

// Parts that were never committed go too, since the kernel may have filled them in.
Bytes CommittedMemory::discard_around(const std::byte* place,
                                      const std::function<bool(std::byte*)>& is_free) {
  const std::span huge_page = page_of(place, kHugePage);
  const std::size_t before = committed_in(huge_page);
  std::vector<std::span<std::byte>> runs;
  for (std::size_t at = 0; at < huge_page.size();) {
    // The kernel takes back only whole pages, and on some machines one page holds two parts.
    const std::span page = page_of(&huge_page[at], kLargestPage);
    at += page.size();
    if (!is_free(&page.front()) || !is_free(&page.back())) continue;
    for (std::size_t i = 0; i < page.size(); i += part_) committed_[index_of(&page[i])] = false;
    if (runs.empty() || &runs.back().back() + 1 != page.data()) runs.push_back(page.first(0));
    runs.back() = {runs.back().data(), runs.back().size() + page.size()};
  }
  const std::size_t after = committed_in(huge_page);
  if (after == before) return {};
  set_split(huge_page, after != 0);
  for (const std::span run : runs) discard(run);
  count_.fetch_sub(before - after, std::memory_order_relaxed);
  return Bytes{part_} * (before - after);
}

// Or the part, if that is larger.
std::span<std::byte> CommittedMemory::page_of(const std::byte* place, std::size_t page_size) const {
  const std::size_t size = std::max(page_size, part_);
  const std::size_t first = (place - memory_.data()) / size * size;
  return memory_.subspan(first, std::min(size, memory_.size() - first));
}

std::size_t CommittedMemory::committed_in(std::span<std::byte> parts) const {
  std::size_t count = 0;
  for (std::size_t at = 0; at < parts.size(); at += part_) count += holds(&parts[at]) ? 1 : 0;
  return count;
}

void CommittedMemory::set_split(std::span<std::byte> huge_page, bool split) {
  if (!huge_pages_ || split_[index_of(huge_page.data())] == split) return;
  split_[index_of(huge_page.data())] = split;
  split ? avoid_huge_pages(huge_page) : prefer_huge_pages(huge_page);
}

}  // namespace heapling::core
