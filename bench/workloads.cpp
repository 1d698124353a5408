// Runs and times one of ports/, the workloads of Workloads.java in C++: the same objects, in the
// same order, with the same checksum. A workload lives on its thread's stack, which is where
// Boehm's collector finds roots.
//
// Usage: workloads NAME threads=N requests=N rate=N seed=N size=N heap=BYTES
// With heap=0 the collector sizes its own heap.
#include <algorithm>
#include <barrier>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "ports/cache.h"
#include "ports/churn.h"
#include "ports/graph.h"
#include "ports/lru.h"
#include "ports/queue.h"
#include "ports/splay.h"
#include "ports/tenure.h"
#include "ports/trees.h"
#include "ports/trie.h"

using namespace ports;

namespace {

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
  std::map<std::string, void (*)(const char*, const Options&)> kinds{
      {"tenure", run<Tenure>}, {"churn", run<Churn>}, {"trees", run<Trees>}, {"cache", run<Cache>},
      {"splay", run<Splay>},   {"lru", run<Lru>},     {"graph", run<Graph>}};
  if (!kFreesByHand) kinds.insert({{"trie", run<Trie>}, {"queue", run<Queue>}});
  kinds.at(argv[1])(argv[1], options);
}
