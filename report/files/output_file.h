// output_file.h: a file that is written whole or not at all.
//
// Invariant "complete or untouched": text goes to a temporary file beside the target, which
// replaces the target only in commit(). Opening it is also the test that the target can be
// written, so open outputs before the work that fills them. Pipes, terminals and /dev/stdout
// cannot be replaced, and are written directly.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

namespace heapling {

// Names the file and the cause.
class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// "-", /dev/stdout or /dev/stderr.
bool is_standard_stream(const std::filesystem::path& path);

// Throws std::invalid_argument if two options, which are the keys, name one file.
void check_distinct(const std::map<std::string, std::filesystem::path>& outputs);

class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);  // throws OutputError
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // A failed write throws nothing here: commit() reports it.
  std::ostream& stream() { return *stream_; }
  void commit();  // throws OutputError

 private:
  void open_temporary();
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;       // as the user gave it
  std::filesystem::path target_;     // with links followed
  std::filesystem::path temporary_;  // empty if written directly, and once committed
  std::ofstream file_;
  std::ostream* stream_ = &file_;
};

}  // namespace heapling
