// The figures about allocation, requests, TLABs and samples, each against another measure of it.
#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>

#include "catch.h"
#include "decoding.h"
#include "heapling/report/figures/site_bytes.h"
#include "heapling/report/formats/jfr_encoding.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/text.h"
#include "lab/program.h"

namespace {

using namespace heapling;
using Json = nlohmann::json;

constexpr double kMiB = 1 << 20;
// Each thread makes 3 MiB of small objects and 1 MiB of humongous ones, in 50 requests.
const std::string kKnown = R"(
  heap = { heap = "8m", region-size = "256k" }
  site = [{ name = "small", size = 256 }, { name = "huge", size = "512k" }]
  [[group]]
  name = "g"
  phase = [{ sites = "small", bytes = "3m" }, { sites = "huge", bytes = "1m" }])";
// Ten requests a second.
const std::string kPaced = R"(
  site = [{ name = "a", size = 1024 }]
  group = [{ name = "g", phase = [{ rate = "640k/s", time = "1s" }] }])";

struct Lab : Scratch {
  explicit Lab(const std::string& spec = "") { write("s.toml", spec); }

  Json run(const std::string& arguments, int status = 0) const {
    const Finished done = launch("run --json " + arguments, *this);
    CAPTURE(arguments, done.err);
    REQUIRE(done.status == status);
    return Json::parse(done.out);
  }

  SiteBytes sites(const std::string& name) const {
    std::istringstream csv{read(name)};
    return read_site_bytes(csv);
  }

  // A figure in the last row of a sweep's CSV.
  double last_cell(const std::string& name, const std::string& heading) const {
    const std::string csv = read(name);
    std::istringstream headings{csv.substr(0, csv.find('\n'))};
    std::istringstream cells{csv.substr(csv.rfind('\n', csv.size() - 2) + 1)};
    for (std::string each, cell; std::getline(headings, each, ',');) {
      std::getline(cells, cell, ',');
      if (each == heading) return std::stod(cell);
    }
    throw std::runtime_error{"no column " + heading};
  }
};

double number(const Json& json) { return json.get<double>(); }

// Of one type of allocation event. Its amount is its last field: a weight or a size.
struct EventTotals {
  double count = 0;
  double amount = 0;
  std::map<std::uint64_t, double> by_thread;
};

std::map<std::uint64_t, EventTotals> allocation_events(const std::string& file) {
  std::map<std::uint64_t, EventTotals> totals;
  for (JfrCursor in{file}; in.at < file.size();) {
    const std::size_t chunk_end = in.at + in.header_field(8);
    for (in.at += 68; in.at < chunk_end;) {
      const std::size_t start = in.at;
      const std::size_t end = start + in.number();
      const std::uint64_t type = in.number();
      if (type == jfr::kAllocationSample || type == jfr::kInNewTlab || type == jfr::kOutsideTlab) {
        std::vector<std::uint64_t> fields;
        while (in.at < end) fields.push_back(in.number());
        ++totals[type].count;
        totals[type].amount += static_cast<double>(fields.back());
        totals[type].by_thread[fields.at(1)] += static_cast<double>(fields.back());
      }
      in.at = end;
    }
  }
  return totals;
}

// The sum of each of a pprof profile's sample types.
std::vector<double> pprof_totals(const std::string& path) {
  const std::string plain = gunzip(path);
  std::vector<double> totals(6);
  for (protozero::pbf_reader profile{plain}; profile.next(2);) {
    protozero::pbf_reader sample = profile.get_message();
    REQUIRE(sample.next(2));
    std::size_t column = 0;
    for (const auto value : sample.get_packed_uint64()) {
      totals.at(column++) += static_cast<double>(value);
    }
  }
  return totals;
}

}  // namespace

