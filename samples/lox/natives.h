// natives.h: the functions that a program finds defined: clock(), and those for heap experiments.
//
// Invariant "arguments are roots": a native's arguments stay on the interpreter's stack, so after a
// safepoint it reads them again and needs no Root.
#pragma once

#include <heapling/lab/workload.h>

#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "objects.h"

namespace lox {

// The program did what Lox forbids. The interpreter adds the lines.
using Fault = ScriptError;

// The handles behind a program's weak references. An entry is reused once its owner is collected.
class WeakTable {
 public:
  void add(Mutator& m, Ref<WeakReference> owner, Ref<Any> target);
  Ref<Any> target_of(Mutator& m, Ref<WeakReference> owner) const {
    return entries_[owner->entry].target.get(m);
  }

 private:
  struct Entry {
    Weak<WeakReference> owner;
    Weak<Any> target;
  };

  std::vector<Entry> entries_;
  std::vector<std::size_t> free_;
};

// The part of an interpreter that its natives work with too.
struct Context {
  // `text` must not lie in the heap.
  Ref<String> make_string(std::string_view text);
  // After a slow step, so that a loop of them can be stopped at once.
  void break_soon() { until_break = 1; }
  template <class T>
  Ref<Array<T>> make_array(Type<Array<T>> type, std::size_t length) {
    constexpr std::size_t kSlowLength = 100'000;
    if (length >= kSlowLength) break_soon();
    return m.make_array_as(type, length);
  }

  Mutator& m;
  const Share share;
  Types types{};
  WeakTable weaks{};
  std::mt19937_64 random{share.seed};
  int until_break = 1;  // loop iterations and calls
};

struct Native {
  std::string_view name;
  int arity;
  Value (*call)(Context&, ValueStack::Slot* arguments);
};

// Null if there is none.
const Native* native_named(std::string_view name);

// The machine code of the interpreter's loop.
std::span<const std::byte> interpreter_code();

}  // namespace lox
