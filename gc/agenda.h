// agenda.h: the pauses that have been asked for and have not begun.
//
// Invariant "requests stay": a request is a level and not a signal. It stands until the pause that
// answers it takes it away, so none is lost however it races with the end of a cycle.
#pragma once

#include <array>
#include <deque>
#include <future>
#include <optional>
#include <utility>

#include "heapling/heuristics/ladder.h"
#include "heapling/support/events/decision.h"
#include "heapling/support/events/phase.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class Agenda {
 public:
  using Inspection = std::packaged_task<void()>;

  struct Wanted {
    bool young = false;
    bool major = false;
    bool degenerated = false;
    bool full = false;
    bool inspection = false;
  };

  explicit Agenda(Scheduler& scheduler) : lock_(scheduler) {}

  // The first cause stands, unless the program itself asks.
  void request(CycleKind kind, const Decision& cause);
  // A failure made on purpose, which asks for that rung as if a thread needed it.
  void inject(Rung rung);
  // What the threads that wait for memory need next; nothing if none waits.
  void set_need(std::optional<Rung> need);
  void add(Inspection inspection);

  bool has(CycleKind kind);
  Wanted wanted();
  std::optional<Rung> need();

  // Each takes a request away, as its pause begins.
  Decision take(CycleKind kind);
  void drop_injected(Rung done);
  Inspection take_inspection();
  // What it was asked for has just been done.
  void drop_unless_explicit(CycleKind kind);

 private:
  std::optional<Decision>& cause_of(CycleKind kind) {
    return causes_.at(static_cast<std::size_t>(kind));
  }

  Lock lock_;
  std::array<std::optional<Decision>, 3> causes_;
  std::optional<Rung> injected_;
  std::optional<Rung> need_;
  std::deque<Inspection> inspections_;
};

}  // namespace heapling::core
