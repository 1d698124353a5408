// history.h: the last reads, writes and collector steps, kept so that a loss can be explained.
//
// It exists only under a schedule, where nothing runs at the same time, so its order is the true
// one. It costs other heaps nothing: their memory is not `kWatched`.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "heapling/heap/object.h"
#include "heapling/support/events/events.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class History {
 public:
  enum class Kind : std::uint8_t {
    kRead,
    kWrite,
    kMarked,
    kCopied,
    kSlid,
    kSelfForwarded,
    kFreed,
    kPhase
  };

  struct Entry {
    bool moved() const { return kind == Kind::kCopied || kind == Kind::kSlid; }

    Kind kind = Kind::kRead;
    Object object{};  // read, stored, marked or moved; or the start of what was freed
    Object other{};   // overwritten, or moved to
    Words words = 0;  // moved or freed
    const void* slot = nullptr;
    Phase phase = Phase::kMark;
    CycleKind cycle_kind = CycleKind::kYoung;
    std::uint64_t cycle = 0;
    std::uint32_t thread = 0;  // 0 for one of the collector's
    Seconds time{};
  };

  explicit History(Scheduler& scheduler);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  // Fills in its thread and time.
  void add(Entry entry);

  const std::deque<Entry>& entries() const { return entries_; }
  const std::string& name_of(std::uint32_t thread) const { return names_.at(thread); }

  // If set, it hears each entry as it happens. It may look at the heap, but must take no lock.
  std::function<void(const Entry&)> listener;

 private:
  Scheduler& scheduler_;
  std::deque<Entry> entries_;
  std::map<std::uint32_t, std::string> names_{{0, "the collector"}};
};

}  // namespace heapling::core
