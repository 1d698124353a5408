// checks.h: what the checked build catches. In other builds all of this compiles to nothing.
//
// Invariant "fresh references": a Ref is used only between the safepoint before it was obtained and
// the one after. Each Ref carries a stamp that says which stretch that was, and each call that
// could collect begins a new one. So a stale Ref fails on every run, not only on the rare one in
// which its object moves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heapling::core {

#ifdef HEAPLING_CHECKED

constexpr bool kChecked = true;

class Stamp {
 public:
  static Stamp now();
  void check() const;

 private:
  std::uint64_t stretch_ = 0;
};

#else

constexpr bool kChecked = false;

struct Stamp {
  static Stamp now() { return {}; }
  void check() const {}
};

#endif

// Each throws UsageError.
void check_declared(const void* field);
void check_access(const void* field);
[[noreturn]] void fail_index(std::size_t index, std::size_t size);
[[noreturn]] void fail_check(const char* complaint);

}  // namespace heapling::core
