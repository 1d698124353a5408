#include "heapling/support/events/decision.h"

#include <array>

namespace heapling {

std::string_view name_of(Rule rule) {
  constexpr std::array kNames{"explicit",
                              "allocation-failure",
                              "injected",
                              "nursery-full",
                              "remembered-set-full",
                              "high-survival",
                              "probe",
                              "cramped-nursery",

                              "minimum-free",
                              "learning",
                              "acceleration",
                              "momentary-spike",
                              "average-rate",
                              "slow-spike",
                              "guaranteed-interval",
                              "allocation-threshold",
                              "always",
                              "custom"};
  static_assert(kNames.size() == static_cast<std::size_t>(Rule::kCustom) + 1);
  return kNames.at(static_cast<std::size_t>(rule));
}

std::string_view name_of(const Decision& decision) {
  return decision.rule == Rule::kCustom ? decision.name.text : name_of(decision.rule);
}

}  // namespace heapling
