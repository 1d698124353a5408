// The one file that knows the TOML library.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "heapling/lab/cli/refusal.h"
#include "heapling/lab/simulate/load_reader.h"
#include "heapling/lab/spec.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

using Names = std::vector<std::string_view>;

constexpr std::size_t kMostOfEach = 256;  // sites, groups, and a group's phases
constexpr std::size_t kLongestName = 200;
constexpr Bytes kLargestObject = 1_GiB;
constexpr Bytes kLongestLife = 1024_GiB;
constexpr Bytes kMostBytes = 1024_GiB * 1024;

// A value of the file, with what is needed to point at it.
struct Entry {
  const toml::node& node;
  const std::string& file;
  std::string key;  // "group.phase.rate"

  [[noreturn]] void fail(std::string_view complaint) const {
    const auto line = node.source().begin.line;
    const std::string place =
        line == 0 && !key.empty() ? ", as changed" : fmt::format(":{}", std::max(1U, line));
    throw std::invalid_argument{
        fmt::format("{}{}: {}{}{}", file, place, key, key.empty() ? "" : ": ", complaint)};
  }
  [[noreturn]] void expected(std::string_view what) const {
    fail(fmt::format("it cannot be '{}': it takes {}", text(), what));
  }
  Entry child(std::string_view name, const toml::node& value) const {
    return {value, file, key.empty() ? std::string{name} : fmt::format("{}.{}", key, name)};
  }

  // Numbers and truth values go through text too, so that they mean what they do as options.
  std::string text() const {
    if (const auto* string = node.as_string()) return string->get();
    if (const auto* integer = node.as_integer()) return fmt::to_string(integer->get());
    if (const auto* real = node.as_floating_point()) return fmt::to_string(real->get());
    if (const auto* truth = node.as_boolean()) return fmt::to_string(truth->get());
    fail("it takes one number, or text in quotes");
  }

  std::string name() const {
    std::string name = text();
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
    if (trimmed(name).empty() || name.size() > kLongestName ||
        std::ranges::any_of(name, is_control)) {
      fail(fmt::format("it takes one line of 1 to {} bytes", kLongestName));
    }
    return name;
  }

  bool truth() const { return one_of({"false", "true"}) == 1; }

  std::uint64_t count(std::uint64_t least, std::uint64_t most) const {
    const std::optional<std::uint64_t> count = parse_count(text());
    if (count && *count >= least && *count <= most) return *count;
    expected(fmt::format("a whole number from {} to {}", grouped(least), grouped(most)));
  }

  double number(double most) const {
    const std::optional<double> number = parse_number(text());
    if (number && *number <= most) return *number;
    expected(fmt::format("a number from 0 to {}", most));
  }

  Bytes size(Bytes least, Bytes most) const {
    // "5m" is a size, but "5ms" is a sign that the unit was misunderstood.
    const std::optional<Bytes> size = parse_size(text());
    if (size && *size >= least && *size <= most) return *size;
    expected(fmt::format("bytes{} from {} to {}, as in 64 or \"2k\"",
                         !size && parse_time(text()) ? ", not a time," : "", exact_text(least),
                         exact_text(most)));
  }

  Seconds time(Seconds least, Seconds most) const {
    const std::optional<Seconds> time = parse_time(text());
    if (time && *time >= least && *time <= most) return *time;
    expected(
        fmt::format("a time from {} to {}, as in \"500ms\"", exact_text(least), exact_text(most)));
  }

  BytesPerSecond rate() const {
    const std::string given = text();
    try {
      return parse_allocation_rate(given);
    } catch (const std::invalid_argument& error) {
      fail(error.what());
    }
  }

  std::size_t one_of(const Names& words) const {
    const std::string word = lower_case(trimmed(text()));
    const auto found = std::ranges::find(words, word);
    if (found == words.end())
      fail(fmt::format("it cannot be '{}'; {}", text(), suggestion(word, words)));
    return found - words.begin();
  }

