#include "heapling/support/platform/committed_memory.h"

#include <algorithm>

#include "heapling/support/platform/mapping.h"

namespace heapling::core {

CommittedMemory::CommittedMemory(std::span<std::byte> memory, Bytes part, bool pretouch,
                                 Scheduler& scheduler)
    : memory_(memory),
      part_(part.count),
      huge_pages_(suits_huge_pages(memory.size())),
      committed_(memory.size() / part_),
      scheduler_(scheduler) {
  if (!pretouch) return;
  touch(memory);
  commit(memory);
}

void CommittedMemory::commit(std::span<std::byte> parts) {
  for (std::size_t at = 0; at < parts.size(); at += part_) {
    if (holds(&parts[at])) continue;
    std::byte* huge_page = page_of(&parts[at], kHugePage).data();
    if (huge_page == last_discarded_) await_discard();
    committed_[index_of(&parts[at])].store(true, std::memory_order_relaxed);
    count_.fetch_add(1, std::memory_order_relaxed);
    if (split_.contains(huge_page)) may_rejoin_.store(true, std::memory_order_relaxed);
  }
}

void CommittedMemory::rejoin(std::unique_lock<Lock>& guard) {
  may_rejoin_.store(false, std::memory_order_relaxed);
  std::vector<std::span<std::byte>> whole;
  std::erase_if(split_, [&](const std::byte* start) {
    const std::span huge_page = page_of(start, kHugePage);
    if (!holds_all(huge_page)) return false;
    whole.push_back(huge_page);
    return true;
  });
  guard.unlock();
  for (const std::span huge_page : whole) prefer_huge_pages(huge_page);
}

// Parts that were never committed go too, since the kernel may have filled them in.
Bytes CommittedMemory::discard_around(const std::byte* place,
                                      const std::function<bool(std::byte*)>& is_free,
                                      std::unique_lock<Lock>& guard) {
  const std::span huge_page = page_of(place, kHugePage);
  const std::size_t before = committed_in(huge_page);
  std::vector<std::span<std::byte>> runs;
  for (std::size_t at = 0; at < huge_page.size();) {
    // The kernel takes back only whole pages, and on some machines one page holds two parts.
    const std::span page = page_of(&huge_page[at], kLargestPage);
    at += page.size();
    if (!is_free(&page.front()) || !is_free(&page.back())) continue;
    for (std::size_t i = 0; i < page.size(); i += part_) {
      committed_[index_of(&page[i])].store(false, std::memory_order_relaxed);
    }
    if (runs.empty() || &runs.back().back() + 1 != page.data()) runs.push_back(page.first(0));
    runs.back() = {runs.back().data(), runs.back().size() + page.size()};
  }
  const std::size_t after = committed_in(huge_page);
  if (after == before) return {};
  count_.fetch_sub(before - after, std::memory_order_relaxed);
  const bool split = huge_pages_ && after != 0 && split_.insert(huge_page.data()).second;
  const bool joined = after == 0 && split_.erase(huge_page.data()) != 0;

  const std::scoped_lock busy{discarding_};
  last_discarded_ = huge_page.data();
  guard.unlock();
  scheduler_.step(cost::kSystemCall);
  if (split) avoid_huge_pages(huge_page);
  for (const std::span run : runs) discard(run);
  if (joined) prefer_huge_pages(huge_page);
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

}  // namespace heapling::core
