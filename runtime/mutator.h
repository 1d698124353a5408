// mutator.h: a thread's way into a heap: allocation, polls and bulk operations.
//
// Objects move, as far as this thread can tell, only inside a member function of Mutator, a
// Blocking scope, or a wait for a thread or fiber.
//
// No safepoint comes between getting memory and the end of the constructor. So memory need not be
// cleared, and a constructor must not allocate.
#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "heapling/runtime/array.h"
#include "heapling/runtime/root.h"
#include "heapling/sampler/profile.h"
#include "heapling/support/errors.h"
#include "heapling/support/events/phase.h"
#include "heapling/threads/allocation.h"

namespace heapling {

class Fiber;
class Heap;
class StackSource;

namespace core {

class Carrier;
class Mutators;

// A thread's own part of sampling.h.
struct ThreadSampling {
  PoissonSampler sampler{0, 0};
  Bytes reported;  // how much of its position the recordings' candidates have stood for
  SiteTable exact;
  AllocationRecord scratch;  // so that counting an allocation makes none natively
  std::map<const RootStack*, const StackSource*> sources;  // by fiber
  bool in_listener = false;
};

// What the runtime adds to the collector's view of a thread.
struct MutatorCore : MutatorState {
  using MutatorState::MutatorState;

  // Called wherever a collection could happen.
  void begin_stretch() {
    if constexpr (kChecked) begin_checked_stretch();
  }
  void begin_checked_stretch();
  // After each slow path: hands `end` back to the fast path, as far as others allow.
  void restore_end();

  ThreadSampling sampling;
  bool reports_all = false;                    // every allocation takes the slow path
  void (*before_slow_allocation)() = nullptr;  // may throw, as the allocation itself may
  // For the checked build.
  std::uint64_t stretch = 0;
  Object under_construction;
  bool in_blocking_scope = false;
};

// An allocation that took the slow path, and has yet to be reported.
struct SlowAllocation : Allocation {
  std::optional<Weight> sample{};
  Bytes interval{};  // that the sample was drawn under
};

// make() takes its arguments by value, so that none points into an object that moves.
template <class T>
auto by_value(T&& argument) {
  using Plain = std::remove_cvref_t<T>;
  static_assert(!std::is_same_v<Plain, Mutator>, "a constructor must not allocate");
  if constexpr (Holder<Plain>) {
    return Ref{argument};
  } else if constexpr (std::is_same_v<Plain, Field<Value>> || std::is_same_v<Plain, Root<Value>>) {
    return argument.get();
  } else {
    return std::forward<T>(argument);
  }
}

// Holds an argument across a safepoint: in a Root if it is a reference.
template <class T>
struct Held {
  Held(Mutator& /*m*/, T& argument) : value(argument) {}
  T get() const { return std::move(value); }
  T& value;
};
template <class T>
struct Held<Ref<T>> : Root<T> {
  using Root<T>::Root;
};
template <>
struct Held<Value> : Root<Value> {
  using Root::Root;
};

}  // namespace core

class Mutator {
 public:
  Mutator(const Mutator&) = delete;
  Mutator& operator=(const Mutator&) = delete;
  ~Mutator();

  // That of the calling thread, or null.
  static Mutator* current();
  Heap& heap() const { return state_.heap; }
  const std::string& name() const { return state_.totals.name; }

  // These throw OutOfMemory. References among the arguments survive the allocation.
  template <class T, class... Arguments>
  [[gnu::always_inline]] Ref<T> make(Arguments&&... arguments) {
    return construct<T>(cached<T>(), core::by_value(std::forward<Arguments>(arguments))...);
  }
  template <class T, class... Arguments>
  [[gnu::always_inline]] Ref<T> make_as(Type<T> type, Arguments&&... arguments) {
    return construct<T>(Layout::of(type.header()),
                        core::by_value(std::forward<Arguments>(arguments))...);
  }
  // Of nulls, or zeros. T is a Field, or plain data.
  template <class T>
  [[gnu::always_inline]] Ref<Array<T>> make_array(std::size_t length) {
    return array<T>(cached<Array<T>>(), length, true);
  }
  template <class T>
  [[gnu::always_inline]] Ref<Array<T>> make_array_as(Type<Array<T>> type, std::size_t length) {
    return array<T>(Layout::of(type.header()), length, true);
  }
  template <class T>
  [[gnu::always_inline]] Ref<Array<T>> make_uninitialized_array(std::size_t length) {
    static_assert(core::kElementShape<T> == core::Shape::kPlain, "references start as null");
    return array<T>(cached<Array<T>>(), length, false);
  }

