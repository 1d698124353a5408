// The heapling program, run as a user runs it.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <string>
#include <vector>

#include "scratch.h"

struct Finished {
  int status;
  std::string out;
  std::string err;
};

// Runs in `folder`, with `arguments` split at blanks.
class Launched {
 public:
  Launched(const Scratch& folder, const std::string& arguments) {
    std::vector<std::string> words{HEAPLING_PROGRAM};
    std::istringstream split{arguments};
    for (std::string word; split >> word;) words.push_back(word);
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, streams_.path("out").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, 2, streams_.path("err").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addchdir_np(&actions, folder.root().c_str());
    const int error = posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error{"cannot start " + words[0]};
  }

  pid_t pid() const { return pid_; }

  // Death by a signal gives a negative status.
  Finished wait() const {
    int status = 0;
    waitpid(pid_, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), streams_.read("out"),
            streams_.read("err")};
  }

 private:
  Scratch streams_;
  pid_t pid_ = 0;
};

inline Finished launch(const std::string& arguments, const Scratch& folder = {}) {
  return Launched{folder, arguments}.wait();
}
