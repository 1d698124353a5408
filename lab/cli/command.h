// command.h: a command and its options, as data. To add one, write its file and list it here.
//
// Options are taken in the order typed, so the last word stands, and a command checks how they
// combine and opens its outputs before it does any work.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "heapling/lab/catalog.h"
#include "heapling/lab/cli/refusal.h"

namespace heapling {

enum class ExitStatus : std::uint8_t {
  kDone = 0,
  kUnwritable = 1,  // also by throwing OutputError
  kBadInput = 2,    // also by throwing std::invalid_argument
  kOutOfMemory = 3,
  kBrokenHeap = 4,
  kBadScript = 65,  // by throwing CompileError
  kFailed = 70,
  kInterrupted = 130,
};

struct Option {
  std::string group;
  // "--threads". Without dashes it is an argument: "required", "[optional]" or "several...".
  std::string name;
  std::string value;  // "N"; empty for a flag, which takes "true"
  std::string help;
  std::function<void(const std::string&)> take;  // throws std::invalid_argument
};

using Options = std::vector<Option>;

struct Command {
  std::string name;
  std::string summary;
  Options options;
  std::function<ExitStatus()> execute;  // owns what the options write to
};

Command run_command(const Catalog& catalog);
Command sweep_command(const Catalog& catalog);
Command simulate_command(const Catalog& catalog);
Command check_command(const Catalog& catalog);
Command report_command();
Command list_command(const Catalog& catalog);

inline std::vector<Command> commands(const Catalog& catalog) {
  return {run_command(catalog),   sweep_command(catalog), simulate_command(catalog),
          check_command(catalog), report_command(),       list_command(catalog)};
}

// Whether the system or the heap ran out of memory, addresses, threads or mappings.
bool is_shortage(const std::exception& error);
// Its what(), or for a bare std::bad_alloc the cause and the fix.
std::string message_of(const std::exception& error);

// A result, to standard output. Throws OutputError.
void print(std::string_view text);
// A message, to standard error, after the program's name.
void complain(std::string_view message);

}  // namespace heapling
