// workload.h: what a mutator program provides, so that the laboratory can run and measure it.
//
// A run is split into shares, one for each thread or fiber. Each share is an object that is
// constructed (set up), asked for requests one after another, finished and destroyed.
//
// Invariant "one stack": all four happen on the share's own thread or fiber, nested inside its
// Mutator's lifetime. So a share may keep Roots as members, and the Mutator by reference.
//
//   class Lists final : public heapling::Workload {
//    public:
//     Lists(Mutator& m, const Share& share);
//     void request() override;
//     std::uint64_t finish() override;
//   };
//
//   heapling::program<Lists>({.name = "lists", .summary = "short lists", .size = 64})
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace heapling {

class Heap;
class Mutator;

// What is asked of a run as a whole.
struct Work {
  unsigned shares = 1;
  std::uint64_t size = 0;  // of each share, in the program's own unit
  std::uint64_t seed = 1;
};

struct Share {
  unsigned index = 0;  // from 0
  unsigned count = 1;  // of shares in the run
  std::uint64_t size = 0;
  std::uint64_t seed = 1;  // the run's for share 0, and far from it for each of the others
};

// One share of a run. Its constructor is the set-up, which is not timed.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  // The unit of work whose rate and latency are measured.
  virtual void request() = 0;
  // Returns the share's checksum; the run's is their sum. Walk all that is still live here, so
  // that a lost or stale object changes it.
  virtual std::uint64_t finish() = 0;
};

// Sets up one share. Every share of a run calls the same one, at the same time.
using SetUp = std::function<std::unique_ptr<Workload>(Mutator&, const Share&)>;

struct Program {
  std::string name{};
  std::string summary{};            // one line, for `heapling list`
  std::string size_means = "size";  // "slots in the ring"
  std::uint64_t size = 1;           // the default
  std::uint64_t min_size = 1;
  std::uint64_t max_size = 1U << 30U;
  std::uint64_t requests = 1000;  // the default, for each share
  // Called once a run, on a thread that is not attached, before any share starts. What the result
  // holds is destroyed after the last share and before the heap.
  std::function<SetUp(Heap&, const Work&)> start{};
};

// A program whose shares are each a W(Mutator&, const Share&), and have nothing in common.
template <class W>
Program program(Program described) {
  described.start = [](Heap&, const Work&) -> SetUp {
    return [](Mutator& m, const Share& share) { return std::make_unique<W>(m, share); };
  };
  return described;
}

// A program whose shares are each a W(Mutator&, const Share&, Common&), around one
// Common(Heap&, const Work&).
template <class W, class Common>
Program program(Program described) {
  described.start = [](Heap& heap, const Work& work) -> SetUp {
    return [common = std::make_shared<Common>(heap, work)](Mutator& m, const Share& share) {
      return std::make_unique<W>(m, share, *common);
    };
  };
  return described;
}

}  // namespace heapling