TEST_CASE("every output counts what a known spec allocates, on threads or fibers") {
  const std::string shares = GENERATE("--threads 3", "--threads 2 --fibers 3 --schedule 1");
  const Lab lab{kKnown};
  const Json run =
      lab.run("s.toml --sample-interval 0 --exact --sites s.csv --pprof s.gz " + shares);
  constexpr double kBytes = 3 * 4 * kMiB;
  constexpr double kObjects = 3 * ((3 * 4096) + 2);
  CHECK(run["requests"] == 50);
  CHECK(run["allocated_bytes"] == kBytes);
  CHECK(run["counted_bytes"] == Json{{"small", 9 * kMiB}, {"huge", 3 * kMiB}});
  CHECK(run["sampler"]["samples"] == kObjects);
  CHECK(run["sampler"]["estimated_bytes"] == kBytes);
  CHECK(run["sampler"]["error_percent"] == 0);
  CHECK(run["sampler"]["sites"][1]["exact_objects"] == 6);
  CHECK(run["mutator"]["site.huge.share"]["achieved"] == 25);
  CHECK(pprof_totals(lab.path("s.gz")) ==
        std::vector{kObjects, kBytes, 0.0, 0.0, kObjects, kBytes});
  // Nothing was recorded, which is not the same as 0 bytes.
  CHECK(lab.read("s.csv") ==
        "true_bytes,poisson_bytes,recorded_bytes,site\n12582912,12582912,,(all)\n"
        "3145728,3145728,,huge\n9437184,9437184,,small\n");
}

TEST_CASE("the TLAB figures agree with the JFR file, and account for every byte") {
  const std::string tlabs = GENERATE("adaptive", "2k", "none");
  const Lab lab{kKnown};
  const Json run =
      lab.run("s.toml --threads 3 --schedule 1 --jfr s.jfr --tlab-events --tlab-size " + tlabs);
  auto events = allocation_events(lab.read("s.jfr"));
  const EventTotals& refills = events[jfr::kInNewTlab];
  const EventTotals& outside = events[jfr::kOutsideTlab];
  CHECK(run["tlab"]["refills"] == refills.count);
  CHECK(run["tlab"]["outside"] == outside.count);
  CHECK(number(run["tlab"]["mean_size"]) ==
        Approx(refills.amount / std::max(refills.count, 1.0)).margin(1));
  const double used = refills.amount * (1 - (number(run["tlab"]["waste_percent"]) / 100));
  CHECK(used + outside.amount == Approx(12 * kMiB).epsilon(1e-9));
  // A thread's last TLAB is in no sample.
  const auto& weights = events[jfr::kAllocationSample].by_thread;
  CHECK(weights.size() == 3);
  for (const auto& [thread, weight] : weights) {
    CHECK(weight <= 4 * kMiB);
    CHECK(weight >= 3.75 * kMiB);
  }
}

