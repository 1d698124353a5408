#include "heapling/report/figures/site_bytes.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>

#include "heapling/report/terminal/table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr std::array kColumns{&SiteBytes::truth, &SiteBytes::poisson, &SiteBytes::recorded};

std::string key_of(const ProfileRow& site, bool type_alone) {
  return csv_cell(type_alone ? site.type : site_name(site));
}

}  // namespace

double sum_of(const BytesBySite& sites) {
  double sum = 0;
  for (const auto& [site, bytes] : sites) sum += bytes;
  return sum;
}

SiteBytes site_bytes_of(const RunResult& result, const Profile& recorded) {
  SiteBytes sites{.allocated = result.statistics.total.allocated};
  const bool counts_itself = !result.counted.empty();
  for (const auto& [type, bytes] : result.counted) sites.truth[csv_cell(type)] = as_double(bytes);
  for (const ProfileRow& site : result.profile.by_site()) {
    const std::string name = key_of(site, counts_itself);
    sites.poisson[name] += site.allocated.bytes.value;
    if (result.profile.exact && !counts_itself) sites.truth[name] += as_double(site.exact_bytes);
  }
  for (const ProfileRow& site : recorded.by_site()) {
    sites.recorded[key_of(site, counts_itself)] += site.allocated.bytes.value;
  }
  return sites;
}

std::string site_bytes_csv(const SiteBytes& sites) {
  std::set<std::string> names;
  for (const auto column : kColumns) {
    for (const auto& [name, bytes] : sites.*column) names.insert(name);
  }
  const auto total = [](const BytesBySite& bytes) {
    return bytes.empty() ? "" : fmt::format("{:.0f}", sum_of(bytes));
  };
  std::string csv = fmt::format("true_bytes,poisson_bytes,recorded_bytes,site\n{},{},{},(all)\n",
                                sites.allocated.count, total(sites.poisson), total(sites.recorded));
  for (const std::string& name : names) {
    for (const auto column : kColumns) {
      const BytesBySite& bytes = sites.*column;
      if (!bytes.empty()) csv += fmt::format("{:.0f}", bytes.contains(name) ? bytes.at(name) : 0);
      csv += ',';
    }
    csv += name + '\n';
  }
  return csv;
}

SiteBytes read_site_bytes(std::istream& csv) {
  SiteBytes sites;
  std::string name;
  std::getline(csv, name);
  for (bool is_total = true;; is_total = false) {
    std::array<std::string, kColumns.size()> cells;
    for (std::string& cell : cells) std::getline(csv, cell, ',');
    if (!std::getline(csv, name)) return sites;
    if (is_total) sites.allocated = {parse_count(cells[0]).value_or(0)};
    for (std::size_t i = 0; !is_total && i < cells.size(); ++i) {
      if (const auto bytes = parse_number(cells[i])) (sites.*kColumns[i])[name] = *bytes;
    }
  }
}

double sampling_error(const BytesBySite& estimate, const BytesBySite& truth) {
  BytesBySite misses = estimate;
  for (const auto& [site, bytes] : truth) misses[site] -= bytes;
  for (auto& [site, miss] : misses) miss = std::abs(miss);
  return 100 * sum_of(misses) / sum_of(truth);
}

}  // namespace heapling
