// workload.h: what a mutator program provides, so that the laboratory can run and measure it.
//
// A run is split into shares, one for each thread or fiber. Each share is an object that is
// constructed (set up), asked for requests one after another, finished and destroyed.
//
// All four happen on the share's own thread or fiber, nested inside its Mutator's lifetime. So a
// share may keep Roots as members, and the Mutator by reference.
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

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "heapling/report/figures/run_notes.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

class Heap;
class Mutator;

constexpr unsigned kMostThreads = 4096;
constexpr Seconds kLongestTime = std::chrono::days{365};
constexpr std::uint64_t kNoBound = ~std::uint64_t{0};

// What is asked of a run as a whole.
struct Work {
  unsigned shares = 1;
  std::uint64_t size = 0;  // of each share, in the program's own unit
  std::uint64_t seed = 1;
  bool until_stopped = false;  // there is a --duration, so a program that would end starts again
  // Takes a script's output, from any thread, and may block. Empty if nobody wants it.
  std::function<void(std::string_view)> print{};
};

struct Share {
  unsigned index = 0;  // from 0
  unsigned count = 1;  // of shares in the run
  std::uint64_t size = 0;
  std::uint64_t seed = 1;  // the run's for share 0, and far from it for each of the others
  // For a long request to ask now and then: whether the run is over. Then it throws CutShort.
  std::function<bool()> is_over{};
};

// What a share does next, and when by the heap's clock. A request's latency counts from then.
struct Turn {
  enum class Step : std::uint8_t { kRequest, kWait, kEnd };

  Seconds due{};
  Step step = Step::kRequest;
};

// One share of a run. Its constructor is the set-up, which is not timed.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  // For a program that paces itself.
  virtual Turn next(Seconds now) { return {now}; }
  // The unit of work whose rate and latency are measured.
  virtual void request() = 0;
  // Returns the share's checksum; the run's is their sum. Walk all that is still live here, so
  // that a lost or stale object changes it.
  virtual std::uint64_t finish() = 0;
};

// Sets up one share. Every share of a run calls the same one, at the same time.
using SetUp = std::function<std::unique_ptr<Workload>(Mutator&, const Share&)>;

// What a program says of its own run.
struct Account {
  std::vector<Figure> figures{};             // what it achieved, beside what was asked
  std::map<std::string, Bytes> allocated{};  // exactly, by type, if it counts that
};

struct Started {
  Started(SetUp each = {}, std::function<Account()> after_all = {})
      : set_up{std::move(each)}, account{std::move(after_all)} {}

  SetUp set_up;
  std::function<Account()> account;  // called once every share has been destroyed
};

struct Program {
  std::string name{};
  std::string summary{};            // one line, for `heapling list`
  std::string size_means = "size";  // "slots in the ring"
  std::uint64_t size = 1;           // the default
  std::uint64_t min_size = 1;
  std::uint64_t max_size = 1U << 30U;
  std::uint64_t requests = 1000;  // the default, for each share
  // A script has standard output to itself, and its errors are shown in its own words.
  bool is_script = false;
  // Called once a run, on a thread that is not attached, before any share starts. What the result
  // holds is destroyed after the last share and before the heap.
  std::function<Started(Heap&, const Work&)> start{};

  bool paces_itself = false;  // through Workload::next(), so it takes no --rate or --warm-up
  // Defaults, which options override.
  unsigned threads = 1;
  std::uint64_t seed = 1;
  Settings settings{};
  std::function<std::string(unsigned index)> thread_name{};
  // If it is described by keys: the same program with other values for some. Throws
  // std::invalid_argument.
  std::function<Program(const std::vector<VariedSetting>&)> with_changes{};
  std::vector<std::string> chosen_settings{};  // those of `settings` that its description names
};

// A script does not compile.
class CompileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A script did what its language forbids. The heap is inspected before the share lets go of it.
class ScriptError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A request gave up because the run is over. It is not counted, and is no failure. The message says
// where it stood, with a line break before each line.
class CutShort : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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
