// setting_table.h: every setting by name, as text.
//
// A setting's name, range, meaning and HotSpot flag are in one row of one table, and its default is
// its initialiser in Settings. Options, listings, results and the range checks of resolve() all
// read that row, so none can disagree with another.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "heapling/support/settings/settings.h"

namespace heapling {

struct Setting {
  std::string_view name;
  std::string_view hotspot;  // what follows -XX:, or empty
  std::string_view meaning;
  std::string range;
  std::function<bool(Settings&, std::string_view)> parse;  // changes nothing if it fails
  std::function<std::string(const Settings&)> print;       // what parse() takes back
  std::string_view hotspot_unit{};                         // of a bare number in the flag
  bool is_tuning = false;                                  // a constant of the heuristics

  // Throws std::invalid_argument, naming the setting and its range.
  void set(Settings& settings, std::string_view text) const;
};

std::span<const Setting> setting_table();

// -XX:-UseTLAB is {"UseTLAB", "false"}, and -Xmx1g is {"MaxHeapSize", "1g"}. Any other option of
// the `java` command is all name.
struct HotSpotFlag {
  std::string name{};
  std::string value{};
};

HotSpotFlag parse_hotspot_flag(std::string_view text);
const Setting* setting_for(const HotSpotFlag& flag);  // or null

// These throw std::invalid_argument, naming what was not understood.
const Setting& find_setting(std::string_view name);
void set_hotspot_flag(Settings& settings, std::string_view text);  // -Xmx1g, -XX:-UseTLAB

}  // namespace heapling
