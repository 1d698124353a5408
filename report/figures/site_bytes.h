// site_bytes.h: what each site allocated, in truth and by each sampler, and how far they differ.
//
// A sampler's error sums the size of its miss at every site. One that gets the total right, and
// gives it all to the wrong site, is off by 200%.
#pragma once

#include <istream>
#include <map>
#include <string>

#include "heapling/report/figures/run_result.h"

namespace heapling {

// Bytes by the site's name, as a cell of CSV. Empty if they were not measured.
using BytesBySite = std::map<std::string, double>;

double sum_of(const BytesBySite& sites);

struct SiteBytes {
  Bytes allocated{};  // in all, exactly
  BytesBySite truth{};
  BytesBySite poisson{};
  BytesBySite recorded{};
};

// A site is a type if the mutator counts its own, and otherwise a type and the line that made it.
SiteBytes site_bytes_of(const RunResult& result, const Profile& recorded);

std::string site_bytes_csv(const SiteBytes& sites);
// Only what site_bytes_csv() wrote.
SiteBytes read_site_bytes(std::istream& csv);

// In percent of all the true bytes.
double sampling_error(const BytesBySite& estimate, const BytesBySite& truth);

}  // namespace heapling
