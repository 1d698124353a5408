// --schedule, --break and --fibers, from outside.
#include <string>

#include "catch.h"
#include "program.h"

namespace {

TEST_CASE("a schedule gives a byte-identical GC log, and another gives a different one") {
  const std::string work = GENERATE(as<std::string>{}, "shuffle --threads 3 --requests 40",
                                    "splay --size 500 --requests 100 --fibers 3 --mode single");
  const auto log_of = [&](const std::string& schedule) {
    const Scratch folder;
    const Finished run =
        launch("run " + work + " --heap 4m --gc-log gc.log --schedule " + schedule, folder);
    REQUIRE(run.status == 0);
    return folder.read("gc.log");
  };
  const std::string first = log_of("5");
  CHECK_THAT(first, ContainsSubstring("Pause Init Mark") && ContainsSubstring("virtual"));
  CHECK((log_of("5") == first));
  const std::string other = log_of("6");
  CHECK((other.substr(other.find("GC(0)")) != first.substr(first.find("GC(0)"))));
}

TEST_CASE("shuffle loses an object without any one barrier, and the loss replays") {
  const auto [barrier, invariant, step] = GENERATE(table<std::string, std::string, std::string>(
      {{"satb", "\"snapshot\"", "no barrier logs it"},
       {"load", "\"to-space\"", "no barrier forwards it"},
       {"remembered", "\"remembered\"", "no barrier remembers the slot"}}));
  const Finished search = launch("run shuffle --break " + barrier);
  CHECK(search.status == 4);
  CHECK_THAT(search.err, ContainsSubstring(invariant) && ContainsSubstring(step));

  const std::string lead = "Replay it with: heapling ";
  const std::size_t command = search.err.find(lead);
  REQUIRE(command != std::string::npos);
  CHECK(launch(search.err.substr(command + lead.size())).err == search.err);
}

TEST_CASE("a missing barrier never ends in a crash") {
  const std::string work =
      GENERATE(as<std::string>{}, "shuffle --threads 3 --requests 30",
               "cache --size 2000 --requests 60", "splay --size 400 --requests 60",
               "trees --size 13 --requests 6", "tenure --size 500 --requests 6");
  const std::string barrier = GENERATE(as<std::string>{}, "satb", "load", "remembered");
  for (const char* schedule : {"1", "2", "3"}) {
    const std::string command =
        "run " + work + " --heap 2m --break " + barrier + " --schedule " + schedule;
    CAPTURE(command);
    const int status = launch(command).status;
    CHECK((status == 0 || status == 4));
  }
}

}  // namespace