  // One value stands for a list of one.
  std::vector<Entry> list(std::size_t most) const {
    const toml::array* array = node.as_array();
    if (array == nullptr) return {*this};
    if (array->empty() || array->size() > most) {
      fail(fmt::format("there are {}, and it takes 1 to {}", array->size(), most));
    }
    std::vector<Entry> entries;
    for (const toml::node& element : *array) entries.push_back({element, file, key});
    return entries;
  }

  const toml::table& table() const {
    if (!node.is_table()) fail(fmt::format("it takes keys of its own, under a [{}] heading", key));
    return *node.as_table();
  }
};

// A table, every key of which must be known and must turn out to be used.
class Section {
 public:
  Section(Entry entry, const Names& known) : entry_{std::move(entry)} {
    for (const auto& [key, value] : entry_.table()) {
      if (std::ranges::count(known, key.str()) == 0) {
        entry_.child(key, value).fail("there is no such key here; " + suggestion(key, known));
      }
      unused_.push_back(key.str());
    }
  }

  std::optional<Entry> find(std::string_view key) {
    std::erase(unused_, key);
    const toml::node* value = entry_.table().get(key);
    if (value == nullptr) return std::nullopt;
    return entry_.child(key, *value);
  }
  Entry need(std::string_view key, std::string_view by) {
    if (std::optional<Entry> found = find(key)) return *found;
    entry_.fail(fmt::format("{} needs '{}'", by, key));
  }
  void refuse_unused(std::string_view in) {
    if (!unused_.empty())
      need(unused_.front(), "").fail(fmt::format("it has no meaning in {}", in));
  }
  const Entry& entry() const { return entry_; }

 private:
  Entry entry_;
  Names unused_;
};

Distribution read_distribution(const Entry& entry, Bytes least, Bytes most) {
  using enum Distribution::Kind;
  Distribution result{.min = least, .max = most};
  if (!entry.node.is_table()) {
    for (const Entry& choice : entry.list(1024)) result.choices.push_back(choice.size(least, most));
    return result;
  }
  Section section{entry, {"kind", "min", "max", "mean", "median", "sigma"}};
  const Names kinds{"uniform", "exponential", "lognormal"};
  const std::size_t kind = section.need("kind", "a distribution").one_of(kinds);
  const std::string what = fmt::format("the {} distribution", kinds[kind]);
  result.kind = std::array{kUniform, kExponential, kLognormal}[kind];
  if (const auto min = section.find("min")) result.min = min->size(least, most);
  if (const auto max = section.find("max")) result.max = max->size(result.min, most);
  if (result.kind == kUniform) {
    section.need("max", what);
  } else {
    const char* middle = result.kind == kExponential ? "mean" : "median";
    result.middle = section.need(middle, what).size(least, most);
  }
  if (result.kind == kLognormal) result.sigma = section.need("sigma", what).number(4);
  section.refuse_unused(what);
  return result;
}

void read_shape(Section& section, SiteSpec& site) {
  using enum SiteSpec::Shape;
  if (const auto shape = section.find("shape")) {
    site.shape = std::array{kFlat, kList, kTree}[shape->one_of({"flat", "list", "tree"})];
  }
  if (site.shape == kList) site.objects = section.need("length", "a list").count(1, 1U << 24U);
  if (site.shape == kTree) site.objects = (1U << section.need("depth", "a tree").count(1, 24)) - 1;
  site.size = read_distribution(section.need("size", "a site"), kSmallestNode,
                                site.shape == kFlat ? kLargestObject : kLargestNode);
}

