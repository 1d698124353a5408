// Samples two loops, and sets each site's estimate beside its true bytes.
#include <cmath>
#include <random>
#include <vector>

#include "../verdict.h"
#include ANSWER

namespace {

constexpr double kMean = 4096;

struct Site {
  double size;
  int times;  // in each turn of the loop
  double estimate = 0;
};

void try_loop(Verdict& verdict, const char* name, int turns, std::vector<Site> sites) {
  std::mt19937 random{1};
  double gaps = 0;
  double drawn = 0;
  const auto draw = [&] {
    const double gap = next_gap((random() + 1.0) / 0x1p32, kMean);
    gaps += gap;
    ++drawn;
    return gap;
  };
  double left = draw();
  for (int turn = 0; turn < turns; ++turn) {
    for (Site& site : sites) {
      for (int i = 0; i < site.times; ++i) {
        if ((left -= site.size) > 0) continue;
        site.estimate += weight(site.size, kMean);
        left = draw();
      }
    }
  }
  if (!(std::abs((gaps / drawn / kMean) - 1) <= 0.05)) {
    verdict.add(false,
                fmt::format("{}: the mean gap is {:.0f}, not {}", name, gaps / drawn, kMean));
  }
  for (const Site& site : sites) {
    const double percent = 100 * site.estimate / (site.size * site.times * turns);
    verdict.add(std::abs(percent - 100) <= 5,
                fmt::format("{}: objects of {:.0f} bytes are estimated at {:.0f}% of the truth",
                            name, site.size, percent));
  }
}

}  // namespace

int main() {
  Verdict verdict;
  try_loop(verdict, "a steady beat", 1'000'000, {{48, 1}, {80, 1}});
  try_loop(verdict, "mixed sizes", 20'000, {{64, 64}, {kMean, 1}, {8 * kMean, 1}});
  return verdict.announce();
}