TEST_CASE("a recording weighs all the bytes of more threads than it has events") {
  const Lab lab{kKnown};
  lab.run("s.toml --threads 64 --requests 4 --heap 64m --tlab-size 4k --schedule 1 --jfr s.jfr");
  const EventTotals samples = allocation_events(lab.read("s.jfr"))[jfr::kAllocationSample];
  CHECK(samples.count == 30);
  CHECK(samples.amount == Approx(64 * 4 * 65'536).epsilon(0.02));
}

TEST_CASE("a default recording is as good by site as Poisson samples, at the rate that it asks") {
  const double seconds = GENERATE(0.1, 0.21, 1.0);
  CAPTURE(seconds);
  const Lab lab{R"(
    heap = { heap = "16m", tlab-size = "16k", schedule = 1 }
    site = [{ name = "a", size = 256 }, { name = "b", size = 512 }, { name = "c", size = "1k" },
            { name = "d", size = { kind = "exponential", mean = 400 } },
            { name = "e", size = "8k" }, { name = "f", size = "64k" }]
    group = [{ name = "g", phase = [{ rate = "40m/s", time = "1s" }] }])"};
  const std::string work = fmt::format("s.toml --duration {}s ", seconds);
  const double bytes = lab.run(work + "--jfr s.jfr")["allocated_bytes"];
  const double events = allocation_events(lab.read("s.jfr"))[jfr::kAllocationSample].count;
  CHECK(events <= std::max(30.0, (150 * seconds) + 1));
  double recorded = 0;
  double poisson = 0;
  for (int seed = 1; seed <= 8; ++seed) {
    lab.run(work +
            fmt::format("--throttle 150/s --sites s.csv --sample-seed {} --sample-interval {:.0f}",
                        seed, bytes / events));
    const SiteBytes sites = lab.sites("s.csv");
    recorded += sampling_error(sites.recorded, sites.truth);
    poisson += sampling_error(sites.poisson, sites.truth);
  }
  CHECK(recorded < 1.5 * poisson);
}

TEST_CASE("a paced run's throughput is its rate, however few its requests") {
  const auto [options, requests] = GENERATE(table<std::string, double>({
      {"churn --rate 10 --requests 3", 3},
      {"churn --rate 10 --duration 500ms", 5},
      {"s.toml --requests 3", 3},
      {"s.toml --duration 500ms", 5},
  }));
  CAPTURE(options);
  const Json run = Lab{kPaced}.run(options + " --heap 8m --schedule 1");
  CHECK(run["requests"] == requests);
  CHECK(requests / number(run["seconds"]) == Approx(10).epsilon(0.001));
  CHECK(run["seconds"] <= run["uptime_seconds"]);
  if (!run.contains("mutator")) return;
  CHECK(number(run["mutator"]["group.g.1.rate"]["achieved"]) == Approx(640 << 10).epsilon(0.001));
}

TEST_CASE("a round that the end of the run cuts short does not shorten a phase's length") {
  const Json run = Lab{kPaced}.run("s.toml --heap 8m --schedule 1 --duration 2100ms");
  CHECK(number(run["mutator"]["group.g.1.time"]["achieved"]) == Approx(1));
}

TEST_CASE("throughput counts every share's requests, and flat out it is one over their latency") {
  const Lab lab{kKnown + "\n[[group]]\nname = 'h'\nphase = [{ sites = 'small', bytes = '64k' }]"};
  const Json uneven = lab.run("s.toml --schedule 1");
  CHECK(uneven.value("total_requests", 0) == 51);

  const Json run = lab.run("churn --requests 40 --warm-up 400 --heap 8m --result r.json");
  const Json result = Json::parse(lab.read("r.json"));
  double count = 0;
  double total = 0;
  for (const Json& slot : result["detail"]["latency"]) {
    count += number(slot["count"]);
    total += number(slot["count"]) * number(slot["mean"]);
  }
  CHECK(count == 40);
  CHECK(total <= number(run["seconds"]) + 1e-7);
  CHECK(result["figures"][0]["name"] == "throughput");
  CHECK(number(result["figures"][0]["value"]) == Approx(40 / number(run["seconds"])).epsilon(1e-3));
}

TEST_CASE("a request's latency is the computation that its spec asks for") {
  const Json run = Lab{R"(
    site = [{ name = "a", size = 1024 }]
    group = [{ name = "g", compute = "1ms", request = "4k", phase = [{ bytes = "80k" }] }])"}
                       .run("s.toml --heap 8m --schedule 1");
  CHECK(number(run["latency_us"]["p50"]) == Approx(4000).epsilon(0.01));
  CHECK(number(run["latency_us"]["max"]) == Approx(4000).epsilon(0.01));
  CHECK(number(run["seconds"]) == Approx(20 * 4e-3).epsilon(0.01));
}

TEST_CASE("a run without a request has no latency") {
  const Lab lab{R"(
    site = [{ name = "a", size = 1024 }]
    group = [{ name = "g", phase = [{ kind = "idle", time = "2s" }, { bytes = "1m" }] }])"};
  lab.run("s.toml --heap 8m --schedule 1 --duration 1s --result r.json");
  CHECK_THAT(lab.read("r.json"),
             ContainsSubstring("throughput") && !ContainsSubstring("latency_p"));
}

TEST_CASE("out of memory, a spec's counts still add up, and what filled the heap is live") {
  const std::string fate = GENERATE("leak = true", "live = '64m'");  // in a request; in set-up
  CAPTURE(fate);
  const Json run =
      Lab{"[[site]]\nname = 'kept'\nsize = 512\nlive = '256k'\nshare = 0\n"
          "[[site]]\nname = 'hog'\nsize = 1000\nshape = 'list'\nlength = 10\n" +
          fate + "\n[[group]]\nname = 'g'\nphase = [{ bytes = '1g' }]"}
          .run("s.toml --heap 4m --schedule 1 --sample-interval 0", 3);
  REQUIRE(run["sampler"]["types"].size() == 2);
  for (const Json& type : run["sampler"]["types"]) {
    CHECK(run["counted_bytes"][type["type"].get<std::string>()] == type["estimated_bytes"]);
    CHECK(type["live"]["estimated_bytes"] == type["estimated_bytes"]);
  }
}

TEST_CASE("a report's threads add up to the run, those that ended early too") {
  const Lab lab{R"(
    site = [{ name = "a", size = 512, live = "64k", shared = true }]
    group = [{ name = "g", phase = [{ bytes = "8m" }] }, { name = "h", phase = [{ bytes = "1m" }] }])"};
  const Json run = lab.run("s.toml --heap 4m --result r.json");
  const Json result = Json::parse(lab.read("r.json"));
  std::map<std::string, double> allocated;
  double refills = 0;
  for (const Json& thread : result["detail"]["timeline"]["threads"]) {
    if (thread["allocated"] != 0) allocated[thread["name"]] = thread["allocated"];
    refills += number(thread["refills"]);
  }
  constexpr double kSharedTable = 8 + (128 * 4) + 65'536;
  CHECK(allocated ==
        std::map<std::string, double>{{"g-1", 8 * kMiB}, {"h-1", kMiB}, {"set-up", kSharedTable}});
  CHECK(run["allocated_bytes"] == (9 * kMiB) + kSharedTable);
  CHECK(run["tlab"]["refills"] == refills);
}

TEST_CASE("the summary, the sweep's table and its CSV give the figures of the JSON") {
  const Lab lab{kKnown};
  const std::string work = "s.toml --threads 2 --schedule 1 --sample-interval 16k";
  const Json run = lab.run(work);
  const double throughput = 100 / number(run["seconds"]);
  const double allocation_rate = 8 * kMiB / number(run["uptime_seconds"]);
  const std::string p99 = rounded_text(Seconds{number(run["latency_us"]["p99"]) / 1e6});
  const std::string waste = figure_text(run["tlab"]["waste_percent"], "%");

  const std::string summary = launch("run " + work, lab).out;
  for (const std::string& text :
       {"(100 requests in " + rounded_text(Seconds{number(run["seconds"])}), "99% within " + p99,
        "8.00 MiB allocated, at " + figure_text(allocation_rate, "B/s"), waste + " wasted",
        counted(run["tlab"]["refills"], "refill"),
        counted(run["tlab"]["outside"], "allocation") + " outside",
        fmt::format("off by {:+.2f}%", number(run["sampler"]["error_percent"]))}) {
    CHECK_THAT(summary, ContainsSubstring(text));
  }

  const std::string table = launch("sweep " + work + " --repeat 1 --csv s.csv", lab).out;
  CHECK_THAT(table, ContainsSubstring(waste));
  double missed = 0;
  for (const Json& type : run["sampler"]["types"]) {
    missed += std::abs(number(type["estimated_bytes"]) -
                       number(run["counted_bytes"][type["type"].get<std::string>()]));
  }
  for (const auto& [heading, value] :
       std::map<std::string, double>{{"throughput_per_s", throughput},
                                     {"allocation_rate_bytes_per_s", allocation_rate},
                                     {"latency_max_s", number(run["latency_us"]["max"]) / 1e6},
                                     {"refills", run["tlab"]["refills"]},
                                     {"outside", run["tlab"]["outside"]},
                                     {"waste_percent", run["tlab"]["waste_percent"]},
                                     {"samples", run["sampler"]["samples"]},
                                     {"poisson_error_percent", 100 * missed / (8 * kMiB)}}) {
    CAPTURE(heading);
    CHECK(lab.last_cell("s.csv", heading) == Approx(value).epsilon(1e-3));
  }
}

TEST_CASE("with --duration, a sampler that sees every object has no error") {
  const Lab lab;
  // The second never ends a request, so no count of requests can repeat its work.
  lab.write("s.lox",
            "class A {} class B {} for (var i = 0; i < 5000; i = i + 1) A(); while (true) B();");
  const std::string mutator =
      GENERATE("cache --size 2000", "cache --size 500 --threads 2", "s.lox");
  CAPTURE(mutator);
  launch(
      "sweep " + mutator + " --heap 32m --duration 50ms --sample-interval 0 --repeat 1 --csv s.csv",
      lab);
  CHECK(lab.last_cell("s.csv", "poisson_error_percent") == 0);
}

// A sanitizer takes memory of its own while the program exits.
#ifdef HEAPLING_FULL_SIZE_TESTS
TEST_CASE("the peak resident size is the kernel's") {
  const std::string sampling = GENERATE("off", "512k");
  const Scratch folder;
  const Launched program{
      folder,
      "run churn --requests 100 --heap 64m --pretouch --json --sample-interval " + sampling};
  rusage usage{};
  REQUIRE(wait4(program.pid(), nullptr, 0, &usage) == program.pid());
  // NOLINTNEXTLINE(*-union-access)
  const double kernel = 1024 * static_cast<double>(usage.ru_maxrss);
  CHECK(number(Json::parse(program.wait().out)["max_rss_bytes"]) ==
        Approx(kernel).margin(2 * kMiB));
}
#endif
