// dashboard.h: the region map and the key figures, as text for a terminal.
//
// Each kind of region has a letter, so colour adds nothing that is needed. No line is wider than
// the screen, and there are fewer lines than it has.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "heapling/report/figures/cycle_tally.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

struct Screen {
  std::size_t columns = 80;
  std::size_t rows = 24;
  bool colour = true;
};

class Dashboard final : public Listener {
 public:
  Dashboard(std::string title, const Settings& resolved);

  void on(const Event& event) override;
  Seconds survey_interval() const override { return interval_; }

  // For any thread to call.
  std::vector<std::string> lines(const Screen& screen) const;

 private:
  std::vector<std::string> figures() const;

  const std::string title_;
  const Bytes heap_;
  std::size_t first_regions_;
  const Bytes region_;
  const Seconds interval_;
  const bool concurrent_;
  // Not the scheduler's kind of lock, since its other user is outside any schedule.
  mutable std::mutex mutex_;
  RegionsSurveyed survey_;
  BytesPerSecond rate_;
  bool has_young_ = concurrent_;  // any other collector shows it by using one
  CycleTally tally_;
  std::string last_trigger_;
};

}  // namespace heapling
