// stop_the_world.h: all that you need to write a collector. docs/collectors.md teaches how.
//
// Derive from StopTheWorld, and write allocate() and collect(). The rest is done for you: threads
// are stopped, TLABs are retired, and an allocation that fails is tried again after a collection.
// Only one thread is ever inside your code.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "heapling/gc/collectors.h"
#include "heapling/heap/type.h"

namespace heapling {

// An object, or any other place in the heap. By default it is null.
struct Object : core::Object {
  Bytes size() const { return core::bytes_in(words()); }  // with its header
  Object next() const { return *this + size(); }
  // Overwrites the header with the address of the copy. Until then, forwardee() is null.
  void forward_to(Object copy) const;
  Object forwardee() const { return {core::Object::forwardee(header())}; }

  Object operator+(Bytes n) const { return {{offset + core::Offset(core::words_in(n))}}; }
  Bytes operator-(Object lower) const { return core::bytes_in(offset - lower.offset); }
  auto operator<=>(Object other) const { return offset <=> other.offset; }
};

// A root, a field or an element: a place that holds a reference.
struct Slot {
  Object get() const { return {raw.target()}; }
  void set(Object object) const { raw.set(object); }
  // Where in the heap it is. Not for a root.
  Object place() const { return {{core::offset_of(raw.address)}}; }

  core::AnySlot raw;
};

// Memory from `begin` up to `end`. It is false if it is empty.
struct Range {
  Bytes size() const { return end - begin; }
  explicit operator bool() const { return begin != end; }

  Object begin{};
  Object end{};
};

// A part of the heap. From first() up to top() it holds objects and gaps, with nothing between
// them. A gap looks like an object with no slots. Above top() the space is free.
class Space {
 public:
  // Raises the top by up to `wanted` bytes. Gives an empty range if there is no room for `least`.
  Range take(Bytes least, Bytes wanted);
  void set_top(Object top);
  void clear() { set_top(first()); }

  Object first() const;
  Object top() const;
  Object end() const;
  Bytes room() const { return end() - top(); }
  bool contains(Object object) const { return first() <= object && object < end(); }

  // Makes a gap of dead memory. Call reuse() on a gap before you allocate in it, and
  // forget_gaps() before a sweep that will free the same memory again.
  void free(Range range);
  void reuse(Range gap);
  void forget_gaps();

  // In multiples of 32 KiB. A space whose first() changes becomes empty.
  void set_bounds(Range bounds);

 private:
  friend class StopTheWorld;
  Space(core::StoppedHeap& heap, core::SpaceRecord& record) : heap_(&heap), record_(&record) {}

  core::StoppedHeap* heap_;
  core::SpaceRecord* record_;
};

class StopTheWorld {
 public:
  explicit StopTheWorld(core::StoppedHeap& heap);
  virtual ~StopTheWorld() = default;

  // What you write.

  // Memory for a TLAB or for one object: at least `least` bytes, and `wanted` if that is easy.
  // An empty range means that there is no room.
  virtual Range allocate(Bytes least, Bytes wanted) = 0;
  // A full collection.
  virtual void collect() = 0;
  // Optional: a cheaper collection, which is tried first when memory runs out. partial_kind() says
  // whether one is worth doing now, and whether it covers only young objects or all (kMajor).
  virtual std::optional<CycleKind> partial_kind() const { return {}; }
  virtual void collect_partly() {}
  virtual bool ever_collects() const { return true; }

  // What you can use.

  // Takes the next `size` bytes of the heap, rounded down to a multiple of 32 KiB.
  Space add_space(std::string name, Bytes size, SpaceKind kind = SpaceKind::kPlain);
  Bytes heap_size() const { return settings().max_size; }
  const Settings& settings() const;

  // These two skip slots that hold null, or a number.
  void for_each_root(const std::function<void(Slot)>& visit);
  void for_each_slot(Object object, auto visit) {
    if (observed_) report_visit(object);
    core::for_each_slot(object, [&](auto slot) {
      if (slot.target()) visit(Slot{slot});
    });
  }
  // Each slot that has been written since the last collection, if its SpaceKind logs that. It comes
  // once, with what it held before the first write that was logged. Either may be null. What a
  // constructor writes is never logged, and every collection empties the log.
  void for_each_logged_slot(const std::function<void(Slot, Object)>& visit);
  // Asks where the target of each weak handle is now. Answer null for one that has died.
  void update_weak(const std::function<Object(Object)>& survivor);

  // Returns false if it was marked already. A mark stays until clear_marks().
  bool mark(Object object);
  bool is_marked(Object object) const;
  // The first marked object at or above `from`, or else `end`.
  Object next_marked(Object from, Object end) const;
  void clear_marks();

  // Copies an object to the top of a space, and leaves the original as it is.
  Object copy(Object object, Space& to);
  // Moves an object to a lower place, which may overlap it.
  void slide(Object object, Object place);

 private:
  void report_visit(Object object);

  core::StoppedHeap& heap_;
  bool observed_;
};

}  // namespace heapling
