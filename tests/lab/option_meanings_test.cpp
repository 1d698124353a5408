// What options mean together, in our spelling and in HotSpot's.
#include <nlohmann/json.hpp>

#include "catch.h"
#include "lab/program.h"

namespace {

using Json = nlohmann::json;

constexpr const char* kRun = "run churn --requests 1 ";
constexpr const char* kSpec =
    "[[site]]\nname = 'a'\nsize = 64\n[[group]]\nname = 'g'\n"
    "[[group.phase]]\nbytes = '1m'\n[heap]\n";

Json json_of(const std::string& command, const Scratch& folder = {}) {
  const Finished run = launch(command + " --json", folder);
  CAPTURE(command, run.err);
  REQUIRE(run.status == 0);
  return Json::parse(run.out);
}

}  // namespace

TEST_CASE("Shenandoah users' command lines run as pasted, and their results replay") {
  const std::string flags = GENERATE(
      "-Xmx2G -XX:+UnlockExperimentalVMOptions -XX:+UseShenandoahGC "
      "-XX:ShenandoahGCHeuristics=compact "
      "-XX:ShenandoahUncommitDelay=1000 -XX:ShenandoahGuaranteedGCInterval=10000 -verbose:gc",
      "-Xms64m -Xmx64m -XX:+UseShenandoahGC -XX:+AlwaysPreTouch -XX:+UseLargePages -XX:+UseNUMA "
      "-XX:-UseBiasedLocking -XX:+DisableExplicitGC -Xss4M -XX:AllocatePrefetchStyle=1",
      "-server -Dfile.encoding=UTF-8 -XX:+UseShenandoahGC -XX:+HeapDumpOnOutOfMemoryError "
      "-XX:MaxRAMPercentage=10.0 -XX:MaxMetaspaceSize=256m --add-opens "
      "java.base/java.lang=ALL-UNNAMED -jar app.jar",
      "-XX:+UseShenandoahGC -XX:MaxGCPauseMillis=50 -XX:G1NewSizePercent=50 -XX:SurvivorRatio=32 "
      "-XX:+ParallelRefProcEnabled -XX:MaxTenuringThreshold=1 -Xmn1g -XX:+PerfDisableSharedMem",
      "-XX:+UnlockDiagnosticVMOptions -XX:+UseCompactObjectHeaders -XX:+UseShenandoahGC "
      "-XX:ShenandoahGCMode=generational -Xlog:gc*,safepoint:file=gc.log:time,uptime:filecount=5");
  const std::string command = json_of(kRun + flags)["command"];
  CHECK(json_of(command.substr(sizeof "heapling"))["command"] == command);
}

TEST_CASE("flags and options have their real meanings, in any order") {
  const auto [flags, setting, value] = GENERATE(table<std::string, std::string, Json>({
      {"-XX:+UseShenandoahGC", "mode", "single"},
      {"-XX:ShenandoahGCMode=generational -XX:+UseShenandoahGC", "mode", "generational"},
      {"-XX:+UseShenandoahGC --set nursery=1m", "mode", "generational"},
      {"-XX:+UseShenandoahGC -XX:ShenandoahGCMode=passive", "heuristics", "passive"},
      {"-Xms16m", "initial-heap", 16 << 20},
      {"-Xms300m", "heap", 300 << 20},
      {"-Xmx32m -XX:MaxRAMPercentage=50", "heap", 32 << 20},
      {"-XX:ParallelGCThreads=3", "gc-threads", 3},
      {"-XX:ConcGCThreads=2 -XX:ParallelGCThreads=3", "gc-threads", 2},
      {"-XX:MaxTenuringThreshold=4", "max-tenuring-age", 4},
      {"-XX:MaxTenuringThreshold=0", "max-tenuring-age", 1},
      {"-XX:ShenandoahGuaranteedOldGCInterval=7000 -XX:ShenandoahGuaranteedGCInterval=1000",
       "guaranteed-interval", 7},
      {"-XX:+UseShenandoahGC -XX:ShenandoahGuaranteedOldGCInterval=7000", "guaranteed-interval",
       300},
      {"--set tenuring-age=3", "adaptive-tenuring", false},
      {"--heuristics passive", "mode", "single"},
      {"--set allocation-threshold=5", "heuristics", "adaptive"},
  }));
  CHECK(json_of(kRun + flags)["settings"][setting] == value);
}

TEST_CASE("a program's collections are not run under -XX:+DisableExplicitGC") {
  const Scratch folder;
  folder.write("p.lox", "gc(); gc();");
  CHECK(json_of("run p.lox", folder)["gc"]["major"] == 2);
  CHECK(json_of("run p.lox -XX:+DisableExplicitGC", folder)["gc"]["major"] == 0);
}

TEST_CASE("memory is not given back below -Xms") {
  const std::string run =
      "run churn --requests 600 --warm-up 0 --rate 1000 --heap 16m --mode single --schedule 1 "
      "--set uncommit-delay=0 --gc-log - --quiet";
  CHECK_THAT(launch(run).out, ContainsSubstring("Uncommit"));
  CHECK_THAT(launch(run + " -Xms16m").out,
             ContainsSubstring("Pause") && !ContainsSubstring("Uncommit"));
}

