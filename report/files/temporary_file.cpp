#include "heapling/report/files/temporary_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace heapling {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".heapling-";
constexpr std::string_view kSuffix = ".part";

void remove_abandoned(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}, end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) continue;
    const int file = open(entry->path().c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) continue;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlink(entry->path().c_str());
    close(file);
  }
}

}  // namespace

TemporaryFile::TemporaryFile(const fs::path& folder) {
  remove_abandoned(folder);
  std::random_device random;
  while (true) {
    path_ = folder / fmt::format("{}{:08x}{:08x}{}", kPrefix, random(), random(), kSuffix);
    lock_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (lock_ < 0) throw std::system_error{errno, std::generic_category()};
    flock(lock_, LOCK_EX);
    // Until it was locked, another process could take it for abandoned.
    if (access(path_.c_str(), F_OK) == 0) return;
    close(lock_);
  }
}

TemporaryFile::~TemporaryFile() {
  unlink(path_.c_str());
  close(lock_);
}

}  // namespace heapling
