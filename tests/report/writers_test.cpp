// The files for other people's tools, read back here as far as their structure goes.
// tools/check_readers.py gives them to the tools themselves.
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "catch.h"
#include "decoding.h"
#include "heapling/report/formats/jfr_writer.h"
#include "heapling/report/formats/pprof_writer.h"
#include "heapling/report/formats/snapshot_writer.h"
#include "heapling/report/formats/trace_writer.h"
#include "scratch.h"

using namespace heapling;
using namespace std::chrono_literals;
using namespace std::string_literals;
using nlohmann::json;

TEST_CASE("JFR numbers and records are encoded as the JDK reads them") {
  CHECK(jfr::Buffer{}.put(300U).bytes() == "\xAC\x02");
  CHECK(jfr::Buffer{}.put(UINT64_MAX).bytes() == std::string(9, '\xFF'));
  CHECK(jfr::Buffer{}.put("é").bytes() == "\x03\x02é");
  jfr::Buffer record;
  record.put_record(static_cast<jfr::TypeId>(42), 2000U, 1U, 1U, 1U, (3_MiB).count);
  CHECK(record.bytes() == "\x0B\x2A\xD0\x0F\x01\x01\x01\x80\x80\xC0\x01");
  for (std::size_t length = 120; length < 130; ++length) {  // where the size needs a second byte
    jfr::Buffer sized;
    sized.put_record(jfr::kPause, std::string(length, 'x'));
    CHECK(JfrCursor{sized.bytes()}.number() == sized.bytes().size());
  }
}