void read_fate(Section& section, SiteSpec& site) {
  using enum SiteSpec::Fate;
  const auto settle = [&site](const Entry& entry, SiteSpec::Fate fate) {
    if (site.fate != kDropped) entry.fail("a site takes only one of lifetime, live and leak");
    site.fate = fate;
  };
  if (const auto lifetime = section.find("lifetime")) {
    settle(*lifetime, kTimed);
    site.lifetime = read_distribution(*lifetime, {}, kLongestLife);
  }
  if (const auto leak = section.find("leak"); leak && leak->truth()) settle(*leak, kLeaked);
  const auto live = section.find("live");
  if (!live) return;
  settle(*live, kLiveSet);
  site.live = live->size(kSmallestNode, 16_GiB);
  if (const auto shared = section.find("shared")) site.shared = shared->truth();
  if (const auto swaps = section.find("swaps")) site.swaps = swaps->count(0, 1000);
  if (const auto turnover = section.find("turnover")) {
    site.oldest_first = turnover->one_of({"random", "oldest"}) == 1;
    if (site.oldest_first && (site.shared || site.swaps != 0)) {
      turnover->expected("only \"random\" in a live set that is shared or swapped");
    }
  }
}

template <class Named>
std::string read_name(Section& section, std::string_view of, const std::vector<Named>& earlier) {
  const Entry entry = section.need("name", of);
  std::string name = entry.name();
  if (std::ranges::count(earlier, name, &Named::name) != 0) {
    entry.fail(fmt::format("there is already {} called '{}'", of, name));
  }
  return name;
}

SiteSpec read_site(const Entry& entry, const Spec& spec) {
  Section section{entry,
                  {"name", "share", "size", "shape", "length", "depth", "lifetime", "live",
                   "turnover", "shared", "swaps", "leak"}};
  SiteSpec site{.name = read_name(section, "a site", spec.sites)};
  if (const auto share = section.find("share")) site.share = share->number(1e9);
  read_shape(section, site);
  read_fate(section, site);
  section.refuse_unused(
      "this site: length is for a list, depth for a tree, and turnover, shared and swaps go with "
      "live");
  return site;
}

// The sites that a section names, or else those that it inherits.
std::vector<std::size_t> read_mix(Section& section, const Spec& spec,
                                  const std::vector<std::size_t>& inherited) {
  const auto listed = section.find("sites");
  if (!listed) return inherited;
  Names names;
  for (const SiteSpec& site : spec.sites) names.push_back(site.name);
  std::vector<std::size_t> mix;
  for (const Entry& entry : listed->list(kMostOfEach)) {
    const std::string name = entry.text();
    const std::size_t site = std::ranges::find(names, name) - names.begin();
    if (site == names.size()) {
      entry.fail(fmt::format("there is no site '{}'; {}", name, suggestion(name, names)));
    }
    if (std::ranges::count(mix, site) != 0) entry.fail(fmt::format("'{}' is here twice", name));
    mix.push_back(site);
  }
  return mix;
}

// A phase that goes between two rates.
Load read_varying_load(Section& section, const PhaseSpec& phase, const std::string& what) {
  const BytesPerSecond from = section.need("from", what).rate();
  const BytesPerSecond to = section.need("to", what).rate();
  if (from.value + to.value == 0) section.entry().fail("both rates are 0: use kind = \"idle\"");
  if (phase.kind == "step" || phase.kind == "ramp") {
    const Seconds span =
        phase.time ? *phase.time : *phase.bytes / BytesPerSecond{(from.value + to.value) / 2};
    if (phase.kind == "ramp") return {{{{}, from}, {span, to}}};
    return two_level_load(from, to, span, span / 2);
  }
  const Seconds period = section.need("period", what).time(Seconds{1e-3}, kLongestTime);
  if (phase.kind == "wave") return wave_load(from, to, period);
  return two_level_load(from, to, period,
                        section.need("width", what).time(Seconds{1e-6}, period * 0.999));
}

