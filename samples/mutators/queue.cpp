// queue: one lock-free queue of messages (Michael and Scott, 1996) that all threads add to and take
// from. Objects cross threads, and a dead message still points to a live one.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

struct Message {
  Field<Cell> body;
  Field<Message> next;
  static constexpr auto fields = heapling::fields(&Message::body, &Message::next);
};

struct Ends {
  Field<Message> head;  // has been taken already
  std::array<std::byte, 128> apart{};
  Field<Message> tail{};
  static constexpr auto fields = heapling::fields(&Ends::head, &Ends::tail);
};

struct SharedQueue {
  SharedQueue(Heap& heap, const Work& /*work*/) {
    heap.run(
        [&](Mutator& m) {
          const Ref made = m.make<Ends>(m.make<Message>());
          made->tail = made->head;
          ends.set(m, made);
        },
        "set-up");
  }

  Global<Ends> ends;
};

class Queue final : public Workload {
 public:
  Queue(Mutator& m, const Share& share, SharedQueue& queue)
      : m_(m), ends_(m, queue.ends.get(m)), size_(share.size), random_(share.seed) {
    for (std::uint64_t i = 0; i < size_; ++i) add();
  }

  void request() override {
    for (int i = 0; i < 100; ++i) {
      add();
      take();
    }
  }

  // Who takes which message is a race, but the sum over all threads is not.
  std::uint64_t finish() override {
    for (std::uint64_t i = 0; i < size_; ++i, m_.poll()) take();
    return sum_;
  }

 private:
  void add() {
    const std::uint32_t length = 1 + random_.below(31);
    const Ref message = m_.make<Message>(list(m_, length, random_.below(1000)));
    for (bool linked = false; !linked;) {
      const Ref last = ends_->tail;
      linked = last->next.compare_and_set(nullptr, message);
      ends_->tail.compare_and_set(last, last->next);
    }
  }

  // A thread takes only as many as it has added, so the queue is never empty.
  void take() {
    for (;;) {
      const Ref taken = ends_->head;
      const Ref first = taken->next;
      if (!first || !ends_->head.compare_and_set(taken, first)) continue;
      sum_ += total(first->body);
      return;
    }
  }

  Mutator& m_;
  Root<Ends> ends_;
  std::uint64_t size_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program queue() {
  return program<Queue, SharedQueue>({.name = "queue",
                                      .summary = "threads pass messages through one shared queue",
                                      .size_means = "messages that each thread has in the queue",
                                      .size = 100'000,
                                      .requests = 30'000});
}

}  // namespace samples
