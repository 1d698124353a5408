// load_reader.h: rates and loads as people write them.
//
// Whatever follows a number, or a column's name, is either understood as its unit or refused.
#pragma once

#include <istream>
#include <string_view>

#include "heapling/lab/simulate/load.h"

namespace heapling {

// A size per second: "2G", "500 MiB/s". Throws std::invalid_argument.
BytesPerSecond parse_allocation_rate(std::string_view text);

// CSV with the columns time and rate. A unit goes in the cell ("20ms", "2G") or in the heading
// ("time (ms)", "rate_MiB/s"); without one they are seconds and bytes a second. A comment begins
// with "# ". A title above the heading, and decimal commas, are read as a spreadsheet means them.
// Throws std::invalid_argument, naming the line and the cause.
Load read_load(std::istream& csv);

}  // namespace heapling
