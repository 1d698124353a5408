// --follow: picks the objects whose lives are told, and passes the heap's history on to them.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "heapling/heapling.h"
#include "heapling/inspect/story.h"
#include "heapling/lab/outputs/life.h"
#include "heapling/lab/outputs/output.h"
#include "heapling/report/terminal/table.h"
#include "heapling/runtime/heap_parts.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

using core::Life;
using Entry = core::History::Entry;
using Kind = core::History::Kind;

constexpr std::size_t kMostSubjects = 16;
constexpr std::size_t kMostCandidates = 1000;  // at a time, for `eventful`

struct Subject {
  enum class Kind : std::uint8_t { kType, kSample, kEventful };

  // A type answers to its whole name, and to that without its namespaces.
  bool is_of(std::string_view type) const {
    return kind == Kind::kType && (type == name || core::short_type_name(type) == name);
  }
  std::string title() const {
    if (kind == Kind::kEventful) return "The most eventful of " + counted(seen, "sample");
    return fmt::format("{} number {}", kind == Kind::kSample ? "Sample" : name, grouped(number));
  }

  std::string name;
  Kind kind = Kind::kType;
  std::uint64_t number = 1;
  std::uint64_t seen = 0;
  std::shared_ptr<Life> life{};
};

Subject parse_subject(std::string_view text) {
  Subject subject{std::string{trimmed(text)}};
  const std::size_t colon = subject.name.rfind(':');
  const std::optional<std::uint64_t> number =
      colon == std::string::npos ? std::nullopt : parse_count(subject.name.substr(colon + 1));
  if (number) subject.name.resize(colon);
  subject.number = number.value_or(1);
  if (subject.name == "sample") subject.kind = Subject::Kind::kSample;
  if (subject.name == "eventful") subject.kind = Subject::Kind::kEventful;
  if (subject.name.empty() || subject.number == 0 || parse_count(subject.name) ||
      subject.name.ends_with(':') || (number && subject.kind == Subject::Kind::kEventful)) {
    refuse("--follow", text, "TYPE, TYPE:N, sample, sample:N or eventful, with N from 1");
  }
  return subject;
}

class FollowOutput final : public Output {
 public:
  explicit FollowOutput(std::vector<Subject> subjects) : subjects_{std::move(subjects)} {}

  void begin(Heap& heap) override {
    parts_ = &heap.parts();
    parts_->inspector->history()->listener = [this](const Entry& entry) { hear(entry); };
    heap.sampling().observer = [this](const auto& allocation, const auto& origin) {
      allocated(allocation, origin);
    };
  }

  // Every story ends here, before the shares take their data apart.
  void inspect(Heap& heap) override {
    heap.inspect([&] {
      parts_->inspector->history()->listener = nullptr;
      heap.sampling().observer = nullptr;
      for (const auto& life : candidates_) consider(life);
      for (const Subject& subject : subjects_) {
        if (subject.life) subject.life->conclude();
      }
    });
  }

  void add_notes(RunNotes& notes) override {
    for (const Subject& subject : subjects_) {
      if (subject.life) notes.biographies.push_back(subject.life->biography(subject.title()));
    }
  }

  void commit(const RunResult& /*result*/) override {
    for (const Subject& subject : subjects_) {
      if (!subject.life) complain("--follow found nothing to follow: " + why_missed(subject));
    }
  }

 private:
  void allocated(const core::SlowAllocation& allocation,
                 const std::function<AllocationRecord()>& origin) {
    add_landmark(allocation.object);
    std::shared_ptr<Life> life;
    const auto follow = [&] {
      if (!life) {
        life = lives_.emplace_back(
            std::make_shared<Life>(parts_->view(), *parts_->inspector->history(), parts_->settings,
                                   landmarks_, allocation, origin()));
        by_address_[allocation.object.offset] = life.get();
      }
      return life;
    };
    for (Subject* subject : subjects_of(allocation.object.header().type())) {
      if (++subject->seen == subject->number) subject->life = follow();
    }
    if (!allocation.sample) return;
    for (Subject& subject : subjects_) {
      if (subject.kind == Subject::Kind::kSample && ++subject.seen == subject.number) {
        subject.life = follow();
      } else if (subject.kind == Subject::Kind::kEventful && candidates_.size() < kMostCandidates) {
        ++subject.seen;
        candidates_.push_back(follow());
      }
    }
  }

