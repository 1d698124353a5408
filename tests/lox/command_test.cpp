// Lox programs under `heapling run`, as a user runs them.
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <limits>

#include "catch.h"
#include "lab/program.h"

namespace {

Finished run(const std::string& source, const std::string& options = "",
             const Scratch& folder = {}) {
  folder.write("p.lox", source);
  return launch("run p.lox " + options, folder);
}

Finished run_example(const std::string& name, const std::string& options) {
  const Scratch folder;
  std::filesystem::copy(HEAPLING_LOX_EXAMPLES, folder.root());
  return launch("run " + name + ".lox --quiet " + options, folder);
}

}  // namespace

TEST_CASE("a program has standard output to itself") {
  const Finished plain = run("print 1 + 2;");
  CHECK(plain.status == 0);
  CHECK(plain.out == "3\n");
  CHECK_THAT(plain.err, ContainsSubstring("p.lox"));

  const Finished quiet = run("print 1 + 2;", "--quiet");
  CHECK(quiet.out == "3\n");
  CHECK(quiet.err.empty());

  const Finished json = run("print 1 + 2;", "--json");
  CHECK(json.out.starts_with('{'));
  CHECK(json.err == "3\n");

  const Finished log = run("print 1 + 2; gc();", "--gc-log - --quiet");
  CHECK_THAT(log.out, ContainsSubstring("Pause Init Mark"));
  CHECK(log.err == "3\n");
}

TEST_CASE("a program's file may be named in any case") {
  const Scratch folder;
  folder.write("P.LOX", "\xEF\xBB\xBFprint 1;\r\n");
  CHECK(launch("run P.LOX", folder).out == "1\n");
}

TEST_CASE("errors have Lox's words and statuses") {
  const Finished compiling = run("print 1;\nprint;");
  CHECK(compiling.status == 65);
  CHECK(compiling.out.empty());
  CHECK(compiling.err == "[line 2] Error at ';': Expect expression.\n");

  const Finished running = run("print 1;\n-nil;");
  CHECK(running.status == 70);
  CHECK(running.out == "1\n");
  CHECK(running.err == "Operand must be a number.\n[line 2] in script\n");

  const Finished full = run("var s = \"x\";\nwhile (true) s = s + s;", "--heap 4m");
  CHECK(full.status == 3);
  CHECK_THAT(full.err, ContainsSubstring("[line 2] in script\nTry --heap"));
  CHECK_THAT(full.err, !ContainsSubstring("--size"));
}

TEST_CASE("the options of work apply to a program") {
  CHECK(run("print size(1);", "--size 5 --requests 2 --warm-up 1").out == "5\n5\n5\n");
  const std::string shares = run("print share();", "--threads 2").out;
  CHECK((shares == "0\n1\n" || shares == "1\n0\n"));
  CHECK(run("print random();", "--seed 2").out == run("print random();", "--seed 2").out);
  CHECK(run("print random();", "--seed 2").out != run("print random();", "--seed 3").out);
  CHECK(run("while (true) {}", "--duration 10ms").status == 0);
  CHECK(run("print 1;", "--requests 2").out == "1\n1\n");
  CHECK(run("while (share() == 0) {} gc(); nope;", "--threads 2").status == 70);
  CHECK(run("while (share() == 0) {} nope;", "--fibers 2").status == 70);
}

TEST_CASE("a program that is stopped says where it stood") {
  const std::string shares = GENERATE(as<std::string>{}, "", "--threads 2 --fibers 4");
  // In virtual time, so that it has always reached its loop by then.
  const Finished timed = run("fun spin() {\n while (true) {}\n}\nspin();",
                             "--json --duration 200us --schedule 1 " + shares);
  CHECK(timed.status == 0);
  CHECK(timed.err ==
        "heapling: --duration stopped the program here:\n[line 2] in spin()\n[line 4] in script\n");
  CHECK_THAT(timed.out, ContainsSubstring("\"requests\":0"));
}

