// A spec as a Program: its threads follow their timetables, and account for what they did.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <numeric>

#include "heapling/lab/cli/interrupt.h"
#include "heapling/lab/spec/spec_site.h"
#include "heapling/lab/spec/timetable.h"

namespace heapling {
namespace {

// Reading the clock costs more than a short computation, so they are run together up to this long.
constexpr Seconds kComputeBatch{5e-6};
// Picking a site costs more than a small object, so those of one size come several at a time.
constexpr Bytes kLongestRun = 128_B;

// The group of each thread. Groups take turns, so that fewer threads than asked still meet them
// all.
std::vector<std::size_t> roster_of(const Spec& spec) {
  std::vector<std::size_t> roster;
  const unsigned most = std::ranges::max(spec.groups, {}, &GroupSpec::threads).threads;
  for (unsigned turn = 0; turn < most; ++turn) {
    for (std::size_t i = 0; i < spec.groups.size(); ++i) {
      if (turn < spec.groups[i].threads) roster.push_back(i);
    }
  }
  return roster;
}

// What a profile shows in place of the stack of this file's own functions.
StackSource::Frames only_frame(StackFrame frame) {
  return [frame = std::move(frame)](std::size_t /*depth*/) { return std::vector{frame}; };
}

// Picks a phase's sites so that their bytes, not their numbers, come out in the shares asked for.
class Mix {
 public:
  struct Choice {
    std::uint64_t bound;  // it is picked by the rolls below this, and not below the last one's
    std::size_t site;
    Bytes run;  // to allocate before picking again; 0 for one structure
  };

  Mix(const PhaseSpec& phase, const std::deque<SitePlan>& plans, bool in_runs) {
    std::vector<double> frequencies;
    for (const std::size_t i : phase.sites) {
      const SitePlan& plan = plans[i];
      if (plan.spec.share == 0) continue;
      const Bytes size = plan.sizes[0];
      const Bytes run = in_runs && plan.is_simple ? size * (kLongestRun.count / size.count) : 0_B;
      choices_.push_back({kNoBound, i, run});
      frequencies.push_back(plan.spec.share / std::max(as_double(run), plan.mean_structure));
    }
    std::partial_sum(frequencies.begin(), frequencies.end(), frequencies.begin());
    for (std::size_t i = 0; i + 1 < choices_.size(); ++i) {
      choices_[i].bound = static_cast<std::uint64_t>(frequencies[i] / frequencies.back() * 0x1p53);
    }
  }

  bool has_one_site() const { return choices_.size() == 1; }
  const Choice& pick(Dice& dice) const {
    const std::uint64_t roll = dice.roll() >> 11U;
    const Choice* choice = choices_.data();
    while (roll >= choice->bound) ++choice;
    return *choice;
  }

 private:
  std::vector<Choice> choices_;
};

// A phase, a group or a site, about which there are figures.
struct Subject {
  void add(std::string_view measure, const char* unit, double achieved,
           std::optional<double> asked) const {
    figures.push_back({fmt::format("{}.{}", name, measure), fmt::format("{}: {}", label, measure),
                       unit, achieved, asked});
  }

  std::vector<Figure>& figures;
  std::string name;
  std::string label;
};

struct GroupRun {
  std::vector<Mix> mixes;
  std::vector<PhaseTotals> phases;
  std::vector<PhaseTotals> ended;  // without the rounds that the end of the run cut short
  Seconds computed{};
  std::uint64_t computations = 0;
};

struct SiteRun {
  Global<RefArray<Any>> shared_table;
  SiteCounts counts;
  unsigned tables = 0;  // that have been walked
};

// What the threads of one run share. Each adds its figures as it ends, under `mutex`, which is
// never held across a safepoint.
struct SpecRun {
  SpecRun(const Spec& described, Heap& heap, const Work& asked);

  Account account() const;
  void account_for_group(std::size_t group, std::vector<Figure>& figures) const;
  void account_for_site(std::size_t site, std::vector<Figure>& figures) const;

