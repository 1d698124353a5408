// large_pages.cpp: preloaded, it makes madvise treat the heap as a kernel with pages of PAGE_KIB
// does. The start of a range must be aligned, and the length is rounded up to whole pages.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

extern "C" int madvise(void* start, std::size_t length, int advice) {
  constexpr std::size_t kPage = std::size_t{PAGE_KIB} << 10U;
  constexpr std::uintptr_t kEndOfHeaps = std::uintptr_t{32} << 30U;
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  if (address < kEndOfHeaps) {
    if (address % kPage != 0) {
      errno = EINVAL;
      return -1;
    }
    length = (length + kPage - 1) / kPage * kPage;
  }
  return static_cast<int>(syscall(SYS_madvise, start, length, advice));
}
