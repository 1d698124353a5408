// The workloads of Workloads.java in C++: the same objects, in the same order, with the same
// checksum. A workload lives on its thread's stack, which is where Boehm's collector finds roots.
//
// Usage: workloads NAME threads=N requests=N rate=N seed=N size=N heap=BYTES
#include <algorithm>
#include <barrier>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "memory.h"

namespace {

using Word = std::uint64_t;

template <class T, class... Fields>
T* make(Fields... fields) {
  return new (allocate_object(sizeof(T))) T{fields...};
}

template <class T>
std::span<T*> make_table(std::size_t size) {
  const std::span table{static_cast<T**>(allocate_object(size * sizeof(T*))), size};
  std::ranges::fill(table, nullptr);
  return table;
}

Word* make_zeroed(std::size_t size) {
  return static_cast<Word*>(std::memset(allocate_data(size), 0, size));
}

struct Share {
  Word state;
  Word sum = 0;

  int below(std::size_t n) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return static_cast<int>((state >> 32U) * n >> 32U);
  }
};

struct Cell {
  Cell* next;
  int value;
};

Cell* make_list(int length, int first) {
  Cell* head = nullptr;
  for (int i = 0; i < length; ++i) head = make<Cell>(head, first + i);
  return head;
}

Word total(const Cell* cell) {
  Word sum = 0;
  for (; cell != nullptr; cell = cell->next) sum += cell->value;
  return sum;
}

void release_list(Cell* cell) {
  while (kFreesByHand && cell != nullptr) release(std::exchange(cell, cell->next));
}

struct Pair {
  Pair* left;
  void* right;  // a Pair if `left` is one; otherwise bytes or null

  Pair* right_pair() const { return static_cast<Pair*>(right); }
};

void release_tree(Pair* tree) {
  if (!kFreesByHand) return;
  if (tree->left != nullptr) {
    release_tree(tree->left);
    release_tree(tree->right_pair());
  } else if (tree->right != nullptr) {
    release(tree->right);
  }
  release(tree);
}

struct Tenure : Share {
  std::span<Word*> ring{};
  std::size_t cursor = 0;
  Word serial = 0;

  void set_up(int size) { ring = make_table<Word>(size); }

  void request() {
    for (int i = 0; i < 1000; ++i) {
      auto* bytes = static_cast<Word*>(allocate_data(1000));
      *bytes = ++serial;
      release(std::exchange(ring[cursor], bytes));
      cursor = cursor + 1 < ring.size() ? cursor + 1 : 0;
    }
  }

  void finish() {
    for (const Word* bytes : ring) {
      if (bytes != nullptr) sum = (sum * 31) + *bytes;
    }
  }
};

struct Churn : Share {
  std::span<Cell*> recent{};

  void set_up(int size) { recent = make_table<Cell>(size); }

  void request() {
    for (int i = 0; i < 100; ++i) {
      const int slot = below(recent.size());
      Cell* list = make_list(32, slot);
      sum += total(recent[slot]);
      release_list(std::exchange(recent[slot], list));
    }
  }

  void finish() {
    for (const Cell* list : recent) sum = (sum * 31) + total(list);
  }
};

struct Trees : Share {
  Pair* long_lived = nullptr;
  int max_depth = 0;
  int depth = 4;

  static Pair* build(int levels) {
    Pair* pair = make<Pair>(nullptr, nullptr);  // before its children, as in Java
    if (levels == 0) return pair;
    pair->left = build(levels - 1);
    pair->right = build(levels - 1);
    return pair;
  }

  static Word count(const Pair* tree) {
    return tree->left == nullptr ? 1 : 1 + count(tree->left) + count(tree->right_pair());
  }

  void set_up(int size) {
    long_lived = build(size);
    max_depth = size - 1;
  }

  void request() {
    for (int i = 1 << (max_depth - depth); i > 0; --i) {
      Pair* tree = build(depth);
      sum += count(tree);
      release_tree(tree);
    }
    depth = depth + 4 <= max_depth ? depth + 4 : 4;
  }

  void finish() { sum = (sum * 31) + count(long_lived); }
};

struct Cache : Share {
  struct Entry {
    Word* value;
    int length;
    int key;

    Word digest() const { return *value + length + key; }
  };

  std::span<Entry*> table{};
  Cell* scratch = nullptr;

  Entry* load(int key) {
    const int length = 16 + below(480);
    Word* value = make_zeroed(length);
    *value = state;
    return make<Entry>(value, length, key);
  }

  void set_up(int size) {
    table = make_table<Entry>(size);
    for (int key = 0; key < size; ++key) table[key] = load(key);
  }

  void request() {
    for (int i = 0; i < 100; ++i) {
      const int key = below(below(table.size()) + 1);
      release_list(std::exchange(scratch, make_list(32, key)));
      sum += total(scratch) + table[key]->digest();
      if (below(4) != 0) continue;
      Entry* replaced = std::exchange(table[key], load(key));
      release(replaced->value);
      release(replaced);
    }
  }

  void finish() {
    for (const Entry* entry : table) sum = (sum * 31) + entry->digest();
  }
};

struct Splay : Share {
  struct Node {
    Node* left;
    Node* right;
    Pair* payload;
    int key;
  };

  Node header{};
  Node* root = nullptr;

