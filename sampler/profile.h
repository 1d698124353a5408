// profile.h: who allocated how much, and how much of it is still live.
//
// Each sample is weighted by its own size before it joins a sum. Correcting a site's sum by its
// mean size afterwards is wrong wherever sizes are mixed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "heapling/sampler/poisson.h"
#include "heapling/sampler/stack.h"

namespace heapling {

struct AllocationRecord {
  Seconds time{};
  std::uint32_t thread = 0;
  std::string_view type{};  // a type's name lasts as long as the process
  Bytes size{};
  CallStack stack{};
};

struct HeapSample : AllocationRecord {
  Weight weight{};
  Bytes interval{};  // in force when it was drawn
};

// A sum of weights (Horvitz and Thompson, 1952), with its 95% interval.
struct Estimate {
  double value = 0;
  double variance = 0;
  double unseen = 0;  // what could be there without having left a sample

  Estimate& operator+=(const Estimate& more);
  double low() const;
  double high() const;
};

struct Amount {
  std::uint64_t samples = 0;
  Estimate bytes{};
  Estimate objects{};

  static Amount of(const HeapSample& sample);
  Amount& operator+=(const Amount& more);
};

struct Tally {
  Amount allocated{};
  Amount live{};  // not yet found dead by the collector
  Bytes exact_bytes{};
  std::uint64_t exact_objects = 0;

  Tally& operator+=(const Tally& more);
};

struct ProfileRow : Tally {
  std::string type{};
  std::vector<StackFrame> frames{};  // innermost first
};

struct Profile {
  std::optional<Bytes> interval{};
  bool exact = false;  // every allocation was counted as well
  Seconds duration{};
  std::vector<ProfileRow> rows{};  // by type, stack and power of two of size

  Tally total() const;
  // Largest first. A site is a type and the one line that allocated it.
  std::vector<ProfileRow> by_type() const;
  std::vector<ProfileRow> by_site() const;
};

// The tallies as they are gathered, without names. Not thread-safe.
class SiteTable {
 public:
  // A recursive program has exponentially many stacks. Past this many rows a new stack keeps only
  // its innermost frames, so memory is bounded by the program's text and not by how long it runs.
  static constexpr std::size_t kMaxWholeStacks = 10'000;
  static constexpr std::size_t kSiteDepth = 4;  // up to three are the allocator's own

  // The tally stays where it is for as long as the table lasts.
  Tally& tally_for(const AllocationRecord& allocation);
  Tally& add(const HeapSample& sample);
  void count_exactly(const AllocationRecord& allocation);
  // Adds another table's tallies to these, and empties it.
  void absorb(SiteTable& other);
  void forget_live();

  std::size_t size() const { return tallies_.size(); }
  std::vector<ProfileRow> rows() const;

 private:
  struct Hash {
    std::size_t operator()(const AllocationRecord& key) const;
  };
  struct SameRow {
    bool operator()(const AllocationRecord& a, const AllocationRecord& b) const;
  };

  std::unordered_map<AllocationRecord, Tally, Hash, SameRow> tallies_;
};

}  // namespace heapling
