#include "heapling/report/files/output_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <iostream>
#include <system_error>
#include <utility>

namespace heapling {

namespace fs = std::filesystem;

bool is_standard_stream(const fs::path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr";
}

void check_distinct(const std::map<std::string, fs::path>& outputs) {
  std::map<fs::path, std::string> taken;
  for (const auto& [option, path] : outputs) {
    if (path == "/dev/null") continue;
    std::error_code found_on_opening;
    fs::path place = path == "-" ? "/dev/stdout" : path;
    if (!is_standard_stream(path)) {
      place = fs::weakly_canonical(fs::absolute(path, found_on_opening), found_on_opening);
    }
    const auto [other, is_first] = taken.emplace(place, option);
    if (is_first || found_on_opening) continue;
    throw std::invalid_argument{
        fmt::format("{} and {} would both write to '{}': give each a file of its own",
                    other->second, option, path.string())};
  }
}

OutputFile::OutputFile(fs::path path) : path_{std::move(path)} {
  // Opened again, a redirected standard stream would get a second offset and overwrite itself.
  if (is_standard_stream(path_)) {
    stream_ = path_ == "/dev/stderr" ? &std::clog : &std::cout;
    stream_->clear();  // so that a write is tried again, and fails with its own cause
    return;
  }
  std::error_code absent;
  const fs::file_status status = fs::status(path_, absent);
  if (fs::is_directory(status)) fail(EISDIR);
  if (fs::is_other(status) || path_.parent_path() == "/dev/fd") {
    file_.open(path_, std::ios::binary | std::ios::app);
  } else {
    open_temporary();
  }
  if (!file_) fail(errno);
  if (fs::is_regular_file(status)) fs::permissions(temporary_, status.permissions(), absent);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::open_temporary() {
  static std::atomic<unsigned> serial;  // only tells names apart, so it pairs with nothing
  std::error_code error;
  target_ = fs::weakly_canonical(path_, error);
  if (error) fail(error.value());
  if (!target_.has_filename()) fail(ENOENT);
  if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail(errno);
  temporary_ = target_.parent_path() / fmt::format(".heapling-{}-{}.part", getpid(), serial++);
  file_.open(temporary_, std::ios::binary);
}

void OutputFile::commit() {
  errno = 0;
  stream_->flush();
  if (file_.is_open()) file_.close();
  if (!*stream_) fail(errno != 0 ? errno : EIO);
  if (temporary_.empty()) return;
  std::error_code error;
  fs::rename(temporary_, target_, error);
  if (error) fail(error.value());
  temporary_.clear();
}

void OutputFile::fail(int error) const {
  throw OutputError{
      fmt::format("cannot write '{}': {}", path_.string(), std::generic_category().message(error))};
}

}  // namespace heapling