  static Pair* payload(int depth, int key) {
    if (depth > 0) {
      Pair* pair = make<Pair>(nullptr, nullptr);
      pair->left = payload(depth - 1, key);
      pair->right = payload(depth - 1, key);
      return pair;
    }
    Word* leaf = make_zeroed(24);
    *leaf = key;
    return make<Pair>(nullptr, leaf);
  }

  static Word digest(const Pair* pair) {
    if (pair->left == nullptr) return *static_cast<const Word*>(pair->right);
    return digest(pair->left) + digest(pair->right_pair());
  }

  Node* splay(Node* at, int key) {
    Node* less = &header;
    Node* more = &header;
    header.left = header.right = nullptr;
    while (key != at->key) {
      if (key < at->key) {
        if (Node* child = at->left; child != nullptr && key < child->key) {
          at->left = std::exchange(child->right, at);
          at = child;
        }
        if (at->left == nullptr) break;
        more = more->left = at;
        at = at->left;
      } else {
        if (Node* child = at->right; child != nullptr && key > child->key) {
          at->right = std::exchange(child->left, at);
          at = child;
        }
        if (at->right == nullptr) break;
        less = less->right = at;
        at = at->right;
      }
    }
    less->right = at->left;
    more->left = at->right;
    at->left = header.right;
    at->right = header.left;
    return at;
  }

  void insert_random() {
    int key = 0;
    do {
      key = below(1U << 30U);
      if (root != nullptr) root = splay(root, key);
    } while (root != nullptr && root->key == key);
    Node* node = make<Node>(nullptr, nullptr, payload(4, key), key);
    if (root != nullptr && key < root->key) {
      node->left = std::exchange(root->left, nullptr);
      node->right = root;
    } else if (root != nullptr) {
      node->right = std::exchange(root->right, nullptr);
      node->left = root;
    }
    root = node;
  }

  void remove_near(int key) {
    Node* gone = splay(root, key);
    sum += gone->key;
    root = gone->right;
    if (gone->left != nullptr) {
      root = splay(gone->left, gone->key);
      root->right = gone->right;
    }
    release_tree(gone->payload);
    release(gone);
  }

  void set_up(int size) {
    for (int i = 0; i < size; ++i) insert_random();
  }

  void request() {
    for (int i = 0; i < 20; ++i) {
      insert_random();
      remove_near(below(1U << 30U));
    }
  }

  void finish() {
    for (; root != nullptr; root = root->right) {
      root = splay(root, -1);
      sum = (sum * 31) + digest(root->payload);
    }
  }
};

using Options = std::map<std::string, Word>;

Word nanoseconds() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

template <class Workload>
void serve(Workload& workload, std::span<Word> latencies, Word rate) {
  const Word start = nanoseconds();
  Word now = start;
  for (Word i = 0; i < latencies.size(); ++i) {
    const Word due = rate == 0 ? now : start + (i * 1'000'000'000 / rate);
    while (now < due) now = nanoseconds();
    workload.request();
    now = nanoseconds();
    latencies[i] = now - due;
  }
}

template <class Workload>
void run(const char* name, const Options& options) {
  const Word threads = options.at("threads");
  const Word requests = options.at("requests");
  std::vector<Word> all(threads * requests);
  std::vector<Word> sums(threads);
  Word start = 0;
  Word end = 0;
  std::barrier together{static_cast<std::ptrdiff_t>(threads),
                        [&]() noexcept { start = std::exchange(end, nanoseconds()); }};
  const auto mutate = [&](Word index) {
    attach_thread();
    Workload workload{{options.at("seed") + (index * 0x9E3779B97F4A7C15U)}};
    const std::span latencies = std::span{all}.subspan(index * requests, requests);
    workload.set_up(static_cast<int>(options.at("size")));
    serve(workload, latencies.first(requests / 2), options.at("rate"));
    together.arrive_and_wait();
    serve(workload, latencies, options.at("rate"));
    together.arrive_and_wait();
    workload.finish();
    sums[index] = workload.sum;
    detach_thread();
  };
  std::vector<std::jthread> mutators;
  for (Word index = 0; index < threads; ++index) mutators.emplace_back(mutate, index);
  mutators.clear();

  std::ranges::sort(all);
  const auto micros = [&](Word thousandths) {
    return static_cast<double>(all[std::min(all.size() * thousandths / 1000, all.size() - 1)]) /
           1e3;
  };
  std::printf(R"({"workload":"%s","threads":%)" PRIu64 R"(,"requests":%)" PRIu64
              R"(,"checksum":"%016)" PRIx64 R"(","seconds":%.4f,)"
              R"("latency_us":{"p50":%.1f,"p99":%.1f,"p999":%.1f,"max":%.1f}})"
              "\n",
              name, threads, requests, std::reduce(sums.begin(), sums.end()),
              static_cast<double>(end - start) / 1e9, micros(500), micros(990), micros(999),
              micros(1000));
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  for (const std::string argument : std::span(argv, argc).subspan(2)) {
    const std::size_t equals = argument.find('=');
    options[argument.substr(0, equals)] = std::stoull(argument.substr(equals + 1));
  }
  start_heap(options.at("heap"));
  const std::map<std::string, void (*)(const char*, const Options&)> kinds{{"tenure", run<Tenure>},
                                                                           {"churn", run<Churn>},
                                                                           {"trees", run<Trees>},
                                                                           {"cache", run<Cache>},
                                                                           {"splay", run<Splay>}};
  kinds.at(argv[1])(argv[1], options);
}