  // These run the barriers, poll between chunks, and throw std::out_of_range before they begin.
  // The two ranges of a copy may overlap.
  template <Holder From, HolderOf<typename From::Target> To>
  void copy(const From& from, std::size_t first, const To& to, std::size_t to_first,
            std::size_t count) {
    using T = From::Target::value_type;
    copy_elements({from.object(), first, count, sizeof(T)},
                  {to.object(), to_first, count, sizeof(T)});
  }
  template <Holder H, class Element>
  void fill(const H& array, std::size_t first, std::size_t count, const Element& element);

  // A safepoint, for a long loop that does not allocate.
  [[gnu::always_inline]] void poll() {
    state_.begin_stretch();
    // Relaxed: a request that this load misses is seen by the next.
    if (state_.attention.load(std::memory_order_relaxed) != 0) [[unlikely]]
      poll_slowly();
  }
  // Returns when a cycle that began after this call has ended.
  void collect(CycleKind kind = CycleKind::kMajor);

  // Starts a fiber on this thread. It first runs when this one yields, sleeps or waits.
  [[nodiscard]] Fiber spawn(std::function<void(Mutator&)> body, Bytes stack_size = 256_KiB);
  // Each is a safepoint that lets this thread's other fibers run. Times are Heap::now()'s.
  void yield();
  void sleep(Seconds span);
  void spin_until(Seconds time);

  // For the runtime.
  core::MutatorCore& state() { return state_; }
  core::Carrier& carrier();

 private:
  friend class Attachment;

  struct State : core::MutatorCore {
    State(Mutator& mutator, Heap& owner);
    Mutator& self;
    Heap& heap;
  };
  struct Layout {
    static Layout of(core::Header header) { return {header.words(), header}; }

    core::Words words;
    core::Header header;
  };
  struct Elements {
    void check() const;

    core::Object array;
    std::size_t first;
    std::size_t count;
    std::size_t size;  // of each
  };

  explicit Mutator(Heap& heap);

  template <class T>
  static Layout cached() {
    // Pairing "layout": acquires the header and descriptor released by header_of().
    return {core::fast_path<T>.words.load(std::memory_order_acquire),
            {core::fast_path<T>.header.load(std::memory_order_acquire)}};
  }
  template <class T>
  static core::Header registered(core::Header header) {
    return header.type() != core::Header::kFiller ? header : core::header_of<T>();
  }

  template <class T, class... Arguments>
  [[gnu::always_inline]] Ref<T> construct(Layout layout, Arguments... arguments) {
    static_assert(std::is_trivially_destructible_v<T>, "the collector runs no destructors");
    static_assert(alignof(T) <= core::kWordSize, "objects are aligned to 8 bytes");
    static_assert(
        std::is_copy_constructible_v<T> || requires { T::fields; },
        "list this type's Fields in `static constexpr auto fields = heapling::fields()`");
    core::Object object;
    if (core::kChecked || sizeof(T) > core::kLargestFast ||
        (core::kLinksToItself<T> && layout.header.type() == state_.type_apart) ||
        !state_.tlab.try_allocate(layout.words, object)) [[unlikely]] {
      return construct_slowly<T>(layout.header, std::move(arguments)...);
    }
    core::Tlab::prefetch_after(object, 1 + (sizeof(T) / core::kWordSize));
    emplace<T>(object, layout.header, std::move(arguments)...);
    return Ref<T>{object};
  }