  const Spec& spec;
  const Work work;
  const double scale = static_cast<double>(work.size) / 100;
  const std::vector<std::size_t> roster = roster_of(spec);
  std::deque<SitePlan> plans;
  std::mutex mutex;
  std::vector<GroupRun> groups;
  std::vector<SiteRun> sites;
};

SpecRun::SpecRun(const Spec& described, Heap& heap, const Work& asked)
    : spec{described}, work{asked}, sites(spec.sites.size()) {
  for (const SiteSpec& site : spec.sites) plans.emplace_back(site, scale);
  for (const GroupSpec& group : spec.groups) {
    GroupRun& run = groups.emplace_back();
    for (const PhaseSpec& phase : group.phases) {
      run.mixes.emplace_back(phase, plans, group.compute == Seconds{});
    }
    run.phases.resize(group.phases.size());
    run.ended.resize(group.phases.size());
  }
  if (std::ranges::none_of(spec.sites, &SiteSpec::shared)) return;
  const auto fill_shared_tables = [this](Mutator& m) {
    const Abandonable until_filled{m};
    const StackSource stack{m, only_frame({"set-up"})};
    Site::Thread thread{Dice{~work.seed}};
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (!spec.sites[i].shared) continue;
      const Site site{m, plans[i], thread};
      sites[i].shared_table.set(m, site.table());
      sites[i].counts = site.counts();
    }
  };
  heap.spawn("set-up", fill_shared_tables).join();
}

void SpecRun::account_for_group(std::size_t group, std::vector<Figure>& figures) const {
  const GroupSpec& described = spec.groups[group];
  const GroupRun& run = groups[group];
  for (std::size_t i = 0; i < described.phases.size(); ++i) {
    const PhaseSpec& phase = described.phases[i];
    const PhaseTotals& done = run.phases[i];
    if (done.rounds == 0) continue;
    const Subject subject{figures, fmt::format("group.{}.{}", described.name, i + 1),
                          fmt::format("{}, phase {} ({})", described.name, i + 1, phase.kind)};
    const double time = done.time.count();
    if (phase.kind != "idle" && time > 0) {
      subject.add("rate", "B/s", as_double(done.bytes) / time,
                  phase.load ? std::optional{done.asked / time} : std::nullopt);
    }
    const PhaseTotals& whole = run.ended[i].rounds != 0 ? run.ended[i] : done;
    const auto rounds = static_cast<double>(whole.rounds);
    if (phase.time) subject.add("time", "s", whole.time.count() / rounds, phase.time->count());
    if (phase.bytes) {
      subject.add("bytes", "B", as_double(whole.bytes) / rounds, as_double(*phase.bytes));
    }
  }
  if (run.computations == 0) return;
  Subject{figures, "group." + described.name, described.name}.add(
      "compute", "s", run.computed.count() / static_cast<double>(run.computations),
      described.compute.count());
}

void SpecRun::account_for_site(std::size_t site, std::vector<Figure>& figures) const {
  const SiteSpec& described = spec.sites[site];
  Bytes all;
  double asked = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::size_t i = 0; i < groups[group].phases.size(); ++i) {
      const std::vector<std::size_t>& mixed = spec.groups[group].phases[i].sites;
      const Bytes bytes = groups[group].phases[i].bytes;
      all += bytes;
      if (std::ranges::count(mixed, site) == 0) continue;
      double shares = 0;
      for (const std::size_t other : mixed) shares += spec.sites[other].share;
      asked += as_double(bytes) * described.share / shares;
    }
  }
  const Subject subject{figures, "site." + described.name, described.name};
  const SiteCounts& counts = sites[site].counts;
  if (asked > 0) {
    subject.add("share", "%", 100 * share(counts.allocated, all), 100 * asked / as_double(all));
  }
  if (counts.structures != 0 && plans[site].sizes.size() > 1) {
    const auto objects = static_cast<double>(counts.structures * described.objects);
    subject.add("size", "B", as_double(counts.allocated) / objects,
                plans[site].mean_structure / described.objects);
  }
  if (described.fate != SiteSpec::Fate::kDropped && sites[site].tables != 0) {
    const double live = as_double(described.live) * scale * sites[site].tables;
    subject.add("live", "B", as_double(counts.live), live > 0 ? std::optional{live} : std::nullopt);
  }
}

Account SpecRun::account() const {
  Account account;
  for (std::size_t i = 0; i < groups.size(); ++i) account_for_group(i, account.figures);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    account_for_site(i, account.figures);
    const SiteCounts& counts = sites[i].counts;
    account.allocated[spec.sites[i].name] = counts.set_up + counts.allocated + counts.unfinished;
  }
  return account;
}

class SpecThread final : public Workload {
 public:
  SpecThread(Mutator& m, const Share& share, SpecRun& run)
      : m_{m},
        run_{run},
        group_{run.spec.groups[run.roster[share.index % run.roster.size()]]},
        totals_{run.groups[run.roster[share.index % run.roster.size()]]},
        stack_{m, only_frame({group_.name, run.spec.path, group_.line})},
        timetable_{group_.phases, run.work.until_stopped ? kNoBound : group_.repeat},
        thread_{Dice{share.seed}},
        sites_(run.plans.size()) {
    for (const PhaseSpec& phase : group_.phases) {
      for (const std::size_t i : phase.sites) {
        if (!sites_[i]) set_up(i);
      }
    }
  }

  // Here, so that a run that is out of memory has its account too.
  ~SpecThread() override { hand_in(); }

  Turn next(Seconds now) override { return timetable_.next(now); }

