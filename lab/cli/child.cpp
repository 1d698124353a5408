#include "heapling/lab/cli/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "heapling/lab/cli/interrupt.h"

namespace heapling {
namespace {

constexpr int kPatienceMs = 200;  // between looks for an interrupt
constexpr std::size_t kLongestMessage = 4096;
constexpr int kCannotExecute = 127;  // as in a shell

// Returns -1 and sets errno if it cannot.
pid_t spawn(std::vector<std::string>& arguments, int messages) {
  std::vector<char*> argv{program_invocation_name};
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const pid_t parent = getpid();
  // Until exec the child has our handler, which would swallow the signal that tells it to stop.
  sigset_t stop;
  sigset_t before;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, &before);
  const pid_t child = fork();
  if (child == 0) std::signal(SIGTERM, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child != 0) return child;

  // An orphan would go on running, and disturb the timings of the sweep that resumes.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(messages, STDERR_FILENO);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  // Not by its path, which a rebuild could give to another program halfway through a sweep.
  if (getppid() == parent) execv("/proc/self/exe", argv.data());
  _exit(kCannotExecute);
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

Handover::Handover(const char* name)
    : descriptor_{memfd_create(name, 0)}, path{"/dev/fd/" + std::to_string(descriptor_)} {
  if (descriptor_ >= 0) return;
  throw std::system_error{errno, std::generic_category(), "cannot make a file for a run's result"};
}

Handover::~Handover() { close(descriptor_); }

ChildEnd run_child(std::vector<std::string> arguments) {
  std::array<int, 2> ends{-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? spawn(arguments, ends[1]) : -1;
  const int error = child < 0 ? errno : 0;
  close(ends[1]);
  ChildEnd end{.messages = error == 0 ? listen(child, ends[0]) : ""};
  close(ends[0]);
  if (error != 0) {
    throw std::system_error{
        error, std::generic_category(),
        error == EAGAIN ? "cannot start a run (raise `ulimit -u`)" : "cannot start a run"};
  }
  int status = 0;
  waitpid(child, &status, 0);
  end.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return end;
}

}  // namespace heapling
