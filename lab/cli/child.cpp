#include "heapling/lab/cli/child.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "heapling/lab/cli/interrupt.h"

namespace heapling {
namespace {

constexpr int kPatienceMs = 200;  // between looks for an interrupt
constexpr std::size_t kLongestMessage = 4096;

int spawn(pid_t& child, std::vector<std::string>& arguments, int messages) {
  std::vector<char*> argv{program_invocation_name};
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // Not by its path, which a rebuild could give to another program halfway through a sweep.
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Until the child ends, which closes its end of the pipe.
std::string listen(pid_t child, int messages) {
  std::string text;
  std::array<char, kLongestMessage> chunk{};
  for (bool told = false;;) {
    if (interrupted() && !std::exchange(told, true)) kill(child, SIGTERM);
    if (pollfd ready{messages, POLLIN, 0}; poll(&ready, 1, kPatienceMs) <= 0) continue;
    const ssize_t count = read(messages, chunk.data(), chunk.size());
    if (count <= 0) return text;
    text.append(chunk.data(), count);
    if (text.size() > kLongestMessage) text.erase(0, text.size() - kLongestMessage);
  }
}

}  // namespace

ChildEnd run_child(std::vector<std::string> arguments) {
  std::array<int, 2> ends{-1, -1};
  pid_t child = 0;
  const int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? spawn(child, arguments, ends[1]) : errno;
  close(ends[1]);
  ChildEnd end{.messages = error == 0 ? listen(child, ends[0]) : ""};
  close(ends[0]);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start a run"};
  int status = 0;
  waitpid(child, &status, 0);
  end.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return end;
}

}  // namespace heapling
