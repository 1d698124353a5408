#include "heapling/report/files/json_text.h"

#include <nlohmann/json.hpp>

namespace heapling {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace heapling
