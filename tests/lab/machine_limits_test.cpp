// Runs and sweeps on a machine that limits them, hangs up on them or kills them.
#include <poll.h>
#include <sys/stat.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "catch.h"
#include "heapling/support/platform/sanitizers.h"
#include "lab/program.h"

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// A sanitizer maps terabytes, so it cannot start under a limit on addresses.
constexpr bool kCanLimitAddresses = !heapling::core::kAsan && !heapling::core::kTsan;
constexpr int kHangMs = 10'000;
constexpr const char* kSplay = "run splay --size 2000 --requests 50 --threads 2 ";

// `before` is a command of the shell that then runs the program. Death by a signal gives 128 more
// than its number.
Finished launch_after(const std::string& before, const std::string& arguments,
                      const Scratch& folder = {}) {
  const Scratch streams;
  const std::string command = "cd " + folder.root().string() + " && (" + before + " && exec " +
                              HEAPLING_PROGRAM + " " + arguments + ") >" + streams.path("out") +
                              " 2>" + streams.path("err");
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), streams.read("out"), streams.read("err")};
}

// Sorted, and hidden ones too.
std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator{folder}) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace

TEST_CASE("the default heap leaves room under a limit on addresses") {
  if (!kCanLimitAddresses) return;
  const std::string limit = GENERATE("ulimit -v 500000", "ulimit -d 250000");
  const std::string threads = GENERATE("", "--threads 6");
  const Finished run = launch_after(limit, kSplay + threads);
  CAPTURE(limit, threads, run.err);
  CHECK(run.status == 0);
}

TEST_CASE("a heap that is over a limit names that limit") {
  if (!kCanLimitAddresses) return;
  const std::string limit = GENERATE("ulimit -v", "ulimit -d");
  const Finished run = launch_after(limit + " 200000", "run churn --heap 1g");
  CHECK_THAT(run.err, ContainsSubstring("`" + limit + "`, which is 200000"));
}

TEST_CASE("wherever the system refuses memory, the run ends with status 3 and the cause") {
  if (!kCanLimitAddresses) return;
  int refusals = 0;
  for (int kib = 110'000; kib <= 250'000; kib += 20'000) {
    const Scratch folder;
    const Finished run =
        launch_after("ulimit -v " + std::to_string(kib),
                     kSplay + std::string{"--heap 72m --jfr a --heap-snapshot b"}, folder);
    CAPTURE(kib, run.err);
    if (run.status == 0) continue;
    ++refusals;
    CHECK(run.status == 3);
    CHECK_THAT(run.err, ContainsSubstring("ulimit -v") && !ContainsSubstring("ulimit -u"));
    // A snapshot that was not taken must not be written as an empty heap.
    CHECK_THAT(folder.read("b"), !ContainsSubstring(R"("node_count":0)"));
  }
  CHECK(refusals > 0);
}

