// built_in_collectors.cpp: the list that gc/collectors.h promises.
#include "heapling/gc/textbook.h"

namespace heapling {

std::vector<NamedCollector> built_in_collectors() {
  using namespace textbook;
  return {none(),
          semispace(),
          mark_sweep(),
          mark_compact(),
          ref_count(),
          serial(),
          {"concurrent", "marks and evacuates while the program runs; generational"}};
}

}  // namespace heapling