  const std::vector<Subject*>& subjects_of(core::TypeId type) {
    const auto [entry, is_new] = by_type_.try_emplace(type);
    for (Subject& subject : subjects_) {
      if (is_new && subject.is_of(core::type_of(type).name)) entry->second.push_back(&subject);
    }
    return entry->second;
  }

  void hear(const Entry& entry) {
    if (entry.kind == Kind::kPhase) return phase_began(entry);
    if (entry.kind == Kind::kFreed) return overwrite(entry.object, entry.words, {});
    if (entry.kind == Kind::kSlid) overwrite(entry.other, entry.words, entry.object);
    if (entry.kind == Kind::kRead) add_landmark(entry.object);
    Life* const life = at(entry.object);
    if (life != nullptr) {
      life->hear(entry);
      if (life->object()) by_address_[life->object().offset] = life;
    }
    Life* const overwritten = entry.kind == Kind::kWrite ? at(entry.other) : nullptr;
    if (overwritten != nullptr && overwritten != life) overwritten->hear(entry);
  }

  // An object that is still in this memory is dead, unless it is the one that is moving there.
  void overwrite(core::Object first, core::Words size, core::Object moving) {
    for (auto it = by_address_.lower_bound(first.offset);
         it != by_address_.end() && it->first < first.offset + size; ++it) {
      const core::Object object{it->first};
      if (object == moving || it->second->object() != object) continue;
      it->second->overwritten(!moving && parts_->settings.is_concurrent());
    }
  }

  // The concurrent collector needs none, since its regions are small.
  void add_landmark(core::Object object) {
    if (object && !parts_->settings.is_concurrent()) landmarks_.add(object);
  }

  Life* at(core::Object object) const {
    const auto found = by_address_.find(object.offset);
    return found != by_address_.end() ? found->second : nullptr;
  }

  void phase_began(const Entry& entry) {
    landmarks_.clear();
    for (const auto& life : lives_) life->hear(entry);
    if (entry.phase != Phase::kReset) return;
    // The from-space copies are gone, and so are the dead.
    by_address_.clear();
    for (const auto& life : lives_) {
      if (life->object()) by_address_[life->object().offset] = life.get();
    }
    const auto is_over = [](const auto& life) { return life->is_over(); };
    for (const auto& life : candidates_) {
      if (life->is_over()) consider(life);
    }
    std::erase_if(candidates_, is_over);
    std::erase_if(lives_, is_over);
  }

  void consider(const std::shared_ptr<Life>& life) {
    for (Subject& subject : subjects_) {
      if (subject.kind != Subject::Kind::kEventful) continue;
      if (!subject.life || life->variety() > subject.life->variety()) subject.life = life;
    }
  }

  std::string why_missed(const Subject& subject) const {
    if (subject.kind != Subject::Kind::kType) {
      return fmt::format("the run had {}. Try a smaller --sample-interval",
                         counted(subject.seen, "sample"));
    }
    if (subject.seen != 0 || by_type_.empty()) {
      return fmt::format("the run made {} of type '{}'", counted(subject.seen, "object"),
                         subject.name);
    }
    std::set<std::string_view> names;
    for (const auto& [type, subjects] : by_type_) {
      names.insert(core::short_type_name(core::type_of(type).name));
    }
    return fmt::format("the run made no '{}'; {}", subject.name,
                       suggestion(subject.name, {names.begin(), names.end()}));
  }

  core::HeapParts* parts_ = nullptr;
  core::Landmarks landmarks_;
  std::vector<Subject> subjects_;
  std::unordered_map<core::TypeId, std::vector<Subject*>> by_type_;
  std::vector<std::shared_ptr<Life>> lives_;       // those not yet over
  std::vector<std::shared_ptr<Life>> candidates_;  // of them, for `eventful`
  std::map<core::Offset, Life*> by_address_;
};

}  // namespace

std::unique_ptr<Output> follow_output(const std::vector<std::string>& subjects,
                                      Experiment& experiment) {
  if (subjects.size() > kMostSubjects) {
    throw std::invalid_argument{fmt::format("--follow can be given up to {} times", kMostSubjects)};
  }
  std::vector<Subject> parsed;
  for (const std::string& text : subjects) {
    parsed.push_back(parse_subject(text));
    if (parsed.back().kind != Subject::Kind::kType) experiment.heap.sample_for("--follow " + text);
  }
  experiment.heap.settings.history = true;
  return std::make_unique<FollowOutput>(std::move(parsed));
}

}  // namespace heapling