TEST_CASE("an interrupt stops an endless program, and its outputs show what it held") {
  const Scratch folder;
  folder.write("p.lox", "class Held {} { var local = Held(); gc();\nwhile (true) gc(); }");
  REQUIRE(mkfifo(folder.path("log").c_str(), 0600) == 0);
  const Launched program{folder, "run p.lox --quiet --gc-log log --heap-snapshot s"};
  std::ifstream log{folder.path("log")};
  // A second cycle shows that it has reached its loop.
  for (std::string line; std::getline(log, line) && line.find("GC(1)") == std::string::npos;) {
  }
  kill(program.pid(), SIGINT);
  log.ignore(std::numeric_limits<std::streamsize>::max());
  const Finished finished = program.wait();
  CHECK(finished.status == 130);
  CHECK(finished.err == "heapling: an interrupt stopped the program here:\n[line 2] in script\n");
  CHECK_THAT(folder.read("s"), ContainsSubstring("\"Held\""));
}

TEST_CASE("a snapshot after a run-time error shows what the program held") {
  const Scratch folder;
  CHECK(run("class Held {} { var local = Held(); nope; }", "--heap-snapshot s", folder).status ==
        70);
  CHECK_THAT(folder.read("s"), ContainsSubstring("\"Held\""));
}

TEST_CASE("a crowd of interpreters shares the room for calls") {
  const Finished runaway = run("fun f() { f(); } f();", "--fibers 64");
  CHECK(runaway.status == 70);
  CHECK_THAT(runaway.err, ContainsSubstring("... 99980 more calls"));
}

TEST_CASE("a program can be swept") {
  const Scratch folder;
  folder.write("p.lox", "for (var i = 0; i < size(0); i = i + 1) print buffer(100);");
  const Finished sweep = launch("sweep p.lox --vary size=10,1000 --repeat 1 --csv -", folder);
  CHECK(sweep.status == 0);
  CHECK(std::ranges::count(sweep.out, '\n') == 3);
  CHECK_THAT(sweep.out, ContainsSubstring("done") && !ContainsSubstring("<buffer"));
}

TEST_CASE("profiles and snapshots name Lox's classes, fields, functions and lines") {
  const Scratch folder;
  const Finished finished =
      run("class Widget { init() { this.knob = buffer(9); } }\n"
          "class Shop { build() {\n return Widget(); } }\nvar kept = Shop().build();",
          "--sample-interval 0 --heap-snapshot s --result r --jfr j --tlab-size none --tlab-events",
          folder);
  REQUIRE(finished.status == 0);
  CHECK_THAT(finished.err, ContainsSubstring("Widget"));
  CHECK_THAT(folder.read("s"), ContainsSubstring("\"Widget\"") && ContainsSubstring("\"knob\""));
  CHECK_THAT(folder.read("r"), ContainsSubstring("Shop.build"));
  CHECK_THAT(folder.read("j"), ContainsSubstring("Widget"));
}

TEST_CASE("the examples print the same on any heap") {
  const std::string options =
      GENERATE(as<std::string>{}, "--heap 8m", "--heap 2m --verify --schedule 3",
               "--heap 2m --mode single --verify");
  CHECK(run_example("trees", "--size 8 " + options).out ==
        "depth 4: 2046 nodes\ndepth 8: 2044 nodes\nlasting: 511 nodes\n");
  CHECK(run_example("closures", "--size 300 --fibers 2 " + options).out == "1515000\n1515000\n");
  CHECK(run_example("cache", "--size 1000 --threads 2 " + options).out ==
        "9000 entries replaced\n9000 entries replaced\n");
  const std::string leak = run_example("leak", "--size 50 " + options).out;
  CHECK_THAT(leak, ContainsSubstring("(globals).clipboard -> Clipboard.subscriptions -> "
                                     "Subscription.listener -> (bound method).receiver -> Window\n"
                                     "The last window is gone."));
  CHECK_THAT(run_example("moving", "--size 100 " + options).out,
             ContainsSubstring("in old region"));
}

TEST_CASE("each broken barrier loses a Lox object") {
  const auto [barrier, invariant] = GENERATE(table<std::string, std::string>(
      {{"satb", "snapshot"}, {"load", "to-space"}, {"remembered", "remembered"}}));
  const Finished broken = run_example("cache", "--size 2000 --heap 2m --break " + barrier);
  CHECK(broken.status == 4);
  CHECK_THAT(broken.err, ContainsSubstring("Invariant \"" + invariant + "\" is broken"));
}
