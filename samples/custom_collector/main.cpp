// A collector of your own, with every command and sample mutator of the heapling program:
//   custom_collector check sticky
//   custom_collector run churn --collector sticky --report sticky.html
//
// It is mark-sweep with "sticky" marks, which gives generations without moving anything. A mark
// stays after a collection, and a marked object counts as old. So a young collection traces only
// the objects that are new. A full collection clears the marks first.
#include <heapling/gc/stop_the_world.h>
#include <heapling/lab/main.h>
#include <heapling/samples/mutators.h>

#include <algorithm>
#include <map>
#include <vector>

using namespace heapling;

class Sticky final : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

  // Takes the smallest gap that holds all that is wanted, or else the largest one.
  Range allocate(Bytes least, Bytes wanted) override {
    auto best = gaps_.lower_bound(wanted);
    if (best == gaps_.end() && !gaps_.empty()) --best;
    if (best == gaps_.end() || best->first < least) return space_.take(least, wanted);

    const Range gap = best->second;
    gaps_.erase(best);
    space_.reuse(gap);
    const Object split = gap.begin + std::min(wanted, gap.size());
    add_gap({split, gap.end});
    return {gap.begin, split};
  }

  void collect() override {
    clear_marks();
    trace();
    sweep();
    kept_by_full_ = kept_;
  }

  // Old objects that die stay until a full collection. It is due when the survivors have taken
  // half of the memory that the last one left free.
  std::optional<CycleKind> partial_kind() const override {
    if (kept_ > (kept_by_full_ + heap_size()) / 2) return {};
    return CycleKind::kYoung;
  }

  // Tracing stops at old objects. One of them can point to a new object only if the program has
  // written to it since the last collection, and then the slot is in the log.
  void collect_partly() override {
    for_each_logged_slot([&](Slot slot, Object) {
      if (slot.get()) shade(slot);
    });
    trace();
    sweep();
  }

 private:
  void shade(Slot slot) {
    if (mark(slot.get())) grey_.push_back(slot.get());
  }

  void trace() {
    for_each_root([&](Slot root) { shade(root); });
    while (!grey_.empty()) {
      const Object object = grey_.back();
      grey_.pop_back();
      for_each_slot(object, [&](Slot slot) { shade(slot); });
    }
    update_weak([&](Object object) { return is_marked(object) ? object : Object{}; });
  }

  void sweep() {
    gaps_.clear();
    space_.forget_gaps();
    kept_ = {};
    Object dead = space_.first();
    for (Object live = next_marked(dead, space_.top()); live != space_.top();
         live = next_marked(dead, space_.top())) {
      add_gap({dead, live});
      kept_ += live.size();
      dead = live.next();
    }
    space_.set_top(dead);
  }

  void add_gap(Range gap) {
    if (!gap) return;
    space_.free(gap);
    gaps_.emplace(gap.size(), gap);
  }

  Space space_ = add_space("heap", heap_size(), SpaceKind::kLogged);
  std::multimap<Bytes, Range> gaps_;  // by size
  std::vector<Object> grey_;          // marked, but not yet scanned
  Bytes kept_;                        // by the last collection
  Bytes kept_by_full_;
};

int main(int argc, char** argv) {
  const NamedCollector sticky = collector<Sticky>("sticky", "mark-sweep, with sticky marks");
  return heapling::main(argc, argv, {.mutators = samples::all(), .collectors = {sticky}});
}
