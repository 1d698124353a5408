// Every collector, through the commands and their outputs.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "catch.h"
#include "heapling/lab/cli/collector_choice.h"
#include "heapling/lab/outputs/landmarks.h"
#include "heapling/lab/run/run.h"
#include "heapling/lab/spec.h"
#include "heapling/report/terminal/dashboard.h"
#include "lab/program.h"

namespace {

using namespace heapling;
using Json = nlohmann::json;

const std::vector<std::string> kStopping{"none",         "semispace", "mark-sweep",
                                         "mark-compact", "ref-count", "serial"};

constexpr const char* kSpec = R"(
[[site]]
name = "list"
size = { kind = "exponential", mean = 100 }
shape = "list"
length = 4
lifetime = "32k"
[[site]]
name = "entry"
size = 64
live = "32k"
shared = true
swaps = 1
[[site]]
name = "large"
size = "40k"
[[group]]
name = "worker"
[[group.phase]]
bytes = "2m"
)";

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string output_of(const std::string& arguments, const Scratch& folder = {}) {
  const Finished run = launch(arguments, folder);
  CAPTURE(arguments, run.err);
  REQUIRE(run.status == 0);
  return run.out;
}

Json json_of(const std::string& arguments, const Scratch& folder = {}) {
  return Json::parse(output_of("run " + arguments + " --json", folder));
}

// A heap in which the collector can fill about `kib`.
std::string on(const std::string& collector, int kib) {
  if (collector == "none") kib = 128 * 1024;
  if (collector == "semispace") kib *= 2;
  return " --collector " + collector + " --heap " + std::to_string(kib) + "k";
}

std::string sample(const std::string& path) {
  return std::filesystem::path{HEAPLING_CHECKSUMS}.parent_path().parent_path() / "samples" / path;
}

TEST_CASE("every mutator has the same checksum on every collector, verified in a tight heap") {
  const auto [work, kib] = GENERATE(table<std::string, int>({
      {"tenure --size 1000 --requests 20", 2560},
      {"churn --size 64 --requests 20", 512},
      {"trees --size 11 --requests 20", 512},
      {"cache --size 1000 --requests 20", 512},
      {"splay --size 500 --requests 20", 768},
      {"trie --size 4000 --requests 30", 512},
      {"queue --size 1000 --requests 20", 512},
      {"lru --size 500 --requests 20", 768},
      {"graph --size 3000 --requests 150", 512},
      {"shuffle --size 16 --requests 60", 512},
  }));
  const Json expected = json_of(work)["checksum"];
  for (const std::string& collector : kStopping) {
    CAPTURE(work, collector);
    const Json result = json_of(work + on(collector, kib) + " --verify");
    CHECK(result["checksum"] == expected);
    CHECK((result["gc"]["pauses"] >= 2) == (collector != "none"));
  }
}

TEST_CASE("every collector runs threads, fibers and the sampler, and repeats a schedule") {
  const Scratch folder;
  std::ofstream{folder.path("s.toml")} << kSpec;
  const std::string program =
      GENERATE(as<std::string>{}, "s.toml", sample("lox/examples/trees.lox") + " --size 9");
  for (const std::string& collector : kStopping) {
    CAPTURE(program, collector);
    const std::string run =
        program + on(collector, 1024) + " --threads 2 --fibers 3 --sample-interval 16k";
    const Json real = json_of(run + " --verify", folder);
    CHECK(real["sampler"]["samples"] > 0);
    CHECK((real["gc"]["pauses"] > 0) == (collector != "none"));
    json_of(run + " --schedule 3 --gc-log first", folder);
    json_of(run + " --schedule 3 --gc-log second", folder);
    CHECK(folder.read("first") == folder.read("second"));
    CHECK(has(folder.read("first"), "Collector: " + collector));
    CHECK(!has(folder.read("first"), "Heuristics"));
  }
}

