// --follow, from outside the process. Lox programs give objects lives that are known in advance.
#include <fstream>

#include "catch.h"
#include "lab/program.h"

namespace {

Finished run_lox(const std::string& source, const std::string& options) {
  const Scratch folder;
  std::ofstream{folder.path("life.lox")} << "class Item {}\n" << source;
  return launch("run life.lox --quiet --heap 4m " + options, folder);
}

void check_in_order(const std::string& text, const std::vector<std::string>& parts) {
  CAPTURE(text);
  std::size_t at = 0;
  for (const std::string& part : parts) {
    CAPTURE(part);
    at = text.find(part, at);
    REQUIRE(at != std::string::npos);
    at += part.size();
  }
}

// From its title to the blank line after it.
std::string life_of(const std::string& text, const std::string& title) {
  const std::size_t start = text.find(title + ":");
  REQUIRE(start != std::string::npos);
  return text.substr(start, text.find("\n\n", start) - start);
}

int last_region(const std::string& text) {
  return std::stoi(text.substr(text.rfind("region ") + 7));
}

const std::string kChurn = "fun churn(n) { for (var i = 0; i < n; i = i + 1) buffer(1000); }\n";

}  // namespace

TEST_CASE("a life runs from the TLAB through copying, promotion and marking to death") {
  const Finished run = run_lox(kChurn + R"(
      var shelf = array(1);
      gc();
      Item();
      set(shelf, 0, Item());
      churn(700);
      gc();
      set(shelf, 0, nil);
      gc();)",
                               "--follow Item --follow Item:2 --set nursery=256k "
                               "--set adaptive-tenuring=false --set tenuring-age=2");
  REQUIRE(run.status == 0);
  const std::string brief = life_of(run.err, "Item number 1");
  check_in_order(brief, {"Item in script (life.lox:6)", "TLAB: ", "of age 0", "young cycle",
                         "ends without having reached it: it is dead, and the region is freed"});
  CHECK_THAT(brief, !ContainsSubstring("copies"));
  check_in_order(life_of(run.err, "Item number 2"),
                 {"(life.lox:7)", "from its TLAB", "stores it in (array)[0], an old slot", "flips",
                  "copies it", "of age 1", "flips", "in old region", "it is promoted", "marks it",
                  "overwrites (array)[0], which held it", "without having reached it: it is dead"});
}

TEST_CASE("biographies agree with the program on who lives, and where") {
  const std::string faults =
      GENERATE("", "--mode single", "--heuristics passive", "--set fail-copy-every=3",
               "--set full-at=evacuate", "--set degenerate-at=mark");
  std::string options = "--verify --schedule 3 " + faults;
  for (int i = 1; i <= 8; ++i) options += " --follow Item:" + std::to_string(i);
  const Finished run = run_lox(kChurn + R"(
      var items = array(8);
      for (var i = 0; i < 8; i = i + 1) { set(items, i, Item()); churn(300); }
      for (var i = 0; i < 8; i = i + 2) { set(items, i, nil); churn(900); }
      gc();
      for (var i = 1; i < 8; i = i + 2) print where(get(items, i));)",
                               options);
  CAPTURE(faults, run.out, run.err);
  REQUIRE(run.status == 0);
  std::istringstream places{run.out};
  for (int i = 0; i < 8; ++i) {
    const std::string life = life_of(run.err, "Item number " + std::to_string(i + 1));
    const bool kept = i % 2 == 1;
    CHECK((life.find("it is dead") == std::string::npos) == kept);
    if (!kept) continue;
    std::string place;
    std::getline(places, place);
    CHECK(last_region(life) == last_region(place));
    CHECK_THAT(life, ContainsSubstring("(array)[" + std::to_string(i) + "] -> Item"));
  }
}

TEST_CASE("an object that is not copied says why") {
  const std::string source = kChurn + "var big = buffer(200000); var small = Item(); churn(2000);";
  const Finished run =
      run_lox(source, "--follow (buffer) --follow Item --set nursery=512k --set fail-copy-every=1");
  check_in_order(life_of(run.err, "(buffer) number 1"),
                 {"humongous", "too big to copy", "promoted with no copy"});
  check_in_order(life_of(run.err, "Item number 1"), {"no room to copy it", "still reachable"});
}

TEST_CASE("the barriers' part is told, and the choice of object does not change the run") {
  const std::string command =
      "run splay --size 300 --requests 20 --heap 1m --sample-interval 512 --quiet --gc-log log "
      "--set learning-steps=5 ";
  const Scratch one;
  const Scratch other;
  const Scratch neither;
  const Finished eventful = launch(command + "--follow eventful", one);
  const Finished sample = launch(command + "--follow sample:7", other);
  launch(command + "--set history=true", neither);
  CHECK_THAT(launch("run shuffle --threads 2 --requests 30 --heap 4m --follow Hub").out,
             ContainsSubstring("so the load barrier copies it"));
  CHECK_THAT(eventful.out, ContainsSubstring("the store barrier logs it"));
  check_in_order(sample.out, {"Sample number 7: ", "allocates it", "the sampler picks it"});
  CHECK_THAT(one.read("log"), ContainsSubstring("Pause Init Mark"));
  CHECK(one.read("log") == other.read("log"));
  CHECK(one.read("log") == neither.read("log"));
}

TEST_CASE("a long life keeps its two ends, and a busy one counts its stores") {
  const Finished run = run_lox(R"(
      var item = Item();
      var shelf = array(1);
      for (var i = 0; i < 1000; i = i + 1) set(shelf, 0, item);
      for (var i = 0; i < 100; i = i + 1) gc();)",
                               "--follow Item");
  check_in_order(run.err, {"allocates it", "overwritten 999 more times", "lines left out)",
                           "major cycle 99", "still reachable"});
  CHECK(std::ranges::count(run.err, '\n') == 62);
}

TEST_CASE("a biography reaches the result file and the report, and leaves --json alone") {
  const Scratch folder;
  const Finished run = launch(
      "run churn --requests 5 --follow sample --sample-interval 4k --json --report a.html "
      "--result a.json",
      folder);
  REQUIRE(run.status == 0);
  CHECK(run.out.find('\n') == run.out.size() - 1);
  for (const std::string& text : {run.err, folder.read("a.json"), folder.read("a.html")}) {
    CHECK(text.find("the sampler picks it") != std::string::npos);
  }
}

TEST_CASE("a run that fails still tells its lives") {
  const Finished run = run_lox("var item = Item(); buffer(9000000);", "--follow Item");
  CHECK(run.status == 3);
  check_in_order(run.err, {"Item number 1", "the run ends", "out of memory"});
}

TEST_CASE("the option --follow names what is wrong with its object") {
  for (const std::string bad : {"Item:0", "7", "Item:", ":3", "eventful:2"}) {
    const Finished run = run_lox("", "--follow " + bad);
    CHECK(run.status == 2);
    CHECK_THAT(run.err, ContainsSubstring("TYPE:N"));
  }
  CHECK(run_lox("", "--follow sample --sample-interval off").status == 2);
  std::string many;
  for (int i = 0; i < 17; ++i) many += " --follow Item";
  CHECK_THAT(run_lox("", many).err, ContainsSubstring("up to 16 times"));
  check_in_order(run_lox("Item();", "--follow item --follow Item:2 --follow sample").err,
                 {"did you mean 'Item'?", "made 1 object of", "smaller --sample-interval"});
}
