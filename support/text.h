// text.h: numbers, sizes and times as people type and read them.
//
// A parser takes all of its input or none. "20O" is not 20, and a number too large to hold is not
// the largest one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "heapling/support/units.h"

namespace heapling {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

// Each ignores case and surrounding blanks, and refuses what is negative or not finite.
std::optional<std::uint64_t> parse_count(std::string_view text);  // 30000, 30,000 or 30_000
std::optional<double> parse_number(std::string_view text);
std::optional<Bytes> parse_size(std::string_view text);    // 2048, 2k, 2KB, 2 KiB, 1.5G
std::optional<Seconds> parse_time(std::string_view text);  // 100us, 5ms, 2m; a bare number is s

// As one would type it, losing nothing: "256M", "1536K", "100us".
std::string exact_text(Bytes size);
std::string exact_text(Seconds time);

// To three figures: "1.50 MiB", "12.3 ms".
std::string rounded_text(Bytes size);
std::string rounded_text(Seconds time);

}  // namespace heapling
