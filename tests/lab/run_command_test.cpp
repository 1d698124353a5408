// `heapling run` and `heapling list`, from outside the process.
#include <sys/stat.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "catch.h"
#include "heapling/support/platform/sanitizers.h"
#include "heapling/support/settings/setting_table.h"
#include "lab/program.h"

namespace {

using heapling::core::kTsan;
using Json = nlohmann::json;

Json json_of(const std::string& arguments, const Scratch& folder = {}) {
  const Finished run = launch("run " + arguments + " --json", folder);
  CAPTURE(arguments, run.err);
  REQUIRE(run.status == 0);
  CHECK(run.err.empty());
  return Json::parse(run.out);
}

struct Reference {
  std::string workload;
  std::string work;
  int threads = 0;
  std::string checksum;

  // Returns the collector's figures.
  Json check(const std::string& options, const char* shares = "--threads") const {
    const Json result =
        json_of(work + " " + shares + " " + std::to_string(threads) + " " + options);
    CAPTURE(result["command"]);
    CHECK(result["checksum"] == checksum);
    return result["gc"];
  }
};

std::vector<Reference> references(bool small) {
  std::vector<Reference> found;
  std::ifstream file{HEAPLING_CHECKSUMS};
  for (std::string line; std::getline(file, line);) {
    Reference row;
    std::string size;
    std::string requests;
    std::istringstream{line} >> row.workload >> size >> requests >> row.threads >> row.checksum;
    row.work = row.workload + " --size " + size + " --requests " + requests;
    if (row.workload != "#" && (requests == "20") == small) found.push_back(row);
  }
  REQUIRE(found.size() == (small ? 18U : 10U));
  return found;
}

// Little more than the small cases keep alive.
std::string tiny_heap(const Reference& row) {
  const int kib = row.workload == "tenure" ? 1408 : row.workload == "splay" ? 768 : 512;
  return " --verify --heap " + std::to_string(kib * row.threads) + "k";
}

void check_small_cases(const std::string& mode, const std::vector<const char*>& kinds) {
  std::map<std::string, int> cycles;
  // TSan is thirty times slower, and one thread or a schedule has no races for it to find.
  const std::string forced = kTsan ? " --set " : " --schedule 2 --set ";
  std::vector<std::string> variations{" --gc-threads 4", forced + "degenerate-at=evacuate",
                                      forced + "full-at=mark"};
  if (!kTsan) variations.insert(variations.end(), {"", " --schedule 1"});
  for (const Reference& row : references(true)) {
    if (kTsan && row.threads == 1) continue;
    for (const std::string& variation : variations) {
      const Json gc = row.check("--mode " + mode + tiny_heap(row) + variation);
      for (const char* kind : kinds) cycles[kind] += gc[kind].get<int>();
    }
  }
  for (const auto& [kind, count] : cycles) {
    CAPTURE(kind);
    CHECK(count > 0);
  }
}

int lines_with(const std::string& text, const std::string& part) {
  int count = 0;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) count += line.find(part) != line.npos ? 1 : 0;
  return count;
}

constexpr const char* kBusy = "splay --size 500 --requests 60 --threads 2 --heap 4m";

}  // namespace

TEST_CASE("small checksums match through every kind of cycle, in generational mode") {
  check_small_cases("generational", {"young", "major", "promotion", "degenerated", "full"});
}

TEST_CASE("small checksums match through every kind of cycle, in single mode") {
  check_small_cases("single", {"major", "degenerated", "full"});
}

TEST_CASE("small checksums match on fibers, with any TLABs and under every heuristic") {
  for (const Reference& row : references(true)) {
    if (row.threads == 1 || (kTsan && row.workload != "cache")) continue;
    row.check("--threads 2" + tiny_heap(row), "--fibers");
    row.check("--schedule 4 --rate 1000" + tiny_heap(row), "--fibers");
    for (const char* options :
         {"--tlab-size none", "--tlab-size 2k --sample-interval 4k", "--heuristics static",
          "--heuristics compact", "--heuristics aggressive", "--heuristics passive"}) {
      row.check(options + tiny_heap(row));
    }
  }
}

