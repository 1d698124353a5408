// inspector.h: the observer of a heap that is verified, runs under a schedule, or fails on purpose.
//
// It passes what it hears to the verifier and the history, charges virtual time for it, removes the
// barrier that the settings name, and injects the failures that they ask for.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/history.h"
#include "heapling/inspect/violation.h"
#include "heapling/threads/breakdown.h"
#include "heapling/threads/observer.h"
#include "heapling/threads/requests.h"

namespace heapling::core {

class ConcurrentCollector;
class ConcurrentVerifier;
class GraphVerifier;
class StopTheWorldCollector;

class Inspector final : public Observer {
 public:
  static bool is_needed(const Settings& settings);

  Inspector(const Settings& settings, Scheduler& scheduler, Roots& roots, Safepoint& safepoint,
            Requests& requests, Breakdown& breakdown);
  ~Inspector() override;
  // One of these, before the collector starts.
  void watch(ConcurrentCollector& collector);
  void watch(StopTheWorldCollector& collector);
  // Null unless the settings ask for one.
  History* history() { return history_ ? &*history_ : nullptr; }

  bool before_load(const void* slot, Object loaded) override;
  void before_store(const void* slot, Object& overwritten, Object& stored) override;
  void before_poll(const MutatorState& thread) override;

  void phase_began(Phase phase, const CycleEnded& cycle) override;
  void marked(Object object) override;
  void copying(Words size) override;
  void copied(Object from, Object to) override;
  void slid(Object from, Object to) override;
  void self_forwarded(Object object) override;
  void check(Check check) override;
  void visiting(Object object) override;
  void handed_out(Range memory) override;
  void freed(Range memory) override;

  bool refuses_copy() override;
  bool fails_in(Phase phase) override;

 private:
  void record(const History::Entry& entry);
  // Runs `check`, and turns its Violation into the failure of the whole heap.
  void guarded(auto check);
  [[noreturn]] void fail(const Violation& violation);

  const Settings& settings_;
  Scheduler& scheduler_;
  Roots& roots_;
  Safepoint& safepoint_;
  Requests& requests_;
  Breakdown& breakdown_;
  Collector* collector_ = nullptr;
  std::optional<History> history_;
  std::unique_ptr<ConcurrentVerifier> concurrent_verifier_;
  std::unique_ptr<GraphVerifier> graph_verifier_;
  std::atomic<std::uint64_t> copies_{0};  // only counts, so relaxed
};

}  // namespace heapling::core
