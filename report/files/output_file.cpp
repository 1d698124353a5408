#include "heapling/report/files/output_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <system_error>
#include <utility>

namespace heapling {

namespace fs = std::filesystem;

std::string write_failure(int error) {
  return std::generic_category().message(error) + (error == EFBIG ? ": raise `ulimit -f`" : "");
}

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
    relay_.to = (path_ == "/dev/stderr" ? std::clog : std::cout).rdbuf();
    return;
  }
  std::error_code absent;
  const fs::file_status status = fs::status(path_, absent);
  if (fs::is_directory(status)) fail(EISDIR);
  if (!fs::is_other(status) && path_.parent_path() != "/dev/fd") open_temporary();
  relay_.to = file_.open(temporary_ ? temporary_->path() : path_, std::ios::binary | std::ios::app);
  if (relay_.to == nullptr) fail(errno);
  if (temporary_ && fs::is_regular_file(status)) {
    fs::permissions(temporary_->path(), status.permissions(), absent);
  }
}

void OutputFile::open_temporary() try {
  target_ = fs::weakly_canonical(path_);
  if (!target_.has_filename()) fail(ENOENT);
  if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail(errno);
  temporary_.emplace(fs::absolute(target_).parent_path());
} catch (const std::system_error& error) {
  fail(error.code().value());
}

void OutputFile::commit() {
  relay_.sync();
  if (file_.is_open()) relay_.check(file_.close() != nullptr);
  if (relay_.error != 0 || !stream_) fail(relay_.error != 0 ? relay_.error : EIO);
  if (!temporary_) return;
  std::error_code error;
  fs::rename(temporary_->path(), target_, error);
  if (error) fail(error.value());
  temporary_.reset();
}

void OutputFile::fail(int error) const {
  throw OutputError{fmt::format("cannot write '{}': {}", path_.string(), write_failure(error))};
}

OutputFile::Relay::int_type OutputFile::Relay::overflow(int_type letter) {
  const char text = traits_type::to_char_type(letter);
  return xsputn(&text, 1) == 1 ? letter : traits_type::eof();
}

std::streamsize OutputFile::Relay::xsputn(const char* text, std::streamsize size) {
  return check(to->sputn(text, size) == size) ? size : 0;
}

int OutputFile::Relay::sync() { return check(to->pubsync() == 0) ? 0 : -1; }

bool OutputFile::Relay::check(bool succeeded) {
  if (!succeeded && error == 0) error = errno != 0 ? errno : EIO;
  return succeeded;
}

}  // namespace heapling
