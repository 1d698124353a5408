// queue.h: one lock-free queue (Michael and Scott, 1996) that all threads add to and take from.
// Another thread may still be reading a node that was taken, so it has no port that frees by hand.
#pragma once

#include <atomic>
#include <utility>

#include "common.h"

namespace ports {

// Pairing "message": each write of `next`, `head_` or `tail_` releases the node that it points to,
// and that node's list. Each read of them acquires both.
class SharedQueue {
 public:
  void add(Cell* body) {
    Node* node = make<Node>(body, nullptr);
    for (bool linked = false; !linked;) {
      Node* last = tail_.load(std::memory_order_acquire);
      Node* next = nullptr;
      linked = replace(last->next, next, node);
      replace(tail_, last, linked ? node : next);
    }
  }

  // Each thread stays at least one message ahead until all have stopped adding. So the queue is
  // never empty here, and add() never finds the tail behind the head.
  Cell* take() {
    Node* old = head_.load(std::memory_order_acquire);
    Node* first = nullptr;
    do {
      first = old->next.load(std::memory_order_acquire);
    } while (!replace(head_, old, first));
    // As in Java's queue. Otherwise one stale pointer to `old` would keep every later node alive.
    old->next.store(old, std::memory_order_release);
    return std::exchange(first->body, nullptr);
  }

 private:
  struct Node {
    Cell* body;
    std::atomic<Node*> next;
  };

  static bool replace(std::atomic<Node*>& link, Node*& expected, Node* node) {
    return link.compare_exchange_strong(expected, node, std::memory_order_acq_rel,
                                        std::memory_order_acquire);
  }

  alignas(128) std::atomic<Node*> head_ = make<Node>(nullptr, nullptr);  // has been taken already
  alignas(128) std::atomic<Node*> tail_ = head_.load(std::memory_order_relaxed);  // not shared yet
};

struct Queue : Share {
  SharedQueue* shared = nullptr;
  int messages = 0;

  void add() {
    const int length = 1 + below(31);
    shared->add(make_list(length, below(1000)));
  }

  void set_up(int size) {
    static SharedQueue queue;  // Boehm's collector finds roots in static data too
    shared = &queue;
    messages = size;
    for (int i = 0; i < size; ++i) add();
  }

  void request() {
    for (int i = 0; i < 100; ++i) {
      add();
      sum += total(shared->take());
    }
  }

  void finish() {
    for (int i = 0; i < messages; ++i) sum += total(shared->take());
  }
};

}  // namespace ports