TEST_CASE("a long recording is streamed as whole chunks, in which a key has one meaning") {
  const Scratch scratch;
  JfrWriter writer(scratch.path("a.jfr"));
  writer.begin({});
  constexpr int kEvents = 5000;
  for (int i = 1; i <= kEvents; ++i) {
    const CallStack stack{.supplied = {{"f", "a.lox", i}}};
    writer.write(AllocationEvent{
        {i * 1ms, 1, "Node", 16_B, stack}, "main", EventType::kAllocationSample, 1_KiB});
  }
  CHECK(std::filesystem::directory_iterator(scratch.root())->file_size() > 50'000);
  CHECK_FALSE(std::filesystem::exists(scratch.path("a.jfr")));
  writer.commit();

  const std::string file = scratch.read("a.jfr");
  std::uint64_t weight = 0;
  std::size_t chunks = 0;
  std::set<std::uint64_t> stack_keys;
  std::set<std::uint64_t> class_keys;
  for (JfrCursor in{file}; in.at < file.size(); ++chunks) {
    REQUIRE(file.substr(in.at, 4) == "FLR\0"s);
    const std::size_t end = in.at + in.header_field(8);
    const std::size_t checkpoint = in.at + in.header_field(16);
    const std::size_t metadata = in.at + in.header_field(24);
    CHECK(file[in.at + 67] == (end == file.size() ? 3 : 1));
    for (in.at += 68; in.at < end;) {
      const std::size_t start = in.at;
      const std::size_t size = in.number();
      const std::uint64_t type = in.number();
      if (type == jfr::kAllocationSample) {
        in.number();
        in.number();
        stack_keys.insert(in.number());
        class_keys.insert(in.number());
        weight += in.number();
      } else {
        CHECK(start == (type == jfr::kCheckpoint ? checkpoint : metadata));
      }
      in.at = start + size;
    }
    REQUIRE(in.at == end);
  }
  CHECK(chunks == 3);
  CHECK(class_keys.size() == 1);
  CHECK(stack_keys.size() == kEvents);
  CHECK(weight == kEvents * 1024);
}

TEST_CASE("a pprof profile holds the weighted figures, in Go's order") {
  ProfileRow row{{}, "Node", {{"leaf", "a.cpp", 3}, {"main", "a.cpp", 9}}};
  row.allocated = {2, {1600.4}, {99.6}};
  row.live = {1, {800}, {50}};
  row.exact_objects = 101;
  row.exact_bytes = 1616_B;
  const Scratch scratch;
  {
    std::ofstream out(scratch.path("a.pb.gz"));
    write_pprof(out, {.interval = 1_KiB, .exact = true, .rows = {row}});
  }
  const std::string plain = gunzip(scratch.path("a.pb.gz"));

  std::vector<std::string> strings;
  for (protozero::pbf_reader in(plain); in.next(6);) strings.push_back(in.get_string());
  CHECK(strings.at(0).empty());
  CHECK(std::ranges::count(strings, "a.cpp") == 1);
  std::string types;
  for (protozero::pbf_reader in(plain); in.next(1);) {
    protozero::pbf_reader type = in.get_message();
    if (type.next(1)) types += strings.at(type.get_uint64()) + " ";
  }
  CHECK(types == "alloc_objects alloc_space inuse_objects inuse_space exact_objects exact_space ");
  protozero::pbf_reader in(plain);
  REQUIRE(in.next(2));
  protozero::pbf_reader sample = in.get_message();
  REQUIRE(sample.next(1));
  CHECK(sample.get_packed_uint64().size() == 2);
  REQUIRE(sample.next(2));
  const auto values = sample.get_packed_uint64();
  CHECK(std::vector(values.begin(), values.end()) ==
        std::vector<std::uint64_t>{100, 1600, 50, 800, 101, 1616});
}

TEST_CASE("a trace keeps overlapping slices on separate, named tracks") {
  const Scratch scratch;
  TraceWriter writer(scratch.path("a.json"));
  writer.on(ThreadAttached{0s, 1, "a \"quoted\"\\\n\xFF name"});
  writer.on(PhaseEnded{0, CycleKind::kMajor, Phase::kMark, 1s, 2s});
  writer.on(PhaseEnded{1, CycleKind::kYoung, Phase::kEvacuate, 2s, 2s});
  writer.on(PhaseEnded{0, CycleKind::kMajor, Phase::kFinalMark, 2.5s, 1s, {}, 0, {}, {1_KiB}});
  writer.on(CycleEnded{0, CycleKind::kMajor, 1.5s, 1250ns});
  writer.on(AllocationStalled{1s, 1s, 1, 16_B});
  writer.commit();

  std::map<int, std::string> tracks;
  std::map<std::string, json> slices;
  json heap;
  const json trace = json::parse(scratch.read("a.json"));
  for (const json& event : trace.at("traceEvents")) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "X") slices[tracks.at(event["tid"])] = event;
    if (event["name"] == "heap") heap = event;
  }
  CHECK(slices.size() == 5);
  CHECK(slices["a \"quoted\"\\\n\uFFFD name"]["name"] == "allocation stall");
  CHECK(slices["major pauses"]["name"] == "final-mark");
  CHECK(slices["major cycles"]["ts"] == 1'500'000);
  CHECK(slices["major cycles"]["dur"] == 1.25);
  CHECK(heap["ts"] == 3'500'000);
  CHECK(heap["args"]["young"] == 1024);
}

TEST_CASE("a heap snapshot has the shape and order that DevTools expects") {
  std::ostringstream out;
  write_heap_snapshot(out, {.nodes = {{0, 1, 0_B}, {1, 1, 24_B}, {1, 0, 1_KiB}},
                            .edges = {{1, 2, false}, {2, 5, true}},
                            .names = {"(GC roots)", "Table<\"x\">", "global"}});
  const std::string text = out.str();
  CHECK(text.find("\"nodes\"") < text.find("\"edges\""));
  const json snapshot = json::parse(text);
  CHECK(snapshot["snapshot"]["node_count"] == 4);
  CHECK(snapshot["snapshot"]["edge_count"] == 3);
  CHECK(snapshot["nodes"] == json{9, 3, 1, 0,  1, 0, 0, 9, 0, 3, 0,    1, 0, 0,  //
                                  3, 1, 5, 24, 1, 0, 0, 3, 1, 7, 1024, 0, 0, 0});
  CHECK(snapshot["edges"] == json{1, 1, 7, 2, 2, 14, 1, 5, 21});
  CHECK(snapshot["strings"][1] == "Table<\"x\">");
}
