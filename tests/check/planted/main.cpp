// The heapling program, with collectors that each make one mistake that students make.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "heapling/gc/textbook.h"
#include "heapling/lab/main.h"

namespace heapling {
namespace {

// Each class below is a sound collector, but for the one mistake that its name asks for.
class Planted : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

 protected:
  bool makes(std::string_view mistake) const { return settings().collector.text() == mistake; }
};

class Copying final : public Planted {
 public:
  using Planted::Planted;

  Range allocate(Bytes least, Bytes wanted) override {
    if (makes("too-little")) return to_.take(8_B, least - 8_B);
    const Range range = to_.take(least, wanted);
    if (makes("same-memory-twice") && range && to_.top() - to_.first() > 100_KiB) {
      return {to_.first(), to_.first() + range.size()};
    }
    return range;
  }

  void collect() override {
    if (makes("nothing-freed")) return;
    misbehave();
    std::swap(from_, to_);
    for_each_root([&](Slot root) { root.set(forward(root.get())); });
    for (Object scan = to_.first(); scan != to_.top() && !makes("copies-not-scanned");
         scan = scan.next()) {
      for_each_slot(scan, [&](Slot slot) {
        const Object moved = forward(slot.get());
        if (!makes("slot-not-updated")) slot.set(moved);
      });
    }
    if (!makes("weak-forgotten")) {
      update_weak(
          [&](Object it) { return makes("live-weak-cleared") ? Object{} : it.forwardee(); });
    }
    if (!makes("from-space-not-cleared")) from_.clear();
  }

 private:
  Object forward(Object object) {
    if (makes("copied-twice")) return copy(object, to_);
    if (makes("forwardee-ignored") || !object.forwardee()) object.forward_to(copy(object, to_));
    return object.forwardee();
  }

  void misbehave() const {
    if (makes("chatty")) std::puts("collecting {");
    if (makes("crash")) std::raise(SIGSEGV);
    if (makes("exit")) std::_Exit(0);
    if (makes("throws")) std::vector<int>{}.at(0) = 1;
    if (makes("interrupts")) kill(getppid(), SIGINT);
    while (makes("waits-for-ever") || makes("interrupts")) pause();
    for (volatile bool endless = makes("endless-loop"); endless;) {
    }
  }

  Space to_ = add_space("lower half", heap_size() / 2);
  Space from_ = add_space("upper half", makes("spaces-too-large") ? heap_size() : heap_size() / 2);
};

class Sweeping final : public Planted {
 public:
  using Planted::Planted;

  Range allocate(Bytes least, Bytes wanted) override {
    const auto fits = std::ranges::find_if(gaps_, [&](Range it) { return it.size() >= least; });
    if (fits == gaps_.end() || makes("gaps-not-reused")) return space_.take(least, wanted);
    const Range taken{fits->begin, fits->begin + std::min(wanted, fits->size())};
    space_.reuse(*fits);
    fits->begin = taken.end;
    if (!makes("rest-of-gap-not-freed")) space_.free(*fits);
    return taken;
  }

  void collect() override {
    int roots = 0;
    for_each_root([&](Slot root) {
      if (!makes("root-missed") || ++roots != 2) shade(root.get());
    });
    while (!grey_.empty()) {
      const Object object = grey_.back();
      grey_.pop_back();
      scan(object);
    }
    if (!makes("dead-weak-kept")) {
      update_weak([&](Object it) { return is_marked(it) ? it : Object{}; });
    }
    sweep();
    if (!makes("marks-not-cleared")) clear_marks();
  }

 private:
  void shade(Object object) {
    if (makes("null-marked")) mark({});
    if (!mark(object)) return;
    if (makes("writes-in-object")) object.payload()[8] = std::byte{1};
    makes("recursion") ? scan(object) : grey_.push_back(object);
  }

  void scan(Object object) {
    for_each_slot(object, [&](Slot slot) { shade(slot.get()); });
  }

  void sweep() {
    gaps_.clear();
    if (!makes("gaps-counted-twice")) space_.forget_gaps();
    Object dead = space_.first();
    for (Object live = next_marked(dead, space_.top()); live != space_.top();
         live = next_marked(dead, space_.top())) {
      if (dead != live) {
        gaps_.push_back({dead, makes("gap-too-long") ? live + 8_B : live});
        space_.free(gaps_.back());
      }
      dead = live.next();
    }
    space_.set_top(dead);
  }

