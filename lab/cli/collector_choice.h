// collector_choice.h: the collectors that a program offers, by name.
#pragma once

#include <string_view>
#include <vector>

#include "heapling/lab/catalog.h"

namespace heapling {

// The built-in ones, and then the catalog's. Throws std::invalid_argument if one of the catalog's
// has a name that is taken, or is not a word in lower case.
std::vector<NamedCollector> all_collectors(const Catalog& catalog);
// Throws std::invalid_argument, with a suggestion, if there is none of that name.
NamedCollector find_collector(std::string_view name, const Catalog& catalog);

}  // namespace heapling
