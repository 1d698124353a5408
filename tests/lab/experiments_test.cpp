// Specs and sweeps. Whatever involves time runs under a schedule, where it is virtual.
#include <algorithm>
#include <csignal>
#include <thread>

#include "catch.h"
#include "heapling/lab/run/run.h"
#include "heapling/lab/spec/timetable.h"
#include "heapling/report/figures/site_bytes.h"
#include "heapling/report/terminal/sweep_table.h"
#include "lab/program.h"

namespace {

using namespace heapling;
namespace fs = std::filesystem;

const std::string kSite = "[[site]]\nname = 'a'\nsize = 1024\n";
const std::string kGroup = "[[group]]\nname = 'g'\n";
const std::string kPhase = "[[group.phase]]\nbytes = '1m'\n";
const std::string kHostile = "</script><b>=1+1\"";

RunResult run_spec(const std::string& text) {
  Experiment experiment{.program = spec_program("test", text)};
  experiment.threads = experiment.program.threads;
  experiment.heap.settings = experiment.program.settings;
  experiment.heap.settings.schedule = 1;
  RunResult result = run_experiment(experiment);
  REQUIRE(result.failure == "");
  return result;
}

Figure figure(const std::vector<Figure>& figures, const std::string& name) {
  const auto found = std::ranges::find(figures, name, &Figure::name);
  CAPTURE(name);
  REQUIRE(found != figures.end());
  return *found;
}

double achieved(const RunResult& result, const std::string& name) {
  return figure(result.notes.figures, name).value;
}

Load load_of(const std::string& phase) {
  return *read_spec("", kSite + kGroup + "[[group.phase]]\n" + phase).groups[0].phases[0].load;
}

std::vector<std::string> split(const std::string& text, char separator = '\n') {
  std::vector<std::string> pieces;
  std::istringstream stream{text};
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

// Of a file with no comma in any cell.
std::vector<std::string> column(const std::string& csv, const std::string& heading) {
  const std::vector<std::string> lines = split(csv);
  const std::vector<std::string> headings = split(lines.at(0), ',');
  const std::size_t index = std::ranges::find(headings, heading) - headings.begin();
  std::vector<std::string> cells;
  for (std::size_t i = 1; i < lines.size(); ++i)
    cells.push_back(split(lines[i] + ',', ',').at(index));
  return cells;
}

std::vector<fs::path> results_in(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code not_yet;
  for (const auto& entry : fs::directory_iterator{folder, not_yet}) {
    if (entry.path().extension() == ".json") paths.push_back(entry);
  }
  return paths;
}

}  // namespace

TEST_CASE("a mistake in a spec gets its file, line, key and the nearest name") {
  const std::string rest = kGroup + kPhase;
  const auto [text, message] = GENERATE_REF(table<std::string, std::string>({
      {kSite + "lifetme = 5\n" + rest,
       ":4: site.lifetme: there is no such key here; did you mean 'lifetime'?"},
      {kSite + "shape = 'lsit'\n" + rest,
       ":4: site.shape: it cannot be 'lsit'; did you mean 'list'?"},
      {kSite + "a" + std::string(100'000, '.') + " = 1\n",
       ":4: a key or a text may have at most 256 dots"},
      {kSite + "shape = 'tree'\n" + rest, ":1: site: a tree needs 'depth'"},
      {kSite + "depth = 3\n" + rest, ":4: site.depth: it has no meaning"},
      {kSite + "lifetime = '5ms'\n" + rest, "bytes, not a time"},
      {kSite + "leak = true\nlive = '1m'\n" + rest, ":5: site.live: a site takes only one of"},
      {kSite + "share = 0\n" + rest, "has a share above 0"},
      {kSite + "share = nan\n" + rest, ":4: site.share: it cannot be 'nan'"},
      {kSite + kSite + rest, ":5: site.name: there is already a site called 'a'"},
      {kSite + kGroup + "sites = ['A']\n" + kPhase,
       ":6: group.sites: there is no site 'A'; did you mean 'a'?"},
      {kSite + kGroup, ":4: group: a group needs a [[group.phase]]"},
      {kSite + kGroup + "[[group.phase]]\nrate = '1m'",
       ":6: group.phase: a phase needs 'time' or 'bytes'"},
      {kSite + rest + "rate = 0", ":8: group.phase.rate: it cannot be '0'"},
      {kSite + rest + "rate = 1m", ":8:9: "},
      {kSite + rest + "[heap]\ntlab_size = '2k'",
       ":9: heap.tlab_size: there is no such key here; did you mean 'tlab-size'?"},
      {kSite + rest + "[heap]\nmode = 'fast'", ":9: heap.mode: it cannot be 'fast'"},
      {"", ":1: a spec needs at least one [[site]]"},
  }));
  CHECK_THROWS_WITH(read_spec("my.toml", text),
                    ContainsSubstring("my.toml:") && ContainsSubstring(message));
}

TEST_CASE("a spec saved on Windows is the same spec") {
  std::string saved = "\xEF\xBB\xBF";
  for (const std::string& line : split(kSite + "lifetime = '64 KB'\n" + kGroup + kPhase)) {
    saved += line + " \r\n\r\n";
  }
  CHECK(run_spec(saved).checksum ==
        run_spec(kSite + "lifetime = 65536\n" + kGroup + kPhase).checksum);
}

TEST_CASE("each kind of phase asks for the area under its rate") {
  const std::string ends = "time = 4\nfrom = 100\nto = 300\nkind = ";
  CHECK(bytes_asked(load_of("time = 4\nrate = 100"), Seconds{2.5}) == Approx(250));
  CHECK(bytes_asked(load_of(ends + "'step'"), Seconds{3}) == Approx(500));
  CHECK(bytes_asked(load_of(ends + "'ramp'"), Seconds{2}) == Approx(300));
  CHECK(load_of("bytes = 800\nfrom = 100\nto = 300\nkind = 'ramp'").period() == Seconds{4});
  const Load wave = load_of(ends + "'wave'\nperiod = 2");
  CHECK(bytes_asked(wave, Seconds{2.5}) == Approx(400 + 100 - (100 / 3.14159)).epsilon(1e-3));
  const Load burst = load_of(ends + "'burst'\nperiod = 1\nwidth = '250ms'");
  CHECK(bytes_asked(burst, Seconds{1.875}) == Approx(150 + 75 + 37.5));
  for (const Load& load : {wave, burst, load_of(ends + "'ramp'")}) {
    for (double time = 0.05; time < 4; time += 0.1) {
      CHECK(time_to_ask(load, bytes_asked(load, Seconds{time})).count() == Approx(time));
    }
  }
}

TEST_CASE("a thread that was held up owes its bytes, until its phase's time is up") {
  const Spec spec = read_spec("", kSite + kGroup + "[[group.phase]]\ntime = 10\nrate = 100\n" +
                                      "[[group.phase]]\nkind = 'idle'\ntime = 5");
  Timetable timetable{spec.groups[0].phases, 1};
  CHECK(timetable.next(Seconds{100}).due == Seconds{100});
  timetable.served(200_B);
  CHECK(timetable.next(Seconds{107}).due == Seconds{102});
  CHECK(timetable.next(Seconds{111}).step == Turn::Step::kWait);
  CHECK(timetable.next(Seconds{111}).due == Seconds{115});
  timetable.next(Seconds{115});
  CHECK(timetable.next(Seconds{115}).step == Turn::Step::kEnd);
  CHECK(timetable.totals(0).asked == Approx(1000));
  CHECK(timetable.totals(0).bytes == 200_B);
}

TEST_CASE("a spec achieves what it asks for, and counts every byte") {
  const RunResult result = run_spec(R"(
    heap = { heap = "16m", nursery = "1m", verify = true, exact = true }
    site = [
      { name = "brief", size = { kind = "lognormal", median = 200, sigma = 1 }, share = 4 },
      { name = "timed", size = 256, shape = "tree", depth = 2, lifetime = "2m", share = 2 },
      { name = "kept", size = [128, 384], shape = "list", length = 3, live = "256k" },
      { name = "common", size = 512, live = "128k", shared = true, swaps = 2 },
      { name = "lost", size = { kind = "uniform", max = "2k" }, leak = true, share = 2 },
      { name = "huge", size = "300k", lifetime = "1m" }]
    [[group]]
    name = "g"
    threads = 2
    sites = ["brief", "timed", "kept", "common", "lost"]
    compute = "1us"
    phase = [{ kind = "idle", time = "10ms" },
             { kind = "ramp", from = 0, to = "10m/s", time = "1s" }]
    [[group]]
    name = "h"
    repeat = 2
    phase = [{ sites = "huge", bytes = "3000k" }])");
  CHECK(result.cycles.count(CycleKind::kYoung) > 0);
  CHECK(achieved(result, "group.g.2.rate") == Approx(5 << 20).epsilon(0.02));
  CHECK(achieved(result, "group.g.1.time") == Approx(0.01));
  CHECK(achieved(result, "group.g.compute") >= 1e-6);
  CHECK(achieved(result, "site.kept.live") == Approx(2 * (256 << 10)).epsilon(0.1));
  CHECK(achieved(result, "site.common.live") == 128 << 10);
  // By Little's law: a fifth of each thread's last 2 MiB, and a fifth of all that both allocated.
  CHECK(achieved(result, "site.timed.live") == Approx(2 * 0.2 * (2 << 20)).epsilon(0.1));
  CHECK(achieved(result, "site.lost.live") == Approx(0.2 * (10 << 20)).epsilon(0.1));
  for (const Figure& each : result.notes.figures) {
    CAPTURE(each.name);
    if (each.asked && !each.name.ends_with("compute"))
      CHECK(each.value == Approx(*each.asked).epsilon(0.1));
  }
  REQUIRE(result.types.size() == 6);
  for (const ProfileRow& type : result.types)
    CHECK(result.counted.at(type.type) == type.exact_bytes);
}

TEST_CASE("options override a spec's settings wherever they stand, and its command repeats it") {
  const Scratch folder;
  folder.write("My.TOML", "seed = 7\n[heap]\nheap = '8m'\ntlab-size = '4k'\nverify = true\n" +
                              kSite + kGroup + "threads = 2\n" + kPhase);
  CHECK_THAT(launch("run My.TOML --json", folder).out,
             ContainsSubstring(R"("threads":2)") && ContainsSubstring(R"("seed":7)") &&
                 ContainsSubstring(R"("tlab-size":4096)"));
  CHECK_THAT(
      launch("run --tlab-size adaptive --seed 1 --threads 1 --set verify=false My.TOML --json",
             folder)
          .out,
      ContainsSubstring("run My.TOML --threads 1 --seed 1 ") &&
          ContainsSubstring("--tlab-size adaptive") && ContainsSubstring("verify=false"));
  CHECK_THAT(launch("run My.TOML --rate 5", folder).err, ContainsSubstring("phases set the pace"));
  CHECK_THAT(launch("run no.toml", folder).err, ContainsSubstring("'no.toml': No such file"));
}

TEST_CASE("a change reaches a site's, a distribution's, a group's or a phase's key") {
  const std::string text = kSite +
                           "[[site]]\nname = 'a.b'\nsize = { kind = 'exponential', mean = 64 }\n" +
                           kGroup + kPhase + kPhase;
  const Spec spec = read_spec("", text,
                              {{"site.a.shape", "list"},
                               {"site.a.length", "4"},
                               {"site.a.b.size.mean", "2k"},
                               {"group.g.threads", "3"},
                               {"group.g.2.bytes", "2m"}});
  CHECK(spec.sites[0].objects == 4);
  CHECK(spec.sites[1].size.middle == 2_KiB);
  CHECK(spec.groups[0].threads == 3);
  CHECK(spec.groups[0].phases[0].bytes == 1_MiB);
  CHECK(spec.groups[0].phases[1].bytes == 2_MiB);
  for (const auto& [key, message] : std::map<std::string, std::string>{
           {"site.a.sise", "my.toml, as changed: site.sise: there is no such key here; did you"},
           {"site.a.size", "site.size: it cannot be 'x'"},
           {"site.a.size.mean", "not a distribution"},
           {"site.a.name", "edit the file"},
           {"site.", "a name and then a key"},
           {"group.G.threads", "did you mean 'g'?"},
           {"group.g.3.rate", "from 1 to 2"},
           {"heap.heap", "begin with site. or group."}}) {
    CHECK_THROWS_WITH(read_spec("my.toml", text, {{key, "x"}}), ContainsSubstring(message));
  }
}

TEST_CASE("a sweep varies a spec's own keys, and --threads stands over them") {
  const Scratch folder;
  folder.write("s.toml", kSite + "live = '8k'\n" + kGroup + kPhase);
  const std::string sweep =
      "sweep s.toml --heap 8m --vary group.g.threads=1,3 --vary site.a.live=16k,64k --repeat 1 "
      "--csv -";
  using Cells = std::vector<std::string>;
  CHECK(column(launch(sweep, folder).out, "site.a.live_bytes") ==
        Cells{"16384", "65536", "49152", "196608"});
  CHECK(column(launch(sweep + " --threads 1", folder).out, "site.a.live_bytes") ==
        Cells{"16384", "65536", "16384", "65536"});
}

TEST_CASE("a spec's profile points at its group's line") {
  const RunResult result = run_spec("[heap]\nsample-interval = '64k'\n" + kSite + kGroup + kPhase);
  CHECK(site_name(result.profile.by_site().at(0)) == "a in g (test:6)");
}

TEST_CASE("merged results are in order of their values, and of one sweep") {
  const auto run = [](const char* name, const char* value) {
    return ResultFile{.name = value, .notes = {.cell = SweepCell{{{name, value}}}}};
  };
  std::vector runs{run("x", "128k"), run("x", "1m"), run("x", "2k"), run("x", "off")};
  order_as_one_sweep(runs);
  CHECK(runs[0].name + runs[1].name + runs[2].name + runs[3].name == "off2k128k1m");
  runs.push_back(GENERATE_COPY(run("x", "2k"), run("y", "4k")));
  CHECK_THROWS_WITH(order_as_one_sweep(runs), ContainsSubstring("different sweeps"));
}

TEST_CASE("the sample specs run by name") {
  const std::string name = GENERATE("busy-quiet", "generations", "humongous", "leak", "midlife",
                                    "mixed-sizes", "rush-hour", "shared-cache");
  const Finished run = launch("run " + name + " --size 1 --requests 10 --schedule 1 --verify");
  CHECK(run.err == "");
  CHECK_THAT(run.out, ContainsSubstring("achieved"));
}

TEST_CASE("a sampler's error does not cancel between sites") {
  const BytesBySite truth{{"a", 75}, {"b", 25}};
  CHECK(sampling_error(truth, truth) == 0);
  CHECK(sampling_error({{"a", 85}, {"b", 15}}, truth) == Approx(20));
  CHECK(sampling_error({{"c", 100}}, truth) == Approx(200));
}

TEST_CASE("a cell's figures are means and spreads of its whole runs, and overhead is against off") {
  const auto run = [](const char* interval, unsigned repeat, double throughput,
                      const char* ending) {
    return ResultFile{.ending = ending,
                      .notes = {.cell = SweepCell{{{"sample-interval", interval}}, repeat},
                                .figures = {{"throughput", "", "/s", throughput}}}};
  };
  std::vector runs{run("off", 1, 110, "done"), run("off", 2, 240, "done"),
                   run("1k", 1, 100, "done"), run("1k", 2, 200, "done"),
                   run("1k", 3, 9999, "out-of-memory")};
  add_sampling_overhead(runs);
  CHECK(sweep_csv(runs) ==
        "sample-interval,runs_done,endings,throughput_per_s,throughput_per_s_sd,"
        "sampling_overhead_percent,sampling_overhead_percent_sd\n"
        "off,2,done 2,175,91.92,,\n"
        "1k,2,\"done 2, out-of-memory 1\",150,70.71,15,7.071\n");
  CHECK_THAT(sweep_table(runs),
             ContainsSubstring("150/s ±47%") && ContainsSubstring("15.00% ±7.07"));
}

TEST_CASE("in a sweep the Poisson error ignores the TLAB's size, and the recording's does not") {
  const Scratch folder;
  folder.write("s.toml", kSite + "[[site]]\nname = 'b'\nsize = 200\n" + kGroup + kPhase);
  const Finished sweep = launch(
      "sweep s.toml --heap 16m --vary tlab-size=2k,256k --sample-interval 8k --throttle off "
      "--repeat 2 --schedule 1 --csv s.csv --report s.html",
      folder);
  REQUIRE(sweep.status == 0);
  const std::string csv = folder.read("s.csv");
  CHECK(column(csv, "sample-interval") == std::vector<std::string>{"off", "8K", "off", "8K"});
  const std::vector poisson = column(csv, "poisson_error_percent");
  CHECK(poisson[0] == "");
  CHECK(poisson[1] == poisson[3]);
  const std::vector recording = column(csv, "recording_error_percent");
  CHECK(std::stod(recording[1]) != std::stod(recording[3]));
  // Only the sampler was reseeded.
  CHECK(std::stod(column(csv, "poisson_error_percent_sd")[1]) > 0);
  CHECK(column(csv, "site.a.share_percent_sd")[1] == "0");
  CHECK_THAT(sweep.err, ContainsSubstring("[8/8]") && ContainsSubstring("s left"));
  CHECK_THAT(folder.read("s.html"), ContainsSubstring("sampling_overhead"));
}

TEST_CASE("a sweep of a C++ mutator takes the truth from a run of its own") {
  const Scratch folder;
  const Finished sweep =
      launch("sweep splay --size 50 --requests 2 --heap 8m --sample-interval 0 --repeat 1 --csv -",
             folder);
  CHECK(column(sweep.out, "poisson_error_percent") == std::vector<std::string>{"", "0"});
}

TEST_CASE("a cell that runs out of memory is a row, and a sweep resumes until its spec changes") {
  const Scratch folder;
  folder.write("s.toml", kSite + "live = '2m'\n" + kGroup + kPhase);
  const std::string command = "sweep s.toml --vary heap=1m,8m --repeat 1 --results r --csv s.csv";
  const Finished first = launch(command, folder);
  CHECK(first.status == 0);
  CHECK(column(folder.read("s.csv"), "endings") ==
        std::vector<std::string>{"out-of-memory 1", "done 1"});

  const Finished again = launch(command, folder);
  CHECK(again.out == first.out);
  CHECK_THAT(again.err, ContainsSubstring("2 of 2 runs already") && !ContainsSubstring("[2/2]"));
  folder.write("s.toml", kSite + kGroup + kPhase);
  CHECK_THAT(launch(command, folder).out,
             ContainsSubstring("done 1") && !ContainsSubstring("out-of"));
}

TEST_CASE("an interrupted sweep keeps what it finished, and no more") {
  const Scratch folder;
  const Launched sweep{folder,
                       "sweep churn --vary duration=1ms,1h --repeat 1 --results r --csv s.csv"};
  while (results_in(folder.path("r")).empty())
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  kill(sweep.pid(), SIGTERM);
  CHECK(sweep.wait().status == 130);
  CHECK(column(folder.read("s.csv"), "duration") == std::vector<std::string>{"1ms"});
  CHECK(std::distance(fs::directory_iterator{folder.path("r")}, {}) == 1);
}

TEST_CASE("printed commands make the sweep's results, and a hostile name stays text") {
  const Scratch folder;
  const std::string file = "it's$(x)<b>=1+1\".toml";
  folder.write(file, "[[site]]\nname = '" + kHostile +
                         "'\nsize = 64\n[[site]]\nname = '=1+1'\nsize = 64\n" + kGroup + kPhase);
  const std::string command =
      "sweep " + file +
      " --heap 8m --vary sample-interval=64k --repeat 1 --results r --vary site." + kHostile +
      ".size=32";
  const Finished printed = launch(command + " --print-commands", folder);
  REQUIRE(split(printed.out).size() == 2);
  folder.write("cells.sh", printed.out);
  REQUIRE(std::system(("cd " + folder.root().string() + " && sh -e cells.sh >log 2>&1").c_str()) ==
          0);
  CHECK(results_in(folder.path("r")).size() == 2);

  const Finished merged = launch(command + " --csv s.csv --report s.html", folder);
  CHECK_THAT(merged.err, ContainsSubstring("2 of 2 runs already"));
  CHECK_THAT(folder.read("s.csv"),
             ContainsSubstring(R"(,"site.</script><b>=1+1"".share_percent",)"));
  CHECK_THAT(folder.read("s.html"), !ContainsSubstring("</script><b>"));
  CHECK_THAT(launch("run " + file + " --sites -", folder).out, ContainsSubstring(",\"'=1+1\"\n"));
}

TEST_CASE("a sweep refuses a bad cell before it runs any") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"--vary tlab-sise=2k", "did you mean 'tlab-size'?"},
      {"--vary site.a.size=16,32", "churn is not one"},
      {"--vary tlab-size=2k,64m", "tlab-size=64m"},
      {"--vary requests=30,000", "no comma inside a number"},
      {"--vary heap=8m --vary heap=9m", "twice"},
      {"--vary throttle=150/s,often", "often"},
      {"--vary seed=1,2,3,4 --vary size=1,2,3 --repeat 1000", "at most 10,000 runs"},
      {"--vary seed=1,2 --cell 3", "from 1 to 2"},
  }));
  const Scratch folder;
  const Finished sweep = launch("sweep churn " + options, folder);
  CHECK(sweep.status == 2);
  CHECK_THAT(sweep.err, ContainsSubstring(message));
  CHECK(folder.entries() == 0);
}