TEST_CASE("every sample spec and Lox example runs on every collector", "[slow]") {
  const std::string collector = GENERATE(from_range(kStopping));
  for (const char* folder : {"specs", "lox/examples"}) {
    for (const auto& file : std::filesystem::directory_iterator{sample(folder)}) {
      const bool is_spec = file.path().extension() == ".toml";
      json_of(file.path().string() +
              on(collector, file.path().stem() == "humongous" ? 96 * 1024 : 20 * 1024) +
              " --threads 2 --fibers 3 --sample-interval 64k --schedule 1 --verify" +
              (is_spec ? " --size 2 --requests 150" : " --duration 10ms"));
    }
  }
}

TEST_CASE("an option that the collector lacks is refused by name") {
  const auto [arguments, named] = GENERATE(table<std::string, std::string>({
      {"run churn --collector serail", "did you mean 'serial'?"},
      {"sweep churn --vary collector=none,semispce", "did you mean 'semispace'?"},
      {"run churn --collector serial --mode generational", "mode=generational"},
      {"run churn --heuristics static --collector none", "heuristics=static"},
      {"run churn --collector semispace --gc-threads 2", "gc-threads=2"},
      {"run churn --collector semispace --soft-max 8m", "soft-max"},
      {"run churn --collector semispace --set nursery=1m", "nursery"},
      {"run shuffle --collector mark-sweep --break satb", "break=satb"},
      {"run churn --collector serial --set tenuring-age=2", "tenuring-age"},
      {"run churn --collector ref-count --set fail-copy-at=2", "fail-copy-at"},
      {"run churn --collector mark-compact --triggers t.csv", "--triggers"},
      {"run churn -XX:+UseSerialGC --mode single", "collector=serial"},
      {"run churn -XX:+UseSerialGC -XX:+UseShenandoahGC", "-XX:+UseShenandoahGC"},
      {"run churn -XX:+UseEpsilonGC --collector serial", "-XX:+UseEpsilonGC"},
      {"sweep churn --vary collector=none,serial --mode single", "mode=single"},
      {"simulate steady --collector serial", "collector=serial"},
      {"simulate steady -XX:+UseEpsilonGC", "collector=none"},
  }));
  const Finished run = launch(arguments);
  CAPTURE(arguments, run.err);
  CHECK(run.status == 2);
  CHECK(has(run.err, named));
}

TEST_CASE("HotSpot's flags choose a collector") {
  const auto [flags, collector] = GENERATE(table<std::string, std::string>({
      {"-XX:+UseSerialGC -Xms8m -Xmx8m -Xmn1m -XX:MaxTenuringThreshold=3", "serial"},
      {"-XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC", "none"},
      {"-XX:+UseSerialGC -XX:-UseSerialGC -XX:+UseShenandoahGC", "concurrent"},
  }));
  CHECK(json_of("churn --requests 2 " + flags)["settings"]["collector"] == collector);
}

TEST_CASE("a spec may choose the collector, and its other settings are never refused") {
  const Scratch folder;
  std::ofstream{folder.path("a.toml")} << "[heap]\ncollector = 'mark-sweep'\n" << kSpec;
  CHECK(json_of("a.toml", folder)["settings"]["collector"] == "mark-sweep");
  std::ofstream{folder.path("b.toml")} << "[heap]\nmode = 'single'\nbreak = 'satb'\n" << kSpec;
  const Json result = json_of("b.toml --collector serial --set nursery=256k", folder);
  CHECK(result["gc"]["young"] >= 7);
  CHECK(result["virtual_time"] == false);
  CHECK(!result["settings"].contains("mode"));
  CHECK(!result["settings"].contains("heuristics"));
}

