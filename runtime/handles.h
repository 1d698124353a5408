// handles.h: references that outlive a scope and may be shared between threads.
//
// Invariant "handles are slots": each is an entry in a table that workers scan while mutators run,
// so reading one runs the load barrier, and overwriting or releasing a Global logs its old target.
// A Weak logs nothing: releasing one must not keep its target alive.
//
// Any thread may copy or destroy a handle, attached or not; for a thread that is running in
// another heap, that is a safepoint. All must go before their heap does.
#pragma once

#include <cstdint>
#include <utility>

#include "heapling/runtime/mutator.h"

namespace heapling {
namespace core {

enum class Strength : std::uint8_t { kGlobal, kWeak };

class Handle {
 public:
  explicit Handle(Strength strength) : strength_(strength) {}
  Handle(const Handle& other);
  Handle(Handle&& other) noexcept
      : heap_(other.heap_),
        slot_(std::exchange(other.slot_, nullptr)),
        strength_(other.strength_) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(heap_, other.heap_);
    std::swap(slot_, other.slot_);
    return *this;
  }
  ~Handle();

  Object get(Mutator& m) const;
  void set(Mutator& m, Object object);
  const std::uint32_t* slot() const { return slot_; }

 private:
  void check_heap(Mutator& m) const;

  Heap* heap_ = nullptr;
  std::uint32_t* slot_ = nullptr;
  Strength strength_;
};

template <class T, Strength kStrength>
class TypedHandle {
 public:
  TypedHandle() = default;
  TypedHandle(Mutator& m, Ref<T> initial) { set(m, initial); }

  Ref<T> get(Mutator& m) const { return Ref<T>{handle_.get(m)}; }
  // Threads may race on get() and set(), once the handle has been set or constructed with a value.
  void set(Mutator& m, Ref<T> ref) { handle_.set(m, ref.object()); }
  // Where the reference is kept; null until the handle is first set.
  const void* slot() const { return handle_.slot(); }

 private:
  Handle handle_{kStrength};
};

}  // namespace core

// Keeps its target alive.
template <class T>
class Global : public core::TypedHandle<T, core::Strength::kGlobal> {
  using core::TypedHandle<T, core::Strength::kGlobal>::TypedHandle;
};

// Gives null once a cycle has found its target unreachable.
template <class T>
class Weak : public core::TypedHandle<T, core::Strength::kWeak> {
  using core::TypedHandle<T, core::Strength::kWeak>::TypedHandle;
};

template <Holder H>
Global(Mutator&, const H&) -> Global<typename H::Target>;
template <Holder H>
Weak(Mutator&, const H&) -> Weak<typename H::Target>;

}  // namespace heapling
