// The GC log, the JSON and the trace tell of the same cycles, and must agree.
#include <sys/resource.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "catch.h"
#include "program.h"

namespace {

using Json = nlohmann::json;

// The sums that GCViewer makes of a log, and some more.
struct LogSums {
  explicit LogSums(const std::string& log) {
    const std::regex pause{R"(\) Pause (\w+)\D*?(?: (\d+)K->(\d+)K\((\d+)K\))? ([\d.]+)ms)"};
    std::istringstream lines{log};
    for (std::string line; std::getline(lines, line);) {
      std::smatch match;
      if (line.find(") Pause ") == std::string::npos) continue;
      REQUIRE(std::regex_search(line, match, pause));
      ++pauses[match[1]];
      ++count;
      REQUIRE(std::stod(match[5]) > 0);
      pause_ms += std::stod(match[5]);
      if (!match[2].matched) continue;
      REQUIRE(std::stod(match[2]) <= std::stod(match[4]));
      last_after = 1024 * std::stod(match[3]);
      freed += (1024 * std::stod(match[2])) - last_after;
    }
  }

  std::map<std::string, int> pauses;
  int count = 0;
  double pause_ms = 0;
  double freed = 0;
  double last_after = 0;
};

TEST_CASE("the GC log, the JSON and the trace agree on pauses, cycles and sizes") {
  const std::string how =
      GENERATE(as<std::string>{}, "--schedule 7", "--threads 2", "--mode single --schedule 1",
               "--schedule 2 --set full-at=evacuate", "--schedule 3 --set degenerate-at=mark",
               "--collector semispace", "--collector mark-sweep --threads 2",
               "--collector mark-compact --schedule 1", "--collector ref-count --schedule 2",
               "--collector serial --threads 2");
  CAPTURE(how);
  const Scratch folder;
  const Finished run = launch(
      "run splay --size 2000 --requests 1500 --heap 16m --region-size 32k --json --gc-log log "
      "--trace trace " +
          how,
      folder);
  REQUIRE(run.status == 0);
  const Json result = Json::parse(run.out);
  const Json& gc = result["gc"];
  LogSums log{folder.read("log")};
  CHECK(log.count == gc["pauses"]);
  CHECK(log.pause_ms == Approx(gc["pause_ms"].get<double>()).epsilon(0.005));
  CHECK(log.pauses["Degenerated"] == gc["degenerated"]);
  CHECK(log.pauses["Full"] == gc["full"]);
  // What is not freed is still there at the end, which is at most the heap.
  const double allocated = result["allocated_bytes"];
  CHECK(log.freed + log.last_after < 1.05 * allocated);
  CHECK(log.freed > allocated - result["settings"]["heap"].get<double>());

  std::map<int, std::string> tracks;
  std::map<int, Json> cycles;
  std::vector<Json> pauses;
  const Json trace = Json::parse(folder.read("trace"));
  for (const Json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] != "X") continue;
    if (tracks[event["tid"]].ends_with(" cycles")) cycles[event["args"]["cycle"]] = event;
    if (tracks[event["tid"]].ends_with(" pauses")) pauses.push_back(event);
  }
  double copied = 0;
  for (const auto& [number, cycle] : cycles) copied += cycle["args"]["copied"].get<double>();
  CHECK(copied == gc["copied_bytes"]);
  CHECK(pauses.size() == gc["pauses"]);
  const auto end = [](const Json& slice) {
    return slice["ts"].get<double>() + slice["dur"].get<double>();
  };
  for (const Json& pause : pauses) {
    const auto cycle = cycles.find(pause["args"]["cycle"]);
    if (cycle == cycles.end()) continue;
    REQUIRE(pause["ts"] >= cycle->second["ts"]);
    REQUIRE(end(pause) <= end(cycle->second) + 0.002);
  }
}

TEST_CASE("the collector's time is a part of what the kernel charges the process") {
  const auto children_time = [] {
    rusage used{};
    getrusage(RUSAGE_CHILDREN, &used);
    return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (1e-6 * static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec));
  };
  const double before = children_time();
  const Finished run =
      launch("run splay --threads 16 --size 1500 --requests 100 --heap 40m --gc-threads 16 --json");
  const Json gc = Json::parse(run.out)["gc"];
  CHECK(gc["cpu_seconds"] > gc["assist_ms"].get<double>() / 1000);
  CHECK(gc["cpu_seconds"] < children_time() - before);
}

TEST_CASE("the same work costs the same, however many workers share it") {
  const auto cost_with = [](const std::string& workers) -> double {
    const Finished run =
        launch("run midlife --duration 200ms --schedule 1 --json --gc-threads " + workers);
    return Json::parse(run.out)["gc"]["cpu_seconds"];
  };
  CHECK(cost_with("4") / cost_with("1") == Approx(1).margin(0.1));
}

}  // namespace
