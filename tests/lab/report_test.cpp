// Result files, the timeline behind a report, and --watch. tests/page tests the page in a browser.
#include <nlohmann/json.hpp>
#include <random>

#include "catch.h"
#include "heapling/heapling.h"
#include "heapling/report/formats/run_detail.h"
#include "heapling/report/page/report_page.h"
#include "heapling/report/terminal/dashboard.h"
#include "lab/program.h"

using namespace heapling;

namespace {

using Json = nlohmann::json;

constexpr const char* kHostile = "</script><b>=1+1\"";
const std::string kScheduled = "run splay --size 500 --requests 60 --heap 2m --schedule 7 ";

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

struct Surveys final : Listener {
  Seconds interval = Seconds::max();
  std::vector<RegionsSurveyed> heard;

  void on(const Event& event) override {
    if (const auto* survey = std::get_if<RegionsSurveyed>(&event)) heard.push_back(*survey);
  }
  Seconds survey_interval() const override { return interval; }
};

}  // namespace

TEST_CASE("thinning keeps the heaviest item, order and a bound") {
  std::mt19937_64 random{1};
  for (int round = 0; round < 20; ++round) {
    Thinned<std::pair<double, double>> series{40};
    double heaviest = 0;
    const int count = round * round * 5 + 1;
    for (int i = 0; i < count; ++i) {
      const double time = i + static_cast<double>(random() % 3);
      const auto weight = static_cast<double>(random() % 100'000);
      heaviest = std::max(heaviest, weight);
      series.add(Seconds{time}, weight, {time, weight});
    }
    const auto items = series.items();
    CHECK(items.size() <= 40);
    CHECK(std::ssize(items) >= (count <= 40 ? count : 14));
    CHECK(std::ranges::is_sorted(items, {}, &std::pair<double, double>::first));
    CHECK(std::ranges::max(items, {}, &std::pair<double, double>::second).second == heaviest);
  }
}

TEST_CASE("latency tracks of different widths merge without loss") {
  LatencyTrack brief;
  LatencyTrack lengthy;
  brief.add(Seconds{0.5}, Seconds{9});
  for (int i = 0; i < 600; ++i) lengthy.add(Seconds{i}, Seconds{1});
  brief += lengthy;
  LatencyTrack::Slot all;
  for (const LatencyTrack::Slot& slot : brief.slots()) all += slot;
  CHECK(all.count == 601);
  CHECK(all.total == Seconds{609});
  CHECK(brief.slots().front().longest == Seconds{9});
  CHECK(brief.slots().at(static_cast<std::size_t>(Seconds{599} / brief.width())).count > 0);
}

TEST_CASE("ten busy minutes make a small page that has the worst pause", "[slow]") {
  RunResult result{.settings = resolve({.max_size = 4_GiB, .region_size = 1_MiB})};
  Timeline timeline{result.settings};
  std::mt19937_64 random{2};
  RegionsSurveyed survey{.regions = std::vector<RegionView>(4096)};
  for (std::size_t i = 0; i < survey.regions.size(); ++i) survey.regions[i].used = i % 2 == 0;
  for (std::uint32_t thread = 1; thread <= 100; ++thread) timeline.on(ThreadAttached{{}, thread});
  for (std::uint32_t i = 0; i < 60'000; ++i) {
    const Seconds now{i * 0.01};
    const Seconds length{i == 31'337 ? 0.125 : static_cast<double>(random() % 1000) * 1e-6};
    const HeapUsage usage{.young = {random() % (4_GiB).count}};
    timeline.on(PhaseEnded{.start = now, .duration = length, .before = usage});
    timeline.on(PhaseEnded{.phase = Phase::kEvacuate, .start = now, .duration = length});
    timeline.on(CycleEnded{.start = now, .cause = {.rule = Rule::kAverageRate}});
    timeline.on(TlabsRetired{.time = now, .thread = i % 100 + 1});
    timeline.on(AllocationStalled{.start = now});
    if (i % 30 != 0) continue;
    survey.time = now;
    survey.during = i % 60 == 0 ? std::optional{Phase::kEvacuate} : std::nullopt;
    timeline.on(survey);
  }
  ResultFile file = result_file_of(result);
  file.detail = detail_json(result, timeline);
  const std::string page = report_html({&file, 1});
  CHECK(page.size() < 8'000'000);
  CHECK(has(page, R"("duration":0.125,"kind":"young","name":"flip","start":313.37,)"));
  CHECK(timeline.survey_interval() > Seconds{1});
}

TEST_CASE("regions are surveyed only on request, and as they are") {
  Surveys surveys;
  Heap heap{{.max_size = 16_MiB, .region_size = 256_KiB, .schedule = 1}};
  heap.add_listener(surveys);
  heap.run([&](Mutator& m) {
    const Root big{m, m.make_array<std::byte>((640_KiB).count)};
    m.collect();
    m.sleep(Seconds{0.05});
    CHECK(surveys.heard.empty());
    surveys.interval = Seconds{1e-3};
    m.sleep(Seconds{0.05});
  });
  REQUIRE(!surveys.heard.empty());
  std::vector<RegionView> used = surveys.heard.back().regions;
  CHECK(used.size() == 64);
  std::erase_if(used, [](const RegionView& region) { return !region.used; });
  REQUIRE(used.size() == 3);
  for (const RegionView& region : used) CHECK((region.humongous && region.old));
  CHECK(used[1].fill == 1);
  CHECK(std::abs(used[2].fill - 0.5) < 0.001);
  CHECK(used[2].live == used[2].fill);
}

TEST_CASE("a report leaves a schedule's GC log as it was") {
  const Scratch folder;
  REQUIRE(launch(kScheduled + "--gc-log plain.log", folder).status == 0);
  REQUIRE(launch(kScheduled + "--gc-log seen.log --sample-interval off --report r.html", folder)
              .status == 0);
  CHECK(folder.read("plain.log") == folder.read("seen.log"));
  CHECK(has(folder.read("r.html"), R"("during":"evacuate")"));
}

TEST_CASE("a result file holds what --json prints, and every pause of a short run") {
  const Scratch folder;
  const Finished run = launch(
      "run splay --threads 2 --size 500 --requests 100 --heap 8m --json --result r.json", folder);
  REQUIRE(run.status == 0);
  const Json saved = Json::parse(folder.read("r.json"));
  CHECK(saved["summary"] == Json::parse(run.out));
  CHECK(saved["summary"]["gc"]["pauses"] > 0);
  CHECK(saved["detail"]["timeline"]["pauses"].size() == saved["summary"]["gc"]["pauses"]);
  std::uint64_t requests = 0;
  for (const Json& slot : saved["detail"]["latency"]) requests += slot["count"].get<unsigned>();
  CHECK(requests == 200);
}

TEST_CASE("a result's notes come back as they went, and stay out of the page's markup") {
  const RunNotes notes{.cell = SweepCell{{{"heap", kHostile}}, 3, "heapling sweep"},
                       .figures = {{"rate", kHostile, "B/s", 1.5, 2}},
                       .biographies = {{kHostile, {{Seconds{0.25}, "Born.", 7}}}}};
  const std::string text = result_file_text(result_file_of({.workload = "w", .notes = notes}));
  const Scratch folder;
  folder.write("r.json", "\xEF\xBB\xBF" + text + "\r\n");
  ResultFile file = read_result_file(folder.path("r.json"));
  file.name = "w";
  CHECK(result_file_text(file) == text);
  CHECK(file.notes.cell->varied == notes.cell->varied);
  CHECK(file.notes.figures.back().asked == 2);
  CHECK(file.notes.biographies.at(0).entries.at(0).region == 7U);
  CHECK(!has(report_html({&file, 1}), "<b>="));
}

TEST_CASE("the report command names what is wrong with a file, and leaves the old page") {
  const Scratch folder;
  const Finished run = launch(kScheduled + "--json --result good.json", folder);
  const std::string good = folder.read("good.json");
  folder.write("figures.json", run.out);
  folder.write("cut.json", good.substr(0, good.size() / 2));
  folder.write("list.json", "[1]");
  folder.write("newer.json", R"({"format": "heapling-result", "format_version": 99})");
  folder.write("hollow.json", R"({"format": "heapling-result", "format_version": 1})");
  folder.write("report.html", "old");
  folder.write("deep.json", std::string(200'000, '[') + std::string(200'000, ']'));
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"deep.json", "more than 64 deep"},
                                          {"figures.json", "only what --json prints"},
                                          {"cut.json", "cut short"},
                                          {"list.json", "not a result file"},
                                          {"newer.json", "version 99"},
                                          {"hollow.json", "damaged"},
                                          {"none.json", "No such file"},
                                          {"--report list.json", "no result may have"}}) {
    const Finished refused = launch("report good.json " + arguments, folder);
    CAPTURE(arguments, refused.err);
    CHECK(refused.status == 2);
    CHECK(has(refused.err, cause));
  }
  CHECK(folder.read("report.html") == "old");
  CHECK(launch("report good.json good.json", folder).status == 0);
  CHECK(folder.read("report.html").starts_with("<!DOCTYPE html>"));
}

