// The profiling options of `heapling run`, from outside the process.
#include <nlohmann/json.hpp>

#include "catch.h"
#include "lab/program.h"

using Json = nlohmann::json;

TEST_CASE("one run writes all four files, of the heap as its last request left it") {
  const std::string shares = GENERATE("--threads 2", "--fibers 2 --schedule 1");
  const Scratch folder;
  const Finished run =
      launch("run splay --size 500 --requests 100 --heap 4m --json --exact " + shares +
                 " --sample-interval 4k --jfr a.jfr --pprof a.gz --trace a.json"
                 " --heap-snapshot a.heapsnapshot",
             folder);
  REQUIRE(run.status == 0);
  CHECK(folder.read("a.jfr").starts_with("FLR"));
  CHECK(folder.read("a.gz").starts_with("\x1F\x8B"));
  CHECK_THAT(Json::parse(folder.read("a.json")).dump(), ContainsSubstring("mutator-1"));

  const Json result = Json::parse(run.out);
  std::uint64_t exact = 0;
  double live_objects = 0;
  for (const Json& site : result["sampler"]["sites"]) {
    CHECK_THAT(site["frames"][0]["file"].get<std::string>(), ContainsSubstring("splay.cpp"));
    exact += site["exact_bytes"].get<std::uint64_t>();
    live_objects += site["live"]["estimated_objects"].get<double>();
  }
  CHECK(exact == result["allocated_bytes"]);
  const double nodes = Json::parse(folder.read("a.heapsnapshot"))["snapshot"]["node_count"];
  CHECK(nodes > 2 * 500);
  CHECK(live_objects == Approx(nodes).epsilon(0.3));
}

TEST_CASE("a run that is out of memory leaves a snapshot of what filled the heap") {
  const Scratch folder;
  CHECK(launch("run trees --size 18 --heap 10m --heap-snapshot a", folder).status == 3);
  CHECK(Json::parse(folder.read("a"))["snapshot"]["node_count"] > 100'000);
}

TEST_CASE("the option --exact turns sampling on, and the summary sets the truth beside each site") {
  const Finished run = launch("run splay --size 5000 --requests 10 --exact");
  CHECK_THAT(run.out, ContainsSubstring("true\n            byte[] in "));
  CHECK_THAT(run.out, ContainsSubstring("Still live"));
}

TEST_CASE("profiling options that make no sense are refused by name, and write nothing") {
  const auto [options, complaint] =
      GENERATE(std::pair{"--jfr a --throttle 20O/s", "--throttle: '20O/s' is not a throttle rate"},
               std::pair{"--throttle 1/s", "add --jfr"},
               std::pair{"--pprof a --sample-interval off", "--pprof"},
               std::pair{"--exact --sample-interval off", "--exact"});
  const Scratch folder;
  const Finished run = launch(std::string{"run churn "} + options, folder);
  CHECK(run.status == 2);
  CHECK_THAT(run.err, ContainsSubstring(complaint));
  CHECK(folder.entries() == 0);
}
