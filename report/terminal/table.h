// table.h: figures laid out for a terminal.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace heapling {

using TableRow = std::vector<std::string>;

// Lines of columns as wide as their widest cell. `alignment` has a < or > for each column.
std::vector<std::string> table_lines(const std::vector<TableRow>& rows, std::string_view alignment);

// Text as a cell of CSV, which no spreadsheet takes for a formula.
std::string csv_cell(std::string_view text);

// "1,234,567"
std::string grouped(std::uint64_t count);
// "1 thread", "2,000 threads"
std::string counted(std::uint64_t count, std::string_view noun);
// An amount in one of a Figure's units: "1.50 GiB/s", "12.3 ms", "0.52%", "1,234".
std::string figure_text(double value, std::string_view unit);
// "average-rate 1,200, learning 5"
std::string by_frequency(const std::map<std::string_view, std::uint64_t>& counts);

}  // namespace heapling
