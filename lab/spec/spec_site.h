// spec_site.h: one site of a spec, as one thread runs it: what it makes, and how long it keeps it.
//
// All that a site allocates, its table included, goes by the site's name and is added to its
// counts. So they are the truth that a profile is checked against, and cost an addition for each
// structure.
//
// Structures that are to die together are chained, each built on top of the one before. Keeping one
// is then a single store, and letting them all go is another.
#pragma once

#include <cstdint>
#include <vector>

#include "heapling/heapling.h"
#include "heapling/lab/spec.h"

namespace heapling {

// A linear congruential generator with Knuth's constants. Only its upper bits are used.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_{seed} {}

  std::uint64_t roll() { return state_ = (state_ * 6364136223846793005U) + 1442695040888963407U; }
  std::uint32_t below(std::uint64_t bound) {
    return static_cast<std::uint32_t>((roll() >> 32U) * bound >> 32U);
  }

 private:
  std::uint64_t state_;
};

struct SiteCounts {
  Bytes set_up{};
  Bytes allocated{};   // by requests
  Bytes unfinished{};  // by a set-up or a request that threw
  std::uint64_t structures = 0;
  Bytes live{};  // at the end

  SiteCounts& operator+=(const SiteCounts& more);
};

// What all threads that run a site have in common.
struct SitePlan {
  struct Cell;
  struct Fork;

  // `scale` multiplies the live set.
  SitePlan(const SiteSpec& described, double scale);

  const SiteSpec& spec;
  std::vector<Bytes> sizes;
  std::vector<Bytes> lifetimes;
  double mean_structure;    // in bytes
  unsigned tick_shift = 0;  // a slot of a timed site's table stands for 2^this bytes
  std::size_t slots = 0;
  bool is_simple;  // it makes single small objects, all of one size
  Type<Cell> cell;
  Type<Cell> only_cell;  // of that size
  Type<Fork> fork;
  Type<ByteArray> block;
  Type<RefArray<Any>> table;
};

class Site {
 public:
  // A thread's clock is the bytes that its requests have allocated.
  struct Thread {
    Dice dice;
    Bytes clock{};
  };

  // Makes and fills its own table, unless it is given one to share.
  Site(Mutator& m, const SitePlan& plan, Thread& thread, Ref<RefArray<Any>> shared = {});

  // One structure, and more until the clock has reached `until`.
  void allocate(Bytes until) { (this->*loop_)(until); }
  // Lets go of what has lived its time.
  void expire() { expire(thread_.clock); }
  // Counts what is live, and returns its checksum.
  std::uint64_t walk();

  Ref<RefArray<Any>> table() const { return table_; }
  const SiteCounts& counts() const { return counts_; }

 private:
  using Loop = void (Site::*)(Bytes);
  struct MakeOne;
  struct MakeAny;

  template <class Make>
  static Loop loop_for(SiteSpec::Fate fate);
  template <SiteSpec::Fate kFate, class Make>
  void repeat(Bytes until);
  Ref<Any> build(Thread& thread, Ref<Any> below);
  Ref<Any> tree(std::uint32_t objects, std::size_t extra, Ref<Any> below);
  Ref<Any> large(Bytes size, Ref<Any> below);
  void expire(Bytes clock);
  void swap_entries(std::size_t one, std::size_t other);

  Mutator& m_;
  const SitePlan& plan_;
  Thread& thread_;
  Root<RefArray<Any>> table_;
  Loop loop_;
  std::uint64_t cursor_ = 0;  // the last tick that has expired, or the live set's oldest entry
  SiteCounts counts_;
};

}  // namespace heapling
