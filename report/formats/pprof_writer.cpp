#include "heapling/report/formats/pprof_writer.h"

#include <zlib.h>

#include <cmath>
#include <new>
#include <protozero/pbf_writer.hpp>

#include "heapling/report/formats/numbering.h"

namespace heapling {
namespace {

using protozero::pbf_writer;

// The fields of Profile in pprof's profile.proto.
enum Field : std::uint8_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kTimeNanos = 9,
  kDurationNanos,
  kPeriodType,
  kPeriod,
  kDefaultSampleType = 14,
};

// A message whose fields are all numbers, given with their field numbers.
using Numbers = std::initializer_list<std::pair<unsigned, std::uint64_t>>;
void add_message(pbf_writer& parent, unsigned field, Numbers numbers) {
  pbf_writer message(parent, field);
  for (const auto& [number, value] : numbers) message.add_uint64(number, value);
}

std::uint64_t rounded(double value) { return static_cast<std::uint64_t>(std::llround(value)); }

std::string gzip(std::string plain) {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);  // cannot fail with deflateBound() bytes to write to
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

class Encoder {
 public:
  std::string encode(const Profile& profile) {
    add_header(profile);
    for (const ProfileRow& row : profile.rows) add_sample(row, profile.exact);
    add_tables();
    return bytes_;
  }

 private:
  void add_value_type(Field field, const char* type, const char* unit) {
    add_message(out_, field, {{1, strings_(type)}, {2, strings_(unit)}});
  }

  void add_header(const Profile& profile) {
    add_value_type(kSampleType, "alloc_objects", "count");
    add_value_type(kSampleType, "alloc_space", "bytes");
    add_value_type(kSampleType, "inuse_objects", "count");
    add_value_type(kSampleType, "inuse_space", "bytes");
    if (profile.exact) {
      add_value_type(kSampleType, "exact_objects", "count");
      add_value_type(kSampleType, "exact_space", "bytes");
    }
    out_.add_uint64(kDefaultSampleType, strings_("alloc_space"));
    add_value_type(kPeriodType, "space", "bytes");
    out_.add_uint64(kPeriod, profile.interval.value_or(0_B).count);
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    const std::uint64_t duration = rounded(profile.duration.count() * 1e9);
    out_.add_uint64(kTimeNanos, static_cast<std::uint64_t>(now.count()) - duration);
    out_.add_uint64(kDurationNanos, duration);
    // One mapping that has its functions, files and lines, so that pprof looks for no binary.
    add_message(out_, kMapping, {{1, 1}, {5, strings_("heapling")}, {7, 1}, {8, 1}, {9, 1}});
  }

  void add_sample(const ProfileRow& row, bool exact) {
    std::vector<std::uint64_t> locations;
    locations.reserve(row.frames.size());
    for (const StackFrame& frame : row.frames) locations.push_back(locations_(frame));
    std::vector values{rounded(row.allocated.objects.value), rounded(row.allocated.bytes.value),
                       rounded(row.live.objects.value), rounded(row.live.bytes.value)};
    if (exact) values.insert(values.end(), {row.exact_objects, row.exact_bytes.count});
    const double mean_size = (row.allocated.bytes.value + as_double(row.exact_bytes)) /
                             (row.allocated.objects.value + static_cast<double>(row.exact_objects));
    pbf_writer sample(out_, kSample);
    sample.add_packed_uint64(1, locations.begin(), locations.end());
    sample.add_packed_uint64(2, values.begin(), values.end());
    add_message(sample, 3, {{1, strings_("class")}, {2, strings_(row.type)}});
    add_message(sample, 3, {{1, strings_("bytes")}, {3, rounded(mean_size)}});
  }

  void add_tables() {
    Numbering<std::pair<std::string, std::string>> functions;
    for (const auto& [frame, id] : locations_.entries()) {
      pbf_writer location(out_, kLocation);
      location.add_uint64(1, id);
      location.add_uint64(2, 1);
      add_message(location, 4,
                  {{1, functions({frame.function, frame.file})},
                   {2, static_cast<std::uint64_t>(frame.line)}});
    }
    for (const auto& [function, id] : functions.entries()) {
      add_message(out_, kFunction,
                  {{1, id}, {2, strings_(function.first)}, {4, strings_(function.second)}});
    }
    out_.add_string(kString, "");  // string 0 must be empty
    for (const std::string& text : strings_.in_order()) out_.add_string(kString, text);
  }

  std::string bytes_;
  pbf_writer out_{bytes_};
  Numbering<std::string> strings_;
  Numbering<StackFrame> locations_;
};

}  // namespace

void write_pprof(std::ostream& out, const Profile& profile) {
  out << gzip(Encoder{}.encode(profile));
}

}  // namespace heapling
