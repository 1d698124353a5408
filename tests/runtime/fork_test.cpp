// A child of fork() has the heap's memory, and none of its threads.
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "catch.h"
#include "heapling/support/platform/sanitizers.h"
#include "objects.h"

namespace heapling::test {
namespace {

// Forks while cycles are under way, and gives the status of a child that runs `act`, leaves the
// heap and destroys it. A child that hangs is killed, and gives -1.
int status_of_child(const Settings& settings, const std::function<int(Mutator&)>& act) {
  pid_t child = 0;
  int status = 0;
  {
    Heap heap{settings};
    Global<Node> kept;
    heap.run([&](Mutator& m) {
      kept.set(m, list(m, 20'000));
      make_garbage(m, 8_MiB);
      child = fork();
      if (child != 0) return;
      alarm(20);
      status = act(m);
    });
  }
  if (child == 0) _exit(status);
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int collects(Mutator& m) try {
  const Root head{m, list(m, 1000)};
  make_garbage(m, 8_MiB);
  m.collect();
  return sum(head) == sum_to(1000) ? 0 : 1;
} catch (const UsageError& refusal) {
  return std::string_view{refusal.what()}.find("fork()") != std::string_view::npos ? 3 : 1;
}

TEST_CASE("a child of fork is refused its parent's heap at once, and can leave or exec") {
  const Settings busy{.max_size = 4_MiB, .heuristics = Heuristics::kAggressive};
  CHECK(status_of_child(busy, collects) == 3);
  CHECK(status_of_child(busy, [](Mutator&) { return 5; }) == 5);
  CHECK(status_of_child(busy, [](Mutator& m) {
          try {
            m.heap().sleep(Seconds{1});
            return 0;
          } catch (const UsageError&) {
            return 3;
          }
        }) == 3);
  CHECK(status_of_child(
            busy, [](Mutator&) { return execl("/bin/sh", "sh", "-c", "exit 6", nullptr); }) == 6);
}

TEST_CASE("a child of fork can use a new heap, or one under a schedule") {
  if (core::kAsan || core::kTsan) return;  // whose own locks and threads do not survive a fork
  CHECK(status_of_child(verified(), [](Mutator&) { return Heap{verified()}.run(collects); }) == 0);
  CHECK(status_of_child(scheduled(1), collects) == 0);
}

}  // namespace
}  // namespace heapling::test
