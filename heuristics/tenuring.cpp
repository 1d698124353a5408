#include "heapling/heuristics/tenuring.h"

#include <algorithm>

namespace heapling {

unsigned tenuring_threshold(const Census& census, unsigned last, const Tuning& tuning) {
  if (!tuning.adaptive_tenuring) return tuning.fixed_tenuring_age;
  const unsigned highest = std::min(tuning.max_tenuring_age, last + 1);
  for (unsigned age = highest; age >= std::max(tuning.min_tenuring_age, 1U); --age) {
    const Cohort& cohort = census.at(age - 1);  // whose survivors have now reached `age`
    if (cohort.collected > tuning.tenuring_cohort &&
        cohort.mortality() > tuning.tenuring_mortality) {
      return std::min(age + 1, highest);
    }
  }
  return tuning.min_tenuring_age;
}

}  // namespace heapling