  template <class T, class... Arguments>
  [[gnu::noinline]] Ref<T> construct_slowly(core::Header header, Arguments... arguments) {
    header = registered<T>(header);
    return [&](const core::Held<Arguments>&... held) {
      const core::SlowAllocation allocation = allocate_slowly(header);
      emplace<T>(allocation.object, header, held.get()...);
      return Ref<T>{report(allocation)};
    }(core::Held<Arguments>{*this, arguments}...);
  }

  template <class T, class... Arguments>
  [[gnu::always_inline]] void emplace(core::Object object, core::Header header,
                                      Arguments&&... arguments) {
    object.initialize(header);
    if constexpr (core::kChecked) state_.under_construction = object;
    try {
      // An aggregate's last members may be left out.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
      new (object.payload()) T(std::forward<Arguments>(arguments)...);
#pragma GCC diagnostic pop
    } catch (...) {
      core::fill(object.offset, object.offset + header.words());
      state_.under_construction = {};
      throw;
    }
    if constexpr (core::kChecked) state_.under_construction = {};
  }

  template <class T>
  [[gnu::always_inline]] Ref<Array<T>> array(Layout type, std::size_t length, bool clear) {
    static_assert(core::kElementShape<T> != core::Shape::kPlain ||
                      (std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>),
                  "an array's elements are Fields, or plain data with no Field inside");
    static_assert(alignof(T) <= core::kWordSize, "objects are aligned to 8 bytes");
    const core::Header header{type.header.bits | (length * sizeof(T)) << 32U};
    const core::Words elements = ((length * sizeof(T)) + core::kWordSize - 1) / core::kWordSize;
    core::Object object;
    if (core::kChecked || length > core::kLargestFast / sizeof(T) ||
        !state_.tlab.try_allocate(type.words + elements, object)) [[unlikely]] {
      return Ref<Array<T>>{
          array_slowly(registered<Array<T>>(type.header), length, sizeof(T), clear)};
    }
    core::Tlab::prefetch_after(object, 1 + elements);
    object.initialize(header);
    if (clear) std::memset(object.payload(), 0, length * sizeof(T));
    return Ref<Array<T>>{object};
  }

  core::SlowAllocation allocate_slowly(core::Header header);
  core::Object report(const core::SlowAllocation& allocation);
  core::Object array_slowly(core::Header type, std::size_t length, std::size_t element_size,
                            bool clear);
  void poll_slowly();
  void copy_elements(const Elements& from, const Elements& to);
  // Calls visit(first, count) for each chunk, from the first or from the last.
  void for_each_chunk(const Elements& range, bool backwards,
                      const std::function<void(std::size_t, std::size_t)>& visit);

  State state_;
  std::unique_ptr<core::Carrier> carrier_;  // made with the first fiber
};

template <Holder H, class Element>
void Mutator::fill(const H& array, std::size_t first, std::size_t count, const Element& element) {
  using T = H::Target::value_type;
  const Root target{*this, array};
  auto argument = core::by_value(element);
  const core::Held<decltype(argument)> held{*this, argument};
  for_each_chunk({target.object(), first, count, sizeof(T)}, false,
                 [&](std::size_t from, std::size_t length) {
                   T* elements = target->data() + first + from;
                   for (std::size_t i = 0; i < length; ++i) elements[i] = held.get();
                 });
}

inline core::MutatorState& core::state_of(Mutator& mutator) { return mutator.state(); }

// Marks a call that may block, so that pauses need not wait for it. Inside the scope the thread
// must touch no object, Root or Ref.
class Blocking {
 public:
  explicit Blocking(Mutator& m);
  Blocking(const Blocking&) = delete;
  Blocking& operator=(const Blocking&) = delete;
  ~Blocking();

 private:
  core::Mutators& mutators_;
  core::MutatorCore& state_;
  bool outermost_;
};

}  // namespace heapling
