// hotspot_outputs.h: the `java` flags that ask for a GC log or a flight recording.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heapling {

// Where -Xlog, -Xloggc, -verbose:gc or -XX:+PrintGC sends a GC log: a file, or "-". None if the
// flag is another, or selects nothing about the collector.
std::optional<std::string> gc_log_of(const std::string& flag);

struct FlightRecording {
  std::string file{};
  std::optional<std::string> throttle{};
  std::vector<std::string> ignored{};  // parameters, such as duration=60s
};

// None unless the flag is -XX:StartFlightRecording.
std::optional<FlightRecording> flight_recording_of(const std::string& flag);

}  // namespace heapling
