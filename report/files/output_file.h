// output_file.h: a file that is written whole or not at all.
//
// Text goes to a temporary file beside the target, which replaces the target only in commit().
// Opening it is also the test that the target can be written, so open outputs before the work that
// fills them. Pipes, terminals and /dev/stdout cannot be replaced, and are written directly.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "heapling/report/files/temporary_file.h"

namespace heapling {

// Names the file and the cause.
class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An errno value in words, with the limit behind it if there is one.
std::string write_failure(int error);

// "-", /dev/stdout or /dev/stderr.
bool is_standard_stream(const std::filesystem::path& path);

// Throws std::invalid_argument if two options, which are the keys, name one file.
void check_distinct(const std::map<std::string, std::filesystem::path>& outputs);

class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);  // throws OutputError
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // A failed write throws nothing here: commit() reports it.
  std::ostream& stream() { return stream_; }
  void commit();  // throws OutputError

 private:
  // Passes text on, and remembers why the first write failed. A stream remembers only that it did.
  struct Relay final : std::streambuf {
    int_type overflow(int_type letter) override;
    std::streamsize xsputn(const char* text, std::streamsize size) override;
    int sync() override;
    bool check(bool succeeded);

    std::streambuf* to = nullptr;
    int error = 0;
  };

  void open_temporary();
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;              // as the user gave it
  std::filesystem::path target_;            // with links followed
  std::optional<TemporaryFile> temporary_;  // none if written directly, and once committed
  std::filebuf file_;
  Relay relay_;
  std::ostream stream_{&relay_};
};

}  // namespace heapling
