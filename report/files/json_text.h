// json_text.h: text as a JSON string, for the writers that stream instead of building a document.
#pragma once

#include <string>
#include <string_view>

namespace heapling {

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace heapling
