// value_stack.h: many local roots side by side, for an interpreter's registers or operands.
//
// The collector sees and updates exactly the slots below the top. The others go stale, so write a
// slot again before raising the top over it. As with a Root, reading and writing need no barrier,
// and a pause takes longer the more slots are in use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <vector>

#include "heapling/runtime/root.h"

namespace heapling {

// Belongs to the thread or fiber that made it.
class ValueStack {
 public:
  class Slot {
   public:
    Slot& operator=(Value value) {
      bits_ = value.bits();
      return *this;
    }
    Value get() const { return Value{bits_}; }
    operator Value() const { return get(); }

   private:
    std::uint64_t bits_ = 0;
  };

  ValueStack(Mutator& m, std::size_t capacity);
  ValueStack(const ValueStack&) = delete;
  ValueStack& operator=(const ValueStack&) = delete;
  ~ValueStack();

  Slot* begin() { return slots_.data(); }
  Slot* limit() { return slots_.data() + slots_.size(); }
  // It need only be right at safepoints.
  void set_top(Slot* top) { range_.end = reinterpret_cast<std::uint64_t*>(top); }
  // Moves the slots, and the top with them. Not a safepoint.
  void grow(std::size_t capacity);

 private:
  std::vector<Slot> slots_;
  core::RootStack& owner_;
  core::RootRange range_;
  std::list<const core::RootRange*>::iterator place_;
};

}  // namespace heapling
