// none.cpp: allocates, and never collects. HotSpot calls this collector Epsilon.
//
// It is the baseline for every cost: whatever time another collector takes beyond this one is the
// price of reusing memory. The program runs out of memory once it has allocated the heap's size.
#include "heapling/gc/textbook.h"

namespace heapling::textbook {
namespace {

class None final : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

  Range allocate(Bytes least, Bytes wanted) override { return space_.take(least, wanted); }
  void collect() override {}
  bool ever_collects() const override { return false; }

 private:
  Space space_ = add_space("heap", heap_size());
};

}  // namespace

NamedCollector none() { return collector<None>("none", "never collects"); }

}  // namespace heapling::textbook
