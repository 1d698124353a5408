// temporary_file.h: a hidden file that does not stay, even if its process is killed.
//
// Its owner holds a lock on it, and the kernel releases that lock however the owner ends. So a
// file that can be locked has been abandoned, and the next one made in its folder removes it.
#pragma once

#include <filesystem>

namespace heapling {

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& folder);  // throws std::system_error
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();  // removes it, unless it has been renamed

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace heapling