  void request() override {
    const Mix& mix = totals_.mixes[timetable_.phase()];
    const Bytes start = thread_.clock;
    const Bytes end = start + timetable_.room(group_.request);
    const bool computes = group_.compute > Seconds{};
    const bool without_a_break = mix.has_one_site() && !computes;
    const Bytes position = allocated();
    while (thread_.clock < end) {
      const Mix::Choice& choice = mix.pick(thread_.dice);
      try {
        sites_[choice.site]->allocate(without_a_break ? end : thread_.clock + choice.run);
      } catch (...) {
        timetable_.served(thread_.clock - start);
        count_unfinished(choice.site, allocated() - position - (thread_.clock - start));
        throw;
      }
      if (computes) compute();
    }
    for (const auto& site : sites_) {
      if (site) site->expire();
    }
    timetable_.served(thread_.clock - start);
  }

  // What a shared table holds depends on how the threads raced, so it is left out of the checksum.
  std::uint64_t finish() override {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      if (!sites_[i] || !claim_table(i)) continue;
      const std::uint64_t found = sites_[i]->walk();
      if (!run_.spec.sites[i].shared) sum = (sum * 31) + found;
    }
    return sum;
  }

 private:
  // A site counts its bytes when it returns. If it throws, only the heap knows how far it got.
  Bytes allocated() const { return m_.state().tlab.position(); }

  void count_unfinished(std::size_t site, Bytes bytes) {
    const std::scoped_lock guard{run_.mutex};
    run_.sites[site].counts.unfinished += bytes;
  }

  void set_up(std::size_t site) {
    const Bytes position = allocated();
    try {
      sites_[site] = std::make_unique<Site>(m_, run_.plans[site], thread_,
                                            run_.sites[site].shared_table.get(m_));
    } catch (...) {
      count_unfinished(site, allocated() - position);
      hand_in();  // no destructor runs after a constructor throws
      throw;
    }
  }

  void hand_in() {
    const std::scoped_lock guard{run_.mutex};
    for (std::size_t i = 0; i < totals_.phases.size(); ++i) {
      totals_.phases[i] += timetable_.totals(i);
      totals_.ended[i] += timetable_.ended(i);
    }
    totals_.computed += computed_;
    totals_.computations += computations_;
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      if (sites_[i]) run_.sites[i].counts += sites_[i]->counts();
    }
  }

  void compute() {
    if (++owed_ * group_.compute < kComputeBatch) return;
    const Seconds start = m_.heap().now();
    m_.spin_until(start + (owed_ * group_.compute));
    computed_ += m_.heap().now() - start;
    computations_ += std::exchange(owed_, 0);
  }

  bool claim_table(std::size_t site) {
    const std::scoped_lock guard{run_.mutex};
    if (run_.spec.sites[site].shared && run_.sites[site].tables != 0) return false;
    ++run_.sites[site].tables;
    return true;
  }

  Mutator& m_;
  SpecRun& run_;
  const GroupSpec& group_;
  GroupRun& totals_;
  StackSource stack_;
  Timetable timetable_;
  Site::Thread thread_;
  std::vector<std::unique_ptr<Site>> sites_;  // null for those that the group does not use
  unsigned owed_ = 0;                         // computations
  std::uint64_t computations_ = 0;
  Seconds computed_{};
};

Program program_of(const std::string& name, const std::string& text,
                   const std::vector<VariedSetting>& changes) {
  const auto spec = std::make_shared<const Spec>(read_spec(name, text, changes));
  const std::vector<std::size_t> roster = roster_of(*spec);
  Program program{.name = name,
                  .summary = spec->summary,
                  .size_means = "percent of the live sets",
                  .size = 100,
                  .max_size = 10'000,
                  .requests = kNoBound};
  program.paces_itself = true;
  program.threads = static_cast<unsigned>(roster.size());
  program.seed = spec->seed;
  program.settings = spec->settings;
  program.chosen_settings = spec->chosen_settings;
  program.thread_name = [spec, roster](unsigned index) {
    const std::size_t group = roster[index % roster.size()];
    unsigned ordinal = 0;
    for (unsigned i = 0; i <= index; ++i) ordinal += roster[i % roster.size()] == group ? 1 : 0;
    return fmt::format("{}-{}", spec->groups[group].name, ordinal);
  };
  program.start = [spec](Heap& heap, const Work& work) -> Started {
    const auto run = std::make_shared<SpecRun>(*spec, heap, work);
    return {[run](Mutator& m, const Share& share) {
              return std::make_unique<SpecThread>(m, share, *run);
            },
            [run] { return run->account(); }};
  };
  program.with_changes = [name, text](const auto& others) {
    return program_of(name, text, others);
  };
  return program;
}

}  // namespace

Program spec_program(const std::string& name, const std::string& text) {
  return program_of(name, text, {});
}

}  // namespace heapling