  Space space_ = add_space("heap", heap_size());
  std::vector<Object> grey_;
  std::vector<Range> gaps_;
};

class Sliding final : public Planted {
 public:
  using Planted::Planted;

  Range allocate(Bytes least, Bytes wanted) override { return space_.take(least, wanted); }

  void collect() override {
    textbook::mark_reachable(*this);
    std::map<Object, Object> places;
    Object free = space_.first();
    for (Object live = next_marked(free, space_.top()); live != space_.top();
         live = next_marked(live.next(), space_.top())) {
      places[live] = free;
      free = free + live.size();
    }
    const auto slide_all = [&] {
      std::vector<std::pair<Object, Object>> moves{places.begin(), places.end()};
      if (makes("slid-highest-first")) std::ranges::reverse(moves);
      for (const auto& [object, place] : moves) slide(object, place);
    };
    const auto update = [&](Slot slot) { slot.set(places[slot.get()]); };
    if (makes("slid-before-updating")) slide_all();
    for_each_root(update);
    if (makes("wrong-address")) {
      for_each_root([&](Slot root) { root.set(root.get() + 24_B); });
    }
    update_weak([&](Object it) { return places[it]; });
    for (const auto& [object, place] : places) for_each_slot(object, update);
    if (!makes("slid-before-updating")) slide_all();
    if (!makes("marks-left-behind")) clear_marks();
    space_.set_top(free);
  }

 private:
  Space space_ = add_space("heap", heap_size());
};

// It has only young collections, which is enough for the scenarios that it is tried in.
class Generational final : public Planted {
 public:
  using Planted::Planted;

  Range allocate(Bytes least, Bytes wanted) override {
    return (least > 256_KiB ? old_ : nursery_).take(least, wanted);
  }
  std::optional<CycleKind> partial_kind() const override { return CycleKind::kYoung; }
  void collect() override { collect_partly(); }

  void collect_partly() override {
    if (makes("born-old-not-scanned")) scanned_ = old_.top();
    if (!makes("remembered-set-ignored")) {
      for_each_logged_slot(
          [&](Slot slot, Object) { textbook::forward(*this, slot, nursery_, old_); });
    }
    textbook::copy_reachable(*this, nursery_, old_, scanned_);
    scanned_ = old_.top();
  }

 private:
  Space old_ = add_space("old", heap_size() / 2,
                         makes("stores-not-logged") ? SpaceKind::kPlain : SpaceKind::kOld);
  Space nursery_ = add_space("nursery", heap_size() / 2, SpaceKind::kYoung);
  Object scanned_ = old_.first();
};

template <class Algorithm>
void plant(Catalog& catalog, std::initializer_list<const char*> mistakes) {
  for (const char* name : mistakes) catalog.collectors.push_back(collector<Algorithm>(name, ""));
}

}  // namespace
}  // namespace heapling

int main(int argc, char** argv) {
  using namespace heapling;
  Catalog catalog;
  plant<Copying>(
      catalog, {"copying", "too-little", "same-memory-twice", "nothing-freed", "copies-not-scanned",
                "slot-not-updated", "weak-forgotten", "live-weak-cleared", "from-space-not-cleared",
                "copied-twice", "forwardee-ignored", "chatty", "crash", "exit", "throws",
                "interrupts", "waits-for-ever", "endless-loop", "spaces-too-large"});
  plant<Sweeping>(catalog, {"sweeping", "gaps-not-reused", "rest-of-gap-not-freed", "root-missed",
                            "dead-weak-kept", "marks-not-cleared", "null-marked",
                            "writes-in-object", "recursion", "gaps-counted-twice", "gap-too-long"});
  plant<Sliding>(catalog, {"sliding", "slid-before-updating", "slid-highest-first",
                           "marks-left-behind", "wrong-address"});
  plant<Generational>(catalog, {"generational", "born-old-not-scanned", "remembered-set-ignored",
                                "stores-not-logged"});
  return heapling::main(argc, argv, catalog);
}