PhaseSpec read_phase(const Entry& entry, const Spec& spec, const std::vector<std::size_t>& sites) {
  Section section{entry,
                  {"kind", "time", "bytes", "rate", "from", "to", "period", "width", "sites"}};
  const Names kinds{"steady", "step", "ramp", "wave", "burst", "idle"};
  const auto kind = section.find("kind");
  PhaseSpec phase{.kind = std::string{kinds[kind ? kind->one_of(kinds) : 0]}};
  const std::string what = fmt::format("a phase of kind \"{}\"", phase.kind);
  if (const auto time = section.find("time")) phase.time = time->time(Seconds{1e-6}, kLongestTime);
  if (phase.kind == "idle") {
    section.need("time", what);
    phase.load = steady_load({});
    section.refuse_unused(what);
    return phase;
  }

  if (const auto bytes = section.find("bytes")) phase.bytes = bytes->size(1_B, kMostBytes);
  if (!phase.time && !phase.bytes) entry.fail("a phase needs 'time' or 'bytes' to end it");
  phase.sites = read_mix(section, spec, sites);
  if (std::ranges::none_of(phase.sites,
                           [&](std::size_t i) { return spec.sites[i].share > 1e-12; })) {
    entry.fail("none of this phase's sites has a share above 0");
  }
  if (phase.kind != "steady") {
    phase.load = read_varying_load(section, phase, what);
  } else if (const auto rate = section.find("rate"); rate && lower_case(rate->text()) != "max") {
    if (rate->rate().value == 0)
      rate->expected("a rate above 0, or \"max\"; to rest, use \"idle\"");
    phase.load = steady_load(rate->rate());
  }
  section.refuse_unused(what);
  return phase;
}

GroupSpec read_group(const Entry& entry, const Spec& spec) {
  Section section{entry, {"name", "threads", "sites", "repeat", "request", "compute", "phase"}};
  GroupSpec group{.name = read_name(section, "a group", spec.groups),
                  .line = static_cast<int>(entry.node.source().begin.line)};
  unsigned left = kMostThreads;
  for (const GroupSpec& other : spec.groups) left -= other.threads;
  if (left == 0) entry.fail(fmt::format("a spec has at most {} threads", kMostThreads));
  if (const auto threads = section.find("threads")) group.threads = threads->count(1, left);
  if (const auto repeat = section.find("repeat")) group.repeat = repeat->count(1, 1'000'000'000);
  if (const auto request = section.find("request")) group.request = request->size(16_B, 1_GiB);
  if (const auto compute = section.find("compute")) group.compute = compute->time({}, Seconds{1});
  std::vector<std::size_t> sites;
  for (std::size_t i = 0; i < spec.sites.size(); ++i) sites.push_back(i);
  sites = read_mix(section, spec, sites);
  if (!section.find("phase")) entry.fail("a group needs a [[group.phase]] after it");
  for (const Entry& phase : section.find("phase")->list(kMostOfEach)) {
    group.phases.push_back(read_phase(phase, spec, sites));
  }
  return group;
}

void read_settings(const Entry& entry, Spec& spec) {
  Names names;
  for (const Setting& setting : setting_table()) names.push_back(setting.name);
  Section section{entry, names};
  for (const Setting& setting : setting_table()) {
    const auto value = section.find(setting.name);
    if (!value) continue;
    if (!setting.parse(spec.settings, value->text())) value->expected(setting.range);
    spec.chosen_settings.emplace_back(setting.name);
  }
}

// The parser limits how deep values nest, but recurses without limit on the parts of a dotted key.
void check_dotted_keys(const std::string& path, const std::string& text) {
  std::size_t line = 1;
  std::size_t dots = 0;
  for (const char each : text) {
    line += each == '\n' ? 1 : 0;
    dots = each == '\n' || each == ',' || each == '=' ? 0 : dots + (each == '.' ? 1 : 0);
    if (dots > kMostOfEach) {
      throw std::invalid_argument{fmt::format(
          "{}:{}: a key or a text may have at most {} dots: shorten it", path, line, kMostOfEach)};
    }
  }
}

toml::table parse(const std::string& path, const std::string& text) {
  check_dotted_keys(path, text);
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    throw std::invalid_argument{fmt::format(
        "{}:{}:{}: {}\nA spec is TOML in UTF-8. Words, and numbers with a unit, go in straight "
        "quotes: size = \"2k\"",
        path, error.source().begin.line, error.source().begin.column, error.description())};
  }
}

