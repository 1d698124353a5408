#include "heapling/report/run_result.h"

namespace heapling {

Bytes RunResult::mean_tlab() const {
  const TlabStatistics& tlab = statistics.total.tlab;
  return tlab.refills == 0 ? Bytes{} : tlab.received / tlab.refills;
}

Amount RunResult::sampled() const {
  Amount total;
  for (const ProfileRow& type : types) total += type.allocated;
  return total;
}

double RunResult::sampling_error_percent() const {
  const double truth = as_double(statistics.total.allocated);
  return truth == 0 ? 0 : 100 * (sampled().bytes.value - truth) / truth;
}

}  // namespace heapling
