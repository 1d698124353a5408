// jfr_encoding.h: the bytes of a JDK Flight Recorder file, and the types that ours declare.
//
// A record is its fields and nothing else, so it must be written in the order in which
// jfr_encoding.cpp declares them. A mismatch garbles the rest of the record.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heapling::jfr {

enum TypeId : std::uint8_t {
  kMetadata,
  kCheckpoint,
  // Values.
  kBoolean,
  kInt,
  kLong,
  kString,
  kSymbol,
  kFrameType,
  kThreadGroup,
  kThread,
  kClassLoader,
  kClass,
  kMethod,
  kStackFrame,
  kStackTrace,
  kVirtualSpace,
  // Annotations.
  kContentType,
  kLabel,
  kCategory,
  kTimestamp,
  kTimespan,
  kDataAmount,
  // Events.
  kAllocationSample,
  kInNewTlab,
  kOutsideTlab,
  kCollection,
  kYoungCollection,
  kOldCollection,
  kPause,
  kConcurrent,
  kHeapSummary,
  // Declared without ever occurring, because some of `jfr view`'s tables insist.
  kFirstUnused,
};

class Buffer {
 public:
  // Numbers of any width and pool keys are written alike, and so are booleans.
  template <class... Values>
  Buffer& put(const Values&... values) {
    (append(values), ...);
    return *this;
  }
  template <class... Values>
  void put_record(TypeId type, const Values&... values) {
    append_sized(Buffer{}.put(type, values...));
  }
  void put_big_endian(std::uint64_t value, unsigned width);

  const std::string& bytes() const { return bytes_; }

 private:
  void append(std::uint64_t number);
  void append(std::string_view text);
  void append(const Buffer& other) { bytes_ += other.bytes_; }
  void append_sized(const Buffer& body);

  std::string bytes_;
};

// The body of the metadata record, after its start time.
Buffer metadata();

}  // namespace heapling::jfr
