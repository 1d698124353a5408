#include "heapling/gc/agenda.h"

namespace heapling::core {

void Agenda::request(CycleKind kind, const Decision& cause) {
  const std::scoped_lock guard{lock_};
  if (!cause_of(kind) || cause.rule == Rule::kExplicit) cause_of(kind) = cause;
}

void Agenda::inject(Rung rung) {
  const std::scoped_lock guard{lock_};
  injected_ = rung;
}

void Agenda::set_need(std::optional<Rung> need) {
  const std::scoped_lock guard{lock_};
  need_ = need;
}

void Agenda::add(Inspection inspection) {
  const std::scoped_lock guard{lock_};
  inspections_.push_back(std::move(inspection));
}

bool Agenda::has(CycleKind kind) {
  const std::scoped_lock guard{lock_};
  return cause_of(kind).has_value();
}

Agenda::Wanted Agenda::wanted() {
  const std::scoped_lock guard{lock_};
  return {.young = cause_of(CycleKind::kYoung) || need_ == Rung::kYoung,
          .major = cause_of(CycleKind::kMajor) || need_ == Rung::kMajor,
          .degenerated = injected_ == Rung::kDegenerated || need_ == Rung::kDegenerated,
          .full = cause_of(CycleKind::kFull) || injected_ == Rung::kFull || need_ == Rung::kFull,
          .inspection = !inspections_.empty()};
}

std::optional<Rung> Agenda::need() {
  const std::scoped_lock guard{lock_};
  return need_;
}

Decision Agenda::take(CycleKind kind) {
  const std::scoped_lock guard{lock_};
  const Rule otherwise = injected_ > need_ ? Rule::kInjected : Rule::kAllocationFailure;
  return std::exchange(cause_of(kind), std::nullopt).value_or(Decision{.rule = otherwise});
}

void Agenda::drop_injected(Rung done) {
  const std::scoped_lock guard{lock_};
  if (injected_ == done) injected_.reset();
}

Agenda::Inspection Agenda::take_inspection() {
  const std::scoped_lock guard{lock_};
  Inspection inspection = std::move(inspections_.front());
  inspections_.pop_front();
  return inspection;
}

void Agenda::drop_unless_explicit(CycleKind kind) {
  const std::scoped_lock guard{lock_};
  std::optional<Decision>& cause = cause_of(kind);
  if (cause && cause->rule != Rule::kExplicit) cause.reset();
}

}  // namespace heapling::core
