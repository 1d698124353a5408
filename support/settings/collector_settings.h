// collector_settings.h: which settings the chosen collector reads.
#pragma once

#include <string_view>

#include "heapling/support/settings/settings.h"

namespace heapling {

// The concurrent collector has every setting. The others have those of the heap itself, of TLABs,
// of sampling and of checking.
bool collector_has(const Settings& settings, std::string_view name);

}  // namespace heapling
