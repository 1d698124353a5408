#include "heapling/support/events/phase.h"

#include <array>

namespace heapling {

std::string_view name_of(CycleKind kind) {
  constexpr std::array kNames{"young", "promotion", "major", "degenerated", "full"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Phase phase) {
  constexpr std::array kNames{"init-mark", "mark",           "final-mark",   "select",  "flip",
                              "evacuate",  "final-evacuate", "forward-weak", "cleanup", "reset",
                              "relabel",   "degenerated",    "partial",      "full"};
  return kNames.at(static_cast<std::size_t>(phase));
}

}  // namespace heapling