[[noreturn]] void refuse_key(std::string_view key, std::string_view cause) {
  throw std::invalid_argument{fmt::format("cannot change '{}': {}", key, cause)};
}

// One table stands for a list of one.
std::vector<toml::table*> tables_in(toml::node& node) {
  if (node.is_table()) return {node.as_table()};
  std::vector<toml::table*> tables;
  for (toml::node& element : *node.as_array()) tables.push_back(element.as_table());
  return tables;
}

// The site or group whose name `rest` begins with, which loses it. A name may hold dots itself.
toml::table& take_named(toml::node& list, std::string_view& rest, std::string_view key) {
  std::map<std::string, toml::table*> by_name;
  for (toml::table* table : tables_in(list))
    by_name[Entry{*table->get("name"), {}, {}}.text()] = table;
  Names names;
  for (auto each = by_name.rbegin(); each != by_name.rend(); ++each) {  // "a.b" before "a"
    names.push_back(each->first);
    if (!rest.starts_with(each->first + '.')) continue;
    rest.remove_prefix(each->first.size() + 1);
    return *each->second;
  }
  refuse_key(
      key, "it takes a name and then a key; " + suggestion(rest.substr(0, rest.find('.')), names));
}

// `document` is a valid spec. The value goes in as text, to be checked with the rest.
void change(toml::table& document, const std::string& key, const std::string& value) {
  std::string_view rest = key;
  const auto take_part = [&rest] {
    const std::string_view part = rest.substr(0, rest.find('.'));
    rest.remove_prefix(part.size() + 1);
    return part;
  };
  const std::string_view kind = take_part();
  if (kind != "site" && kind != "group")
    refuse_key(key, "a spec's keys begin with site. or group.");
  toml::table* table = &take_named(*document.get(kind), rest, key);
  if (rest == "name" || rest == "phase") refuse_key(key, "edit the file for that");
  if (rest.find('.') != std::string_view::npos && kind == "group") {
    const std::vector<toml::table*> phases = tables_in(*table->get("phase"));
    table =
        phases[count_within(fmt::format("the phase in '{}'", key), take_part(), 1, phases.size()) -
               1];
  } else if (rest.find('.') != std::string_view::npos) {
    const std::string_view part = take_part();
    table = table->get_as<toml::table>(part);
    if (table == nullptr)
      refuse_key(key, fmt::format("the site's {} is not a distribution with keys", part));
  }
  table->insert_or_assign(rest, value);
}

Spec read_document(const std::string& path, const toml::table& document) {
  Section top{{document, path, ""}, {"summary", "seed", "heap", "site", "group"}};
  Spec spec{.path = path};
  if (const auto summary = top.find("summary")) spec.summary = summary->name();
  if (const auto seed = top.find("seed")) spec.seed = seed->count(0, ~std::uint64_t{0});
  if (const auto heap = top.find("heap")) read_settings(*heap, spec);
  const auto sites = top.find("site");
  const auto groups = top.find("group");
  if (!sites || !groups) top.entry().fail("a spec needs at least one [[site]] and one [[group]]");
  for (const Entry& site : sites->list(kMostOfEach)) spec.sites.push_back(read_site(site, spec));
  for (const Entry& group : groups->list(kMostOfEach)) {
    spec.groups.push_back(read_group(group, spec));
  }
  return spec;
}

}  // namespace

Spec read_spec(const std::string& path, const std::string& text,
               const std::vector<VariedSetting>& changes) {
  toml::table document = parse(path, text);
  Spec as_written = read_document(path, document);
  if (changes.empty()) return as_written;
  for (const auto& [key, value] : changes) change(document, key, value);
  return read_document(path, document);
}

}  // namespace heapling
