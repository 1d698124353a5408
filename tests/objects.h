// objects.h: the types and heaps that the collector's tests share.
#pragma once

#include <heapling/heapling.h>

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace heapling::test {

struct Node {
  Field<Node> next;
  std::int64_t value = 0;
  static constexpr auto fields = heapling::fields(&Node::next);
};

inline Settings verified(Bytes size = 4_MiB, Mode mode = Mode::kGenerational) {
  return {.max_size = size, .mode = mode, .verify = true};
}

inline Settings scheduled(std::uint64_t schedule, Bytes size = 2_MiB) {
  Settings settings = verified(size);
  settings.schedule = schedule;
  return settings;
}

// Values length, length - 1, ... 1.
inline Ref<Node> list(Mutator& m, std::int64_t length) {
  Ref<Node> head;
  for (std::int64_t i = 1; i <= length; ++i) head = m.make<Node>(head, i);
  return head;
}

inline std::int64_t sum(Ref<Node> node) {
  std::int64_t total = 0;
  for (; node; node = node->next) total += node->value;
  return total;
}

constexpr std::int64_t sum_to(std::int64_t length) { return length * (length + 1) / 2; }

inline void make_garbage(Mutator& m, Bytes size) {
  for (std::uint64_t i = 0; i < size.count / 256; ++i) m.make_array<std::byte>(248);
}

inline bool is_old(Ref<Any> object) { return (object.object().state() & core::state::kYoung) == 0; }
inline std::uint32_t place_of(Ref<Any> object) { return object.object().offset; }

// Runs body(Mutator&, index) on so many threads, and waits for them.
template <class Body>
void on_threads(Heap& heap, unsigned count, Body body) {
  std::vector<Thread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    threads.push_back(heap.spawn("", [&, i](Mutator& m) { body(m, i); }));
  }
  for (Thread& thread : threads) thread.join();
}

// Keeps the events of one type.
template <class E>
class Log final : public Listener {
 public:
  explicit Log(Heap& heap) : heap_(heap) { heap.add_listener(*this); }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() override { stop(); }

  void on(const Event& event) override {
    if (const E* mine = std::get_if<E>(&event)) events_.push_back(*mine);
  }
  const std::vector<E>& stop() {
    heap_.remove_listener(*this);
    return events_;
  }

 private:
  Heap& heap_;
  std::vector<E> events_;
};

}  // namespace heapling::test
