// serial.cpp: two generations (Ungar, 1984), with the heap divided as in Appel, 1989.
//
//   | old objects | room for the nursery's survivors | nursery |
//
// Most objects die young. So a young collection looks only at the nursery: it copies the survivors
// to the old generation, as semispace.cpp does. The nursery takes half of the free memory, so that
// the survivors always fit. When the old generation has grown too far, a full collection compacts
// the whole heap, as mark_compact.cpp does.
//
// A young collection does not trace old objects. But one of them may hold the only reference to a
// young object. So the store barrier remembers each old slot that is given a young object.
#include <algorithm>

#include "heapling/gc/textbook.h"

namespace heapling::textbook {
namespace {

class Serial final : public StopTheWorld {
 public:
  explicit Serial(core::StoppedHeap& heap) : StopTheWorld(heap) { divide(); }

  // A large object is born old.
  Range allocate(Bytes least, Bytes wanted) override {
    if (least <= (end_ - nursery_.first()) / 2) return nursery_.take(least, wanted);
    const bool nursery_empty = nursery_.top() == nursery_.first();
    if (least > old_.room() && least <= free() && nursery_empty) divide(least);
    return old_.take(least, wanted);
  }

  std::optional<CycleKind> partial_kind() const override {
    const bool survivors_fit = old_.room() >= nursery_.top() - nursery_.first();
    if (!survivors_fit || free() < free_after_full_ / 2) return {};
    return CycleKind::kYoung;
  }

  void collect_partly() override {
    for_each_logged_slot([&](Slot slot, Object) { forward(*this, slot, nursery_, old_); });
    // A constructor runs no barrier. So the scan begins with the objects that were born old.
    copy_reachable(*this, nursery_, old_, scanned_);
    scanned_ = old_.top();
    divide();
  }

  // For a moment the old generation is the whole heap.
  void collect() override {
    const Object top = nursery_.top();
    nursery_.set_bounds({end_, end_});
    old_.set_bounds({old_.first(), end_});
    old_.set_top(top);
    compact(*this, old_);
    scanned_ = old_.top();
    free_after_full_ = free();
    divide();
  }

 private:
  Bytes free() const { return end_ - old_.top(); }

  // Only while the nursery is empty. `promised` is for an object that is about to be born old.
  void divide(Bytes promised = {}) {
    Bytes size = (free() - promised) / 2;
    if (settings().nursery_size != Bytes{}) size = std::min(size, settings().nursery_size);
    size = 32_KiB * (size.count / (32_KiB).count);
    const Object boundary = old_.first() + (heap_size() - size);
    old_.set_bounds({old_.first(), boundary});
    nursery_.set_bounds({boundary, end_});
  }

  Space old_ = add_space("old generation", heap_size(), SpaceKind::kOld);
  Space nursery_ = add_space("nursery", {}, SpaceKind::kYoung);
  Object end_ = nursery_.end();
  Object scanned_ = old_.first();  // no old object below this is new
  Bytes free_after_full_ = heap_size();
};

}  // namespace

NamedCollector serial() {
  return collector<Serial>("serial", "copies a nursery, and compacts an old generation");
}

}  // namespace heapling::textbook