TEST_CASE("a user's collector is run by its name, which must be a new lower-case word") {
  NamedCollector own = find_collector("mark-compact", {});
  own.name = "mine-2";
  const Catalog catalog{.collectors = {own}};
  Experiment experiment{.program = spec_program("s.toml", kSpec)};
  experiment.set("collector", "mine-2", catalog);
  experiment.set("heap", "1m", catalog);
  experiment.settle(catalog);
  const RunResult result = run_experiment(experiment);
  CHECK(result.ending == Ending::kDone);
  CHECK(result.cycles.count(CycleKind::kFull) > 0);
  CHECK(has(result.command, "--collector mine-2"));

  for (const char* name : {"serial", "concurrent", "Mine", "my gc", "a,b", "2nd", ""}) {
    CAPTURE(name);
    own.name = name;
    CHECK_THROWS_AS(all_collectors({.collectors = {own}}), std::invalid_argument);
  }
}

TEST_CASE("the summary, and the advice when memory runs out, are the collector's own") {
  const std::string serial = output_of("run churn --requests 20" + on("serial", 512));
  CHECK(has(serial, "heap, collector serial\n"));
  for (const char* word : {"heuristics", "assisted", "Degenerated"}) CHECK(!has(serial, word));
  CHECK(has(output_of("run churn --requests 2 --collector none"), "never frees"));
  for (const auto& [collector, why] :
       {std::pair{"none", "never frees"}, {"semispace", "only half"}}) {
    const Finished run =
        launch(std::string{"run splay --size 500 --heap 768k --collector "} + collector);
    CHECK(run.status == 3);
    CHECK(has(run.err, why));
  }
  for (const std::string& collector : kStopping)
    CHECK(has(output_of("list"), "\n  " + collector + " "));
}

TEST_CASE("a biography tells what the collector did") {
  const auto [collector, life, death] = GENERATE(table<std::string, std::string, std::string>({
      {"none", "overwrites Entry[][", "never frees"},
      {"semispace", "copies it to", "finds it dead"},
      {"mark-sweep", "marks it", "finds it dead"},
      {"mark-compact", "slides it to", "finds it dead"},
      {"ref-count", "its count is above 0", "finds its count at 0"},
      {"serial", "of the old generation: it is promoted", "finds it dead"},
  }));
  const std::string told = output_of(
      "run cache --size 1000 --requests 30 --quiet --follow eventful "
      "--sample-interval 2k" +
      on(collector, 512));
  CAPTURE(told);
  CHECK(has(told, life));
  CHECK(has(told, death));
  CHECK(has(told, "stores it in Entry[]["));
  CHECK(!has(told, "a slot at"));
}

TEST_CASE("a landmark is never above the place asked for") {
  core::Landmarks landmarks;
  for (const core::Offset offset : {100U, 9000U, 8500U}) landmarks.add({offset});
  CHECK(!landmarks.at_or_below(99));
  CHECK(landmarks.at_or_below(8499).offset == 100);
  CHECK(landmarks.at_or_below(50'000).offset == 8500);
}

TEST_CASE("the dashboard shows no generations where there are none") {
  const Dashboard dashboard{"churn", resolve({.max_size = 1_MiB, .collector = "semispace"})};
  for (const std::string& line : dashboard.lines({.colour = false})) {
    for (const char* word : {"young", "old", "eden", "evacuated"}) CHECK(!has(line, word));
  }
}

TEST_CASE("a sweep compares all the collectors, and gives an option to those that have it") {
  const Scratch folder;
  const std::string table = output_of(
      "sweep churn --requests 30 --heap 1m --mode single --repeat 1 --results out --csv - --vary "
      "collector=concurrent,none,semispace,mark-sweep,mark-compact,ref-count,serial",
      folder);
  CAPTURE(table);
  CHECK(has(table, "\nconcurrent,1,done"));
  for (const std::string& collector : kStopping) {
    CHECK(has(table, "\n" + collector + (collector == "none" ? ",0,out-of-memory" : ",1,done")));
  }
  for (const auto& file : std::filesystem::directory_iterator{folder.path("out")}) {
    const Json settings = Json::parse(std::ifstream{file.path()})["summary"]["settings"];
    CHECK(settings.value("mode", "") == (settings["collector"] == "concurrent" ? "single" : ""));
  }
}

}  // namespace
