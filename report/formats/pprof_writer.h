// pprof_writer.h: a heap profile as `go tool pprof` reads it.
//
// Pprof shows values as they are written, so they are the estimates, summed as doubles and rounded
// once.
#pragma once

#include <ostream>

#include "heapling/sampler/profile.h"

namespace heapling {

// A gzipped protobuf with Go's four sample types, and two more for exact counts.
void write_pprof(std::ostream& out, const Profile& profile);

}  // namespace heapling
