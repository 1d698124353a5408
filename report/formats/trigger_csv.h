// trigger_csv.h: the decision record as CSV.
//
// A figure that an evaluation did not have is an empty cell. Each cycle's rows end with the one
// that started it, the only one with a rule.
#pragma once

#include <ostream>

#include "heapling/support/events/events.h"

namespace heapling {

class TriggerCsv final : public Listener {
 public:
  // Writes the heading at once.
  explicit TriggerCsv(std::ostream& out);

  void on(const Event& event) override;
  bool wants_trigger_record() const override { return true; }

 private:
  std::ostream& out_;
};

}  // namespace heapling
