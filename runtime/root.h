// root.h: a local handle, which keeps a reference good across safepoints.
//
// A thread's or fiber's live Roots are exactly the list that starts at its mutator. A pause updates
// them in place, so reading one needs no barrier.
#pragma once

#include "heapling/runtime/ref.h"
#include "heapling/threads/mutator_state.h"

namespace heapling {

class Mutator;

namespace core {

inline MutatorState& state_of(Mutator& mutator);
void unlink_out_of_order(MutatorState& thread, const RootLink& link) noexcept;

// The locator knows its layout.
class LocalHandle {
 public:
  LocalHandle(const LocalHandle&) = delete;
  LocalHandle& operator=(const LocalHandle&) = delete;

 protected:
  // The list does point into the stack, but never for longer than the frame lives.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif
  LocalHandle(MutatorState& thread, Object object) : thread_(thread) {
    link_.object = object;
    link_.list = 0;
    link_.next = thread.roots;
    thread.roots = &link_;
  }
#pragma GCC diagnostic pop

  ~LocalHandle() {
    if (thread_.roots == &link_) [[likely]] {
      thread_.roots = link_.next;
    } else {
      unlink_out_of_order(thread_, link_);
    }
  }

  MutatorState& thread_;
  RootLink link_;
};

}  // namespace core

template <class T>
class Root : public core::Pointer<Root<T>, T>, core::LocalHandle {
 public:
  explicit Root(Mutator& m, Ref<T> initial = {})
      : LocalHandle(core::state_of(m), initial.object()) {}

  Root& operator=(Ref<T> ref) {
    link_.object = ref.object();
    return *this;
  }
  Root& operator=(const Root& other) { return *this = other.get(); }
  Ref<T> get() const { return *this; }

  // For the runtime.
  core::Object object() const { return link_.object; }
};

template <>
class Root<Value> : core::LocalHandle {
 public:
  explicit Root(Mutator& m, Value initial = {})
      : LocalHandle(core::state_of(m), initial.reference().object()), bits_(initial.bits()) {}

  Root& operator=(Value value) {
    bits_ = value.bits();
    link_.object = core::TaggedSlot::decode(bits_);
    return *this;
  }
  Value get() const { return Value{link_.object ? core::TaggedSlot::encode(link_.object) : bits_}; }
  operator Value() const { return get(); }

 private:
  std::uint64_t bits_;
};

template <Holder H>
Root(Mutator&, const H&) -> Root<typename H::Target>;
Root(Mutator&, Value) -> Root<Value>;

}  // namespace heapling
