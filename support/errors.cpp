#include "heapling/support/errors.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace heapling {

OutOfMemory::OutOfMemory(Bytes requested, Bytes live_size, Bytes heap_limit)
    : request(requested),
      live(live_size),
      limit(heap_limit),
      message_(fmt::format(
          "out of memory: no room for {} bytes{} in a heap limited to {} bytes", request.count,
          live == Bytes{} ? "" : fmt::format(", with {} bytes live", live.count), limit.count)) {}

void core::abort_with(const char* complaint) noexcept {
  static_cast<void>(std::fprintf(stderr, "heapling: %s\n", complaint));
  std::abort();
}

}  // namespace heapling
