// The one file that knows the command-line library, and the one that turns errors into statuses.
#include "heapling/lab/main.h"

#include <CLI/CLI.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/hotspot_flags.h"
#include "heapling/lab/spec.h"
#include "heapling/report/files/output_file.h"

namespace heapling {
namespace {

void declare(CLI::App& app, const Option& option) {
  const bool is_flag = option.value.empty();
  const bool is_optional = option.name.starts_with('[');
  const std::string name =
      is_optional ? option.name.substr(1, option.name.size() - 2) : option.name;
  CLI::Option* declared = is_flag ? app.add_flag(name) : app.add_option(name)->expected(1);
  declared->description(option.help)->type_name(option.value)->take_all();
  if (name.starts_with('-')) {
    declared->group(option.group);
  } else {
    declared->required(!is_optional);
  }
  if (name.ends_with("...")) declared->expected(1, -1)->allow_extra_args();
  if (is_flag) declared->disable_flag_override();
}

// CLI11 keeps each option's values apart, and a list of the turns in which they came.
// Arguments go first, since a mutator brings defaults for the options to override.
void take_in_order(const CLI::App& app, const Options& options) {
  std::vector<const CLI::Option*> declared = app.get_options();
  std::erase(declared, app.get_help_ptr());
  std::vector<std::size_t> taken(declared.size());
  std::vector<CLI::Option*> turns = app.parse_order();
  std::ranges::stable_partition(turns, &CLI::Option::get_positional);
  for (const CLI::Option* turn : turns) {
    const auto i = static_cast<std::size_t>(std::ranges::find(declared, turn) - declared.begin());
    options.at(i).take(turn->results().at(taken.at(i)++));
  }
}

ExitStatus dispatch(int argc, const char* const* argv, const Catalog& catalog) {
  CLI::App app{"A miniature VM heap, with a concurrent compacting collector.",
               program_invocation_short_name};
  app.set_version_flag("--version", "Heapling " HEAPLING_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Command> all = commands(catalog);
  for (const Command& command : all) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) declare(subcommand, option);
  }
  try {
    std::vector<std::string> words = with_flags_marked({argv + 1, argv + argc});
    std::ranges::reverse(words);  // CLI11 takes them from the back
    app.parse(words);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitStatus::kDone;
  } catch (const CLI::ParseError& mistake) {
    const bool no_command = app.get_subcommands().empty();
    throw std::invalid_argument{
        std::string{mistake.what()} +
        (no_command ? " (begin with a command, such as `run`: see --help)" : " (see --help)")};
  }
  for (const Command& command : all) {
    if (!app.got_subcommand(command.name)) continue;
    take_in_order(*app.get_subcommand(command.name), command.options);
    return command.execute();
  }
  throw std::invalid_argument{"give a command.\n\n" + app.help()};
}

int report(const std::exception& error, ExitStatus status) {
  complain(message_of(error));
  return static_cast<int>(status);
}

// A collector's thread has no caller to throw to. If the system refuses it memory the heap cannot
// go on, but the user is still owed the cause and the status.
void exit_on_uncaught_shortage() {
  // Made now, since there may be no memory for it then.
  static const std::string kMessage = message_of(std::bad_alloc{});
  static const std::terminate_handler kOtherwise = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::exception& error) {
      if (is_shortage(error)) {
        std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, kMessage.c_str());
        std::_Exit(static_cast<int>(ExitStatus::kOutOfMemory));
      }
    } catch (...) {
      kOtherwise();
    }
    kOtherwise();
  });
}

}  // namespace

int main(int argc, const char* const* argv, const Catalog& catalog) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past `ulimit -f` fails like any other
  try {
    exit_on_uncaught_shortage();
    Catalog whole = catalog;
    whole.file_kinds.push_back({".toml", "a spec: threads, phases and sites", spec_program});
    return static_cast<int>(dispatch(argc, argv, whole));
  } catch (const OutputError& error) {
    return report(error, ExitStatus::kUnwritable);
  } catch (const CompileError& error) {
    std::cerr << error.what() << '\n';
    return static_cast<int>(ExitStatus::kBadScript);
  } catch (const std::invalid_argument& error) {
    return report(error, ExitStatus::kBadInput);
  } catch (const std::exception& error) {
    return report(error, is_shortage(error) ? ExitStatus::kOutOfMemory : ExitStatus::kFailed);
  }
}

}  // namespace heapling
