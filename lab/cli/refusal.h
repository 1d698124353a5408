// refusal.h: how a value that the user typed is checked and turned down.
//
// A refusal repeats what was typed, and says what would do instead.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "heapling/report/figures/run_notes.h"
#include "heapling/support/units.h"

namespace heapling {

// Throws std::invalid_argument: "--threads cannot be '0': it takes 1 to 4,096".
[[noreturn]] void refuse(std::string_view option, std::string_view text, std::string_view range);
std::uint64_t count_within(std::string_view option, std::string_view text, std::uint64_t least,
                           std::uint64_t most);
Seconds time_within(std::string_view option, std::string_view text, Seconds least, Seconds most);
// At the last "=", since a site's name may hold one.
VariedSetting split_assignment(std::string_view option, std::string_view text);

// The one of `names` that the fewest edits turn `typed` into.
std::string_view nearest(std::string_view typed, const std::vector<std::string_view>& names);
// "did you mean 'size'?" if one of `names` is near, and otherwise what they are.
std::string suggestion(std::string_view typed, const std::vector<std::string_view>& names);

}  // namespace heapling
