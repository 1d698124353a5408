// heapling check: sound collectors pass, and each planted mistake is explained.
#include <nlohmann/json.hpp>

#include "catch.h"
#include "heapling/lab/check/scenarios.h"
#include "heapling/support/platform/sanitizers.h"
#include "lab/program.h"

namespace heapling {
namespace {

using check::scenarios;
using nlohmann::json;

constexpr bool kSanitized = core::kAsan || core::kTsan;

struct Mistake {
  std::string collector;
  std::string scenario;
  std::string cause;
  std::vector<std::string> words;
  std::string options{};
};

void check_explained(const Mistake& mistake) {
  CAPTURE(mistake.collector);
  const Finished run = launch("check " + mistake.collector + " --json --scenario " +
                              mistake.scenario + " " + mistake.options);
  CHECK(run.status == 4);
  CHECK(run.err.empty());
  const json entry = json::parse(run.out).at("scenarios").at(0);
  REQUIRE(entry.at("result") == "failed");
  CHECK(entry.at("cause") == mistake.cause);
  for (const std::string& words : mistake.words) {
    CHECK_THAT(entry.at("message").get<std::string>(), ContainsSubstring(words));
  }
}

TEST_CASE("every built-in collector that collects passes every scenario") {
  for (const std::string name :
       {"semispace", "mark-sweep", "mark-compact", "ref-count", "serial", "concurrent"}) {
    // Only a few under a sanitizer, which makes the others slow.
    const Finished run = launch("check " + name +
                                (kSanitized ? " --scenario arrays --scenario parked-fibers "
                                              "--scenario weak-cleared --scenario real-threads"
                                            : ""));
    INFO(run.out);
    CHECK(run.status == 0);
    CHECK_THAT(run.out, ContainsSubstring(kSanitized ? ": 4 of 4 passed." : ": 23 of 23 passed."));
  }
}

TEST_CASE("a collector that never collects is excused from freeing, and does not pass it") {
  const Finished run = launch("check none --json");
  CHECK(run.status == 0);
  const json marks = json::parse(run.out);
  CHECK(marks.at("ending") == "done");
  CHECK(marks.at("total") == 23);
  CHECK(marks.at("passed") == 17);
  CHECK(marks.at("excused") == 6);
  CHECK(marks.at("failed") == 0);
  for (std::size_t i = 0; i < scenarios().size(); ++i) {
    CHECK(marks.at("scenarios").at(i).at("result") ==
          (scenarios()[i].needs_freeing ? "excused" : "passed"));
  }
  CHECK_THAT(launch("check none --scenario garbage-is-freed").out,
             ContainsSubstring("0 of 1 passed, 1 excused"));
}

TEST_CASE("without their mistakes, the planted collectors pass") {
  for (const std::string name : {"copying", "sweeping", "sliding", "generational"}) {
    const Finished run = launch("check " + name +
                                " --scenario list --scenario sharing --scenario weak-handles "
                                "--scenario repeated --scenario old-to-young --scenario born-old");
    INFO(run.out);
    CHECK(run.status == 0);
  }
}

TEST_CASE("the verifier names the object, what happened to it, and the likely cause") {
  const auto broken = [](const char* collector, const char* scenario,
                         const std::vector<std::string>& words) {
    check_explained({collector, scenario, "broken-heap", words});
  };
  broken("root-missed", "globals",
         {"an object was lost", "global handle -> Node", "Does it visit every root?"});
  broken("copies-not-scanned", "list",
         {"an object was lost", "the slot .next of the Node", "every slot of every survivor"});
  broken("copied-twice", "sharing", {"an object was copied twice", "and again to", "forward_to()"});
  broken("forwardee-ignored", "sharing", {"has already copied", "Look at forwardee() first"});
  broken("slot-not-updated", "list",
         {"left stale", "thread main -> Node.next -> Node", "has moved to", "set()"});
  broken("marks-not-cleared", "repeated", {"an object was lost", "clear_marks()"});
  broken("gap-too-long", "list", {"overlaps a live object", "the Node", "8 bytes in common"});
  broken("rest-of-gap-not-freed", "mixed-sizes", {"has split a gap", "Call free()"});
  broken("gaps-counted-twice", "list", {"more gaps than they have", "forget_gaps()"});
  broken("weak-forgotten", "weak-handles", {"left stale", "a weak handle", "update_weak()"});
  broken("dead-weak-kept", "weak-cleared", {"dead object was not cleared", "answer null"});
  broken("live-weak-cleared", "weak-handles", {"a weak handle to a live object was cleared"});
  broken("from-space-not-cleared", "one-object",
         {"from-space copy, in the space 'lower half'", "Call clear()"});
  broken("remembered-set-ignored", "old-to-young",
         {"an object was lost", "an old one points to it", "for_each_logged_slot()"});
  broken("stores-not-logged", "old-to-young", {"an object was lost", "SpaceKind::kOld"});
  broken("born-old-not-scanned", "born-old", {"the slot .held of the Giant", "born old"});
  broken("same-memory-twice", "arrays", {"handed out memory that is in use"});
  broken("too-little", "one-object", {"allocate() was asked for at least", "fewer"});
  broken("slid-before-updating", "list", {"left stale", "at its old place", "before slide()"});
  broken("slid-before-updating", "arrays", {"no object starts", "slide afterwards"});
  broken("slid-highest-first", "list", {"an object was lost", "slide the lowest object first"});
  broken("marks-left-behind", "globals", {"no object starts", "clear_marks()"});
  broken("writes-in-object", "one-object", {"was changed", "At byte 16", "0x2a has become 0x1"});
  broken("wrong-address", "list", {"given a wrong address", "It should point to"});
  broken("null-marked", "one-object", {"has used null as an object"});
}

TEST_CASE("a collector that does not give memory back is told so") {
  check_explained({"nothing-freed", "garbage-is-freed", "out-of-memory", {"Does collect() free"}});
  check_explained({"nothing-freed", "weak-cleared", "wrong-result", {"still gives it"}});
  check_explained({"gaps-not-reused", "mixed-sizes", "out-of-memory", {"between live objects"}});
}

TEST_CASE("a crash, an exception or a hang is a failure like any other") {
  // A sanitizer catches the signal, and ends the process itself.
  check_explained({"crash", "list", "crash", {kSanitized ? "Sanitizer" : "Segmentation fault"}});
  // ThreadSanitizer's own record of the calls overflows first.
  if (!core::kTsan) check_explained({"recursion", "long-list", "crash", {"overflowed"}});
  check_explained({"exit", "list", "crash", {"ended by itself, with status 0"}});
  check_explained({"throws", "list", "exception", {"An exception was thrown: vector"}});
  check_explained({"spaces-too-large", "list", "exception", {"'upper half'", "add_space()"}});
  check_explained(
      {"endless-loop", "list", "time-limit", {"200ms of processor time"}, "--time-limit 200ms"});
  if (kSanitized) return;  // which could use up so short a limit by itself
  check_explained(
      {"waits-for-ever", "list", "time-limit", {"2s on the clock"}, "--time-limit 100ms"});
}

TEST_CASE("a failure spoils only its scenario, and its command shows it again") {
  const Finished run = launch("check copied-twice --scenario sharing --scenario globals");
  CHECK(run.status == 4);
  CHECK_THAT(run.out, ContainsSubstring("pass     globals"));
  CHECK_THAT(run.out, ContainsSubstring("1 of 2 passed, 1 failed."));

  const std::string arguments = "check copied-twice --scenario sharing --in-process";
  CHECK_THAT(run.out, ContainsSubstring("gdb --args "));
  CHECK_THAT(run.out, ContainsSubstring(arguments));
  const Finished again = launch(arguments);
  CHECK(again.status == 4);
  CHECK(again.out.starts_with(run.out.substr(0, run.out.find("    To debug it"))));
}

TEST_CASE("a collector's printing does not spoil the marks, and shows with --in-process") {
  CHECK(json::parse(launch("check chatty --scenario list --json").out).at("passed") == 1);
  CHECK_THAT(launch("check chatty --scenario list --in-process").out,
             ContainsSubstring("collecting {"));
}

TEST_CASE("Ctrl-C stops a check, even while its collector hangs") {
  const Finished run = launch("check interrupts --json");
  CHECK(run.status == 130);
  const json marks = json::parse(run.out);
  CHECK(marks.at("ending") == "interrupted");
  CHECK(marks.at("scenarios").empty());
}

TEST_CASE("check refuses what it cannot do, and says what would do") {
  const auto refused = [](const char* arguments, const char* words) {
    const Finished run = launch(arguments);
    CHECK(run.status == 2);
    CHECK_THAT(run.err, ContainsSubstring(words));
  };
  refused("check semispce", "semispace");
  refused("check serial --scenario cycels", "did you mean 'cycles'?");
  refused("check serial --in-process --json", "--json needs a process");
  refused("check serial --time-limit 0", "--time-limit cannot be '0'");
}

}  // namespace
}  // namespace heapling
