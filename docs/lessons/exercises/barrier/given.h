// A heap of a few objects, in which another thread may get its turn before any step of yours.
#pragma once

#include <deque>
#include <functional>

struct Object;

// The check sets this, to be the other thread.
inline std::function<void()> before_each_step = [] {};

// A reference that threads share, like a std::atomic<Object*>.
class Shared {
 public:
  Object* load() const {
    before_each_step();
    return value_;
  }
  void store(Object* desired) {
    before_each_step();
    value_ = desired;
  }
  // Stores only if it holds `expected`. Either way, returns what it held.
  Object* compare_and_swap(Object* expected, Object* desired) {
    Object* const held = load();
    if (held == expected) value_ = desired;
    return held;
  }

 private:
  Object* value_ = nullptr;
};

struct Object {
  bool in_collection_set = false;
  Shared forwardee{};  // null until it has been copied
  int contents = 0;
};

// A copy outside the collection set, which nobody else knows of yet.
inline Object* copy_of(const Object* original) {
  static std::deque<Object> to_space;
  before_each_step();
  return &to_space.emplace_back(Object{.contents = original->contents});
}
