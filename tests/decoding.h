// Enough to read the numbers back from a JFR file or a pprof profile.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "catch.h"

struct JfrCursor {
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(file.at(at++));
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
  }
  std::uint64_t header_field(std::size_t offset) const {
    std::uint64_t value = 0;
    for (const unsigned char byte : file.substr(at + offset, 8)) value = value << 8U | byte;
    return value;
  }

  std::string_view file;
  std::size_t at = 0;
};

inline std::string gunzip(const std::string& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  std::string plain(1U << 16U, '\0');
  plain.resize(gzread(file, plain.data(), plain.size()));
  CHECK(gzdirect(file) == 0);
  gzclose(file);
  return plain;
}
