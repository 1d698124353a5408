// json_text.h: text as a JSON string, for the writers that stream instead of building a document.
#pragma once

#include <string>
#include <string_view>

namespace heapling {

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// `to_json` gives the JSON of one item.
template <class Items, class ToJson>
std::string json_array(const Items& items, ToJson to_json) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ',';
    text += to_json(item);
  }
  return text + ']';
}

}  // namespace heapling