TEST_CASE("the dashboard fits any screen, and hides no evacuation") {
  Dashboard dashboard{"test", resolve({.max_size = 256_MiB, .region_size = 256_KiB})};
  RegionsSurveyed survey{.time = Seconds{1}, .regions = std::vector<RegionView>(1024)};
  survey.regions[0] = {.used = true};
  survey.regions[1] = {.used = true, .age = 2};
  survey.regions[2] = {.used = true, .old = true};
  survey.regions[3] = {.used = true, .humongous = true};
  survey.regions[4] = {.used = true, .collecting = true};
  dashboard.on(survey);
  CHECK(dashboard.lines({100, 40, false}).at(6) == "esoH*" + std::string(95, '.'));
  CHECK(dashboard.lines({40, 10, false}).at(6) == "*" + std::string(39, '.'));
  for (const Screen screen : {Screen{79, 24, false}, Screen{20, 9, false}, Screen{1, 2, false}}) {
    const std::vector<std::string> lines = dashboard.lines(screen);
    CHECK(lines.size() < screen.rows);
    for (const std::string& line : lines) CHECK(line.size() <= screen.columns);
  }
  const Finished refused = launch("run churn --watch");
  CHECK(refused.status == 2);
  CHECK(has(refused.err, "terminal"));
}