#ifdef HEAPLING_FULL_SIZE_TESTS

TEST_CASE("full-size checksums match in generational mode", "[slow]") {
  for (const Reference& row : references(false)) row.check("");
}

TEST_CASE("full-size checksums match in single mode", "[slow]") {
  for (const Reference& row : references(false)) row.check("--mode single");
}

TEST_CASE("full-size workloads complete in 1.3 times their peak live size, or 8 MiB", "[slow]") {
  // Bytes, from the objects' layouts. The peak of trees includes its largest temporary tree.
  const std::map<std::string, long> live{{"tenure", 100'000 * (1008 + 4)},
                                         {"churn", 64 * 32 * 16},
                                         {"trees", (3L << 21) * 16},
                                         {"cache", 400'000 * (267 + 16 + 4)},
                                         {"splay", 60'000 * (24 + 31 * 16 + 16 * 32)}};
  for (const Reference& row : references(false)) {
    if (row.threads != 1) continue;
    row.check("--heap " + std::to_string(std::max(live.at(row.workload) * 13 / 10, 8L << 20)));
  }
}

TEST_CASE("the shortest run is small, and a long one stays within its heap") {
  CHECK(json_of("churn --requests 1")["max_rss_bytes"] < 16 << 20);
  CHECK(json_of("splay --heap 128m --requests 5000")["max_rss_bytes"] <
        (128 * 1.06 + 16) * (1 << 20));
}

#endif

TEST_CASE("the JSON has every promised key, and counts allocated bytes exactly") {
  const Json result = json_of("churn --requests 20 --threads 2 --sample-interval 0 --tlab-size 4k");
  const Json flat = result.flatten();
  for (const char* key :
       {"/seconds",         "/latency_us/p50",  "/latency_us/p99", "/latency_us/p999",
        "/latency_us/max",  "/format_version",  "/max_rss_bytes",  "/gc/young",
        "/gc/major",        "/gc/degenerated",  "/gc/full",        "/gc/pause_us/p50",
        "/gc/pause_us/p99", "/gc/pause_us/max", "/gc/assist_ms",   "/gc/stall_ms",
        "/gc/cpu_seconds",  "/tlab/refills",    "/tlab/outside",   "/tlab/waste_percent",
        "/tlab/mean_size",  "/sampler/interval"}) {
    CAPTURE(key);
    CHECK(flat.value(key, Json{}).is_number());
  }
  CHECK(result["workload"] == "churn");
  CHECK(result["threads"] == 2);
  CHECK(result["requests"] == 20);
  CHECK(result["settings"]["tlab-size"] == 4096);

  // Each thread makes one array of 64 references, and 3,200 cells in each of 30 requests.
  CHECK(result["allocated_bytes"] == 2 * (8 + 64 * 4 + 30 * 3200 * 16));
  CHECK(result["sampler"]["samples"] == 2 * (1 + 30 * 3200));
  CHECK(result["sampler"]["estimated_bytes"] == result["allocated_bytes"]);
  CHECK(result["sampler"]["error_percent"] == 0);
  CHECK_FALSE(json_of("churn --requests 1").contains("sampler"));
}

TEST_CASE("the last word stands, in whichever spelling") {
  const Json settings = json_of(
      "churn --requests 1 --heap 8m -Xmx16m --set heuristics=compact --tlab-size none "
      "-XX:+UseTLAB -XX:TLABSize=4k -XX:-ResizeTLAB -XX:ShenandoahGCHeuristics=static "
      "-XX:ShenandoahMinFreeThreshold=20 --mode generational --mode=single")["settings"];
  CHECK(settings["heap"] == 16 << 20);
  CHECK(settings["heuristics"] == "static");
  CHECK(settings["tlab-size"] == 4096);
  CHECK(settings["min-free-threshold"] == 20);
  CHECK(settings["mode"] == "single");
}

TEST_CASE("a result's command gives the same run again, and under a schedule the same log") {
  const Scratch folder;
  const std::string work = std::string{kBusy} + " --seed 7 -XX:TLABSize=4k --verify";
  Json first = json_of(work + " --schedule 5 --gc-log first", folder);
  const std::string again = first["command"].get<std::string>().substr(sizeof "heapling run");
  Json second = json_of(again + " --gc-log second", folder);
  json_of(work + " --schedule 6 --gc-log other", folder);
  CHECK(folder.read("first") == folder.read("second"));
  CHECK_THAT(folder.read("first"), ContainsSubstring("virtual") && ContainsSubstring("Pause"));
  CHECK(folder.read("first").substr(200) != folder.read("other").substr(200));
  first.erase("max_rss_bytes");
  second.erase("max_rss_bytes");
  CHECK(first == second);
}

TEST_CASE("the GC log has the form that GCViewer reads, and the pauses that the JSON counts") {
  const Scratch folder;
  const Json gc = json_of(std::string{kBusy} + " --gc-log gc.log", folder)["gc"];
  const std::string log = folder.read("gc.log");
  const std::string form =
      R"(\[\d+\.\d{3}s\]\[info\](\[gc,(init|ergo|alloc)\] .+|\[gc\] (Using Heapling|Trigger: .+|)"
      R"(GC\(\d+\) (Pause|Concurrent) [A-Za-z ]+( \([A-Za-z ]+\))*( \d+K->\d+K\(4096K\))? \d+\.\d{3}(\d{3})?ms)))";
  std::istringstream lines{log};
  for (std::string line; std::getline(lines, line);)
    REQUIRE_THAT(line, Catch::Matchers::Matches(form));
  CHECK(gc["pauses"] > 0);
  CHECK(gc["pauses"] == lines_with(log, ") Pause "));
}

TEST_CASE("the summary says what happened") {
  const Finished run = launch("run " + std::string{kBusy} + " --schedule 1 --sample-interval 4k");
  CHECK(run.status == 0);
  for (const char* part : {"splay on 2 threads", "virtual", "120 requests", "Latency", "started by",
                           "Pauses", "% wasted", "byte[]", "95% interval"}) {
    CHECK_THAT(run.out, ContainsSubstring(part));
  }
}

TEST_CASE("nonsense is refused by name with what would do, before any file is touched") {
  const auto [arguments, name, remedy] = GENERATE(table<const char*, const char*, const char*>({
      {"", "command", "run"},
      {"walk", "walk", "--help"},
      {"run", "mutator", "--help"},
      {"run chum", "chum", "churn"},
      {"run churn --thread 2", "--thread", "--help"},
      {"run churn --threads 0", "--threads", "1 to 4,096"},
      {"run churn --threads=-1", "--threads", "1 to 4,096"},
      {"run churn --threads 4 --fibers 2", "--fibers", "--threads"},
      {"run churn --requests 1.5", "--requests", "whole number"},
      {"run churn --duration soon", "--duration", "10s"},
      {"run churn --rate nan", "--rate", "a second"},
      {"run trees --size 1000", "--size", "depth"},
      {"run churn --heap 0", "heap", "512K to"},
      {"run churn --mode fast", "mode", "generational, single"},
      {"run churn --tlab-size 4m", "TLAB", "--region-size"},
      {"run churn --set heap", "--set", "NAME=VALUE"},
      {"run churn --set colour=red", "colour", "list settings"},
      {"run churn -XX:+UseG1GC", "-XX:+UseG1GC", "list settings"},
      {"run churn --json --gc-log -", "--gc-log and --json", "of its own"},
      {"run churn --gc-log gc.log --soft-max 1g", "soft-max", "256M"},
      {"list everything", "everything", "settings"},
  }));
  CAPTURE(arguments);
  const Scratch folder;
  const Finished run = launch(arguments, folder);
  CHECK(run.status == 2);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, ContainsSubstring(name) && ContainsSubstring(remedy));
  CHECK(folder.entries() == 0);
}

TEST_CASE("list shows the mutators, and every setting with its range") {
  CHECK_THAT(launch("list").out, ContainsSubstring("splay") && ContainsSubstring("passive"));
  const std::string listed = launch("list settings").out;
  for (const heapling::Setting& setting : heapling::setting_table()) {
    CHECK(lines_with(listed, std::string{setting.name} + " = " + setting.print({})) > 0);
    CHECK(lines_with(listed, setting.range) > 0);
  }
}

TEST_CASE("running out of memory ends with status 3, what to change, and the log up to then") {
  const std::string shares = GENERATE("", "--threads 3", "--fibers 3", "--threads 3 --schedule 1");
  const Scratch folder;
  const Finished run = launch("run cache --heap 2m --json --gc-log gc.log " + shares, folder);
  CHECK(run.status == 3);
  CHECK_THAT(run.err, ContainsSubstring("out of memory") && ContainsSubstring("Try --heap"));
  CHECK(Json::parse(run.out)["ending"] == "out-of-memory");
  CHECK_THAT(folder.read("gc.log"), ContainsSubstring("Pause Full"));
}

TEST_CASE("a broken heap ends with status 4") {
  const Finished run = launch("run " + std::string{kBusy} + " --break remembered --schedule 1");
  CHECK(run.status == 4);
  CHECK_THAT(run.err, ContainsSubstring("remembered"));
}

TEST_CASE("an output that cannot be written ends with status 1") {
  // Were it found afterwards, this would take an hour.
  const Finished early = launch("run churn --duration 1h --gc-log absent/gc.log");
  CHECK(early.status == 1);
  CHECK_THAT(early.err, ContainsSubstring("absent/gc.log"));

  const Finished late = launch("run churn --requests 1 --gc-log /dev/full");
  CHECK(late.status == 1);
  CHECK_THAT(late.err, ContainsSubstring("No space left"));
  CHECK_THAT(late.out, ContainsSubstring("Throughput"));
}

TEST_CASE("a log on standard output comes whole, before the summary") {
  const Finished run = launch("run " + std::string{kBusy} + " --gc-log /dev/stdout");
  CHECK(run.out.starts_with("[0.000s][info][gc] Using Heapling\n"));
  CHECK(run.out.rfind("[info]") < run.out.find("splay on 2 threads"));
}

TEST_CASE("Ctrl-C abandons a set-up") {
  const std::string mutator =
      GENERATE("trees --size 26", "cache --size 9000000 --fibers 2", "shared-cache --size 5000");
  CAPTURE(mutator);
  const Scratch folder;
  REQUIRE(mkfifo(folder.path("a").c_str(), 0600) == 0);
  REQUIRE(mkfifo(folder.path("b").c_str(), 0600) == 0);
  // Held between opening its two outputs, so the signal is there before set-up begins.
  const Launched program{folder, "run " + mutator + " --heap 64m --json --gc-log a --triggers b"};
  const std::ifstream first{folder.path("a")};
  kill(program.pid(), SIGTERM);
  std::ifstream second{folder.path("b")};
  const std::string record{std::istreambuf_iterator<char>{second}, {}};
  const Finished run = program.wait();
  CHECK(run.status == 130);
  CHECK(Json::parse(run.out)["allocated_bytes"] == 0);
  CHECK_THAT(run.err, ContainsSubstring("while setting up"));
  CHECK(record.starts_with("cycle,"));
}

TEST_CASE("Ctrl-C ends the run with status 130 and its outputs written") {
  const std::string options =
      GENERATE("", "--threads 2 --fibers 5", "--rate 0.001", "--schedule 1");
  CAPTURE(options);
  const Scratch folder;
  REQUIRE(mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  const Launched program{folder,
                         "run churn --heap 2m --duration 1h --json --gc-log pipe " + options};
  // The pipe opens only when the program opens its outputs, and by then it catches the signal.
  std::ifstream pipe{folder.path("pipe")};
  // A log long enough to be flushed shows that requests are under way.
  if (options != "--rate 0.001") pipe.peek();
  kill(program.pid(), SIGINT);
  const std::string log{std::istreambuf_iterator<char>{pipe}, {}};
  const Finished run = program.wait();
  CHECK(run.status == 130);
  CHECK(Json::parse(run.out)["ending"] == "interrupted");
  CHECK_THAT(log, ContainsSubstring("Using Heapling"));
  CHECK(log.ends_with('\n'));
}