TEST_CASE("HotSpot's flags write the GC log and the recording") {
  const Scratch folder;
  const Finished run =
      launch(kRun + std::string{"-Xlog:gc:dropped -Xlog:disable -verbose:gc "
                                "-Xlog:gc*:file=\"a:1\":uptime -Xlog:gc+heap=debug:b "
                                "-Xloggc:c -Xlog:safepoint:d -Xlog:gc=off:e "
                                "-XX:StartFlightRecording:settings=profile,filename=r.jfr"},
             folder);
  REQUIRE(run.status == 0);
  for (const std::string& log : {run.out, folder.read("a:1"), folder.read("b"), folder.read("c")}) {
    CHECK_THAT(log, ContainsSubstring("Using Heapling"));
  }
  CHECK(folder.read("r.jfr").starts_with("FLR"));
  CHECK(folder.entries() == 4);
  CHECK_THAT(run.err, ContainsSubstring("no effect here: -Xlog:safepoint:d"));

  const Scratch other;
  const Launched unnamed{other, kRun + std::string{"-XX:StartFlightRecording -Xlog:gc:gc-%p.log"}};
  REQUIRE(unnamed.wait().status == 0);
  CHECK_FALSE(other.read("gc-" + std::to_string(unnamed.pid()) + ".log").empty());
  CHECK(other.entries() == 2);
}

TEST_CASE("what cannot be honoured is refused, with what would do") {
  const auto [command, fault, remedy] = GENERATE(table<const char*, const char*, const char*>({
      {"run churn -XX:+UseParallelGC", "-XX:+UseParallelGC", "--heuristics passive"},
      {"run churn -XX:ShenandoahGCMode=iu", "=iu", "--mode single"},
      {"run churn -XX:NewRatio=2", "NewRatio", "--set nursery"},
      {"run churn -XX:ShenandoahOldGarbageThreshold=9", "OldGarbage", "--set garbage-threshold"},
      {"run churn -XX:+AlwaysPretouch", "AlwaysPretouch", "-XX:AlwaysPreTouch"},
      {"run churn -Xms2g -Xmx1g", "initial-heap", "1G"},
      {"run churn --heuristics passive --mode generational", "heuristics=passive",
       "mode=generational"},
      {"run churn -XX:ShenandoahGCMode=generational --heuristics passive", "passive",
       "generational"},
      {"run generational.toml --heuristics passive", "passive", "the spec's mode=generational"},
      {"run passive.toml --mode generational", "the spec's heuristics=passive", "generational"},
      {"sweep churn --heuristics passive --vary mode=single,generational", "passive",
       "generational"},
      {"run churn --break satb --set verify=false", "break=satb", "verify=false"},
      {"run churn --mode single --set max-tenuring-age=3", "max-tenuring-age=3", "mode=single"},
      {"run churn --set adaptive-tenuring=true --set tenuring-age=3", "tenuring-age=3", "adaptive"},
      {"run churn --tlab-size none --set min-tlab-size=4k", "min-tlab-size", "tlab-size=none"},
      {"run churn --pretouch --set uncommit-delay=1s", "uncommit-delay", "pretouch"},
      {"sweep churn --mode single --vary max-tenuring-age=3,15", "max-tenuring-age", "mode=single"},
      {"sweep churn --vary throttle=10/s,20/s --timing-only", "throttle", "--timing-only"},
      {"sweep churn --print-commands --csv a", "--print-commands", "--csv"},
      {"simulate steady --set mode=generational", "mode=generational", "`run`"},
      {"simulate steady --set tlab-size=4k", "tlab-size", "`run`"},
  }));
  CAPTURE(command);
  const Scratch folder;
  folder.write("generational.toml", kSpec + std::string{"mode = 'generational'"});
  folder.write("passive.toml", kSpec + std::string{"heuristics = 'passive'"});
  const std::string little =
      std::string_view{command}.find("churn") != std::string::npos ? " --requests 1" : "";
  const Finished run = launch(command + little, folder);
  CHECK(run.status == 2);
  CHECK_THAT(run.err, ContainsSubstring(fault) && ContainsSubstring(remedy));
}

TEST_CASE("a spec alone is never the cause of a refusal") {
  const Scratch folder;
  folder.write("both.toml", kSpec + std::string{"mode = 'generational'\nheuristics = 'passive'"});
  folder.write("nursery.toml", kSpec + std::string{"nursery = '1m'"});
  CHECK(json_of("run both.toml", folder)["settings"]["mode"] == "single");
  CHECK(json_of("run nursery.toml --heuristics passive", folder)["settings"]["nursery"] == "auto");
}

TEST_CASE("in a sweep an option applies to the cells that have it, and printed commands agree") {
  const Scratch folder;
  const std::string sweep =
      "sweep churn --requests 1 --repeat 1 --results r --set nursery=1m "
      "-XX:+UseShenandoahGC -XX:MaxTenuringThreshold=2 --vary mode=single,generational";
  folder.write("cells.sh", launch(sweep + " --print-commands", folder).out);
  REQUIRE(std::system(("cd " + folder.root().string() + " && sh -e cells.sh >log 2>&1").c_str()) ==
          0);
  CHECK_THAT(launch(sweep, folder).err, ContainsSubstring("2 of 2 runs already"));
  std::map<std::string, Json> nurseries;
  for (const auto& file : std::filesystem::directory_iterator{folder.path("r")}) {
    const Json settings = Json::parse(std::ifstream{file.path()})["summary"]["settings"];
    nurseries[settings["mode"]] = settings["nursery"];
  }
  CHECK(nurseries == std::map<std::string, Json>{{"single", "auto"}, {"generational", 1 << 20}});
}
