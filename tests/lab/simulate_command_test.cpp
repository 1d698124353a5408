// `heapling simulate`, --triggers and the spike mutator, from outside the process.
#include <algorithm>

#include "catch.h"
#include "lab/program.h"

TEST_CASE("simulate compares every heuristic, on a built-in load or a file's") {
  const Scratch folder;
  folder.write("load.csv", "time,rate\n0,1G\n2,1G\n");
  const Finished file = launch("simulate load.csv", folder);
  REQUIRE(file.status == 0);
  for (const char* row :
       {"\nadaptive ", "\nstatic ", "\ncompact ", "\naggressive ", "\npassive "}) {
    CHECK_THAT(file.out, ContainsSubstring(row));
  }
  CHECK_THAT(launch("simulate idle --rate 0 --heuristics static --duration 1s --json").out,
             ContainsSubstring(R"("cycles":0,)") && !ContainsSubstring("adaptive"));
}

TEST_CASE("simulate refuses what it cannot do, by name") {
  const auto [arguments, status, complaint] = GENERATE(table<std::string, int, std::string>(
      {{"missing.csv", 2, "steady, step"},
       {"steady --heuristics static,best", 2, "'best'"},
       {"steady --cycle-time 0", 2, "--cycle-time"},
       {"steady --triggers t.csv", 2, "--heuristics"},
       {"steady --heuristics static --triggers no/t.csv", 1, "no/t.csv"}}));
  const Finished run = launch("simulate " + arguments);
  CHECK(run.status == status);
  CHECK_THAT(run.err, ContainsSubstring(complaint));
}

TEST_CASE("the option --triggers records the declined evaluations and the rule accepted") {
  const Scratch folder;
  const std::string command =
      GENERATE("simulate steady --duration 1s --heuristics adaptive",
               "run spike --size 500 --requests 1 --heap 64M --mode single --schedule 1");
  REQUIRE(launch(command + " --triggers t.csv", folder).status == 0);
  const std::string csv = folder.read("t.csv");
  CHECK(csv.starts_with("cycle,kind,now_s,"));
  CHECK_THAT(csv, ContainsSubstring(",\n") && ContainsSubstring(",learning\n1,major,"));
}