TEST_CASE("a write that fails gives the system's reason, and leaves the old file") {
  const std::string option =
      GENERATE("--report", "--gc-log", "--jfr", "--heap-snapshot", "--trace");
  const std::string command =
      "run splay --size 500 --requests 60 --heap 2m --quiet --tlab-size 2k " + option;
  CAPTURE(option);
  const Finished full = launch(command + " /dev/full");
  CHECK(full.status == 1);
  CHECK_THAT(full.err, ContainsSubstring("No space left"));

  const Scratch folder;
  folder.write("file", "old");
  const Finished limited = launch_after("ulimit -f 1", command + " file", folder);
  CHECK(limited.status == 1);
  CHECK_THAT(limited.err, ContainsSubstring("File too large") && ContainsSubstring("ulimit -f"));
  CHECK(folder.read("file") == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("a hang-up ends a run as SIGTERM does, unless it runs under nohup") {
  const bool under_nohup = GENERATE(false, true);
  const Scratch folder;
  REQUIRE(mkfifo(folder.path("a").c_str(), 0600) == 0);
  REQUIRE(mkfifo(folder.path("b").c_str(), 0600) == 0);
  const auto previous = std::signal(SIGHUP, under_nohup ? SIG_IGN : SIG_DFL);
  // Held between opening the two pipes, so the signal comes before the work.
  const Launched program{folder, "run churn --requests 5 --gc-log a --result r --triggers b"};
  std::signal(SIGHUP, previous);
  const std::ifstream first{folder.path("a")};
  kill(program.pid(), SIGHUP);
  const std::fstream second{folder.path("b")};  // for both directions, which never waits
  REQUIRE(program.wait().status == (under_nohup ? 0 : 130));
  CHECK(Json::parse(folder.read("r"))["summary"]["ending"] ==
        (under_nohup ? "done" : "interrupted"));
}

TEST_CASE("a sweep that is killed takes its run with it, and tidies up when it resumes") {
  const Scratch folder;
  const std::string sweep = "sweep churn --repeat 1 --results r --csv s.csv --vary duration=";
  // The sweep and its run inherit this pipe, so it closes when both have gone.
  std::array<int, 2> alive{};
  REQUIRE(pipe(alive.data()) == 0);
  const Launched killed{folder, sweep + "1m"};
  close(alive[1]);
  // A run's file is opened just before its process starts.
  while (!fs::exists(folder.path("r")) || fs::is_empty(folder.path("r"))) std::this_thread::yield();
  kill(killed.pid(), SIGKILL);
  killed.wait();
  pollfd closing{alive[0], POLLIN, 0};
  CHECK(poll(&closing, 1, kHangMs) == 1);
  close(alive[0]);
  REQUIRE(files_in(folder.root()).front().starts_with('.'));

  CHECK(launch(sweep + "1ms", folder).status == 0);
  CHECK(files_in(folder.root()) == std::vector<std::string>{"r", "s.csv"});
  CHECK(files_in(folder.path("r")).size() == 1);
}

TEST_CASE("tidying up spares the files of a run that is still going") {
  const Scratch folder;
  REQUIRE(mkfifo(folder.path("a").c_str(), 0600) == 0);
  REQUIRE(mkfifo(folder.path("b").c_str(), 0600) == 0);
  const Launched held{folder, "run churn --requests 1 --gc-log log --trace a --triggers b"};
  const std::ifstream first{folder.path("a")};
  CHECK(launch("run churn --requests 1 --gc-log other", folder).status == 0);
  const std::ifstream second{folder.path("b")};
  CHECK(held.wait().status == 0);
  CHECK_THAT(folder.read("log"), ContainsSubstring("Using Heapling"));
}

TEST_CASE("a run whose thread did not start is no finding, and is done again") {
  if (!kCanLimitAddresses) return;
  const Scratch folder;
  const std::string sweep =
      "sweep churn --heap 8m --requests 1 --vary threads=64 --repeat 1 --results r";
  // `ulimit -u` does not bind root, so the threads are refused their stacks instead.
  const Finished limited = launch_after("ulimit -s 8192 && ulimit -v 300000", sweep, folder);
  CHECK(limited.status == 70);
  CHECK_THAT(limited.out, !ContainsSubstring("out-of-memory"));
  CHECK(files_in(folder.path("r")).empty());
  const Finished again = launch(sweep, folder);
  CHECK(again.status == 0);
  CHECK_THAT(again.err, ContainsSubstring("[1/1]"));
}

TEST_CASE("a sweep does again the runs whose files are cut short or are another run's") {
  const Scratch folder;
  const std::string sweep =
      "sweep churn --requests 2 --schedule 1 --vary size=10,20,30,40 --repeat 1 --results ";
  REQUIRE(launch(sweep + "r", folder).status == 0);
  REQUIRE(launch(sweep + "other --seed 2", folder).status == 0);
  const std::vector<std::string> names = files_in(folder.path("r"));
  REQUIRE(names.size() == 4);
  folder.write("r/" + names[0], folder.read("r/" + names[0]).substr(0, 100));
  folder.write("r/" + names[1], folder.read("r/" + names[3]));
  folder.write("r/" + names[2], folder.read("other/" + files_in(folder.path("other")).at(2)));

  const Finished resumed = launch(sweep + "r", folder);
  REQUIRE(resumed.status == 0);
  CHECK_THAT(resumed.err, ContainsSubstring("1 of 4 runs already"));
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Json summary = Json::parse(folder.read("r/" + names[i]))["summary"];
    CHECK(summary["size"] == 10 * (i + 1));
    CHECK(summary["seed"] == 1);
  }
}

TEST_CASE("no output says where the program was built") {
  const Scratch folder;
  const Finished run = launch(
      "run splay --size 100 --requests 10 --sample-interval 1k --json --result r --report h --jfr "
      "j --pprof p",
      folder);
  REQUIRE(run.status == 0);
  REQUIRE(std::system(("gzip -dc <" + folder.path("p") + " >" + folder.path("plain")).c_str()) ==
          0);
  const fs::path project = fs::path{HEAPLING_CHECKSUMS}.parent_path().parent_path();
  for (const char* file : {"r", "h", "j", "plain"}) {
    for (const std::string& place :
         {project.string() + "/", std::string{"/usr/include"}, std::string{"include/heapling"}}) {
      CAPTURE(file, place);
      CHECK(folder.read(file).find(place) == std::string::npos);
    }
  }
  CHECK(Json::parse(run.out)["sampler"]["sites"][0]["frames"][0]["file"] ==
        "samples/mutators/splay.cpp");
}
