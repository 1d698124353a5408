#include "heapling/lab/run/hotspot_outputs.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>
#include <ctime>
#include <filesystem>

#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

// A part in double quotes may hold the separator.
std::vector<std::string> split(const std::string& text, const char* separator) {
  const boost::tokenizer parts{text, boost::escaped_list_separator<char>{"", separator, "\""}};
  return {parts.begin(), parts.end()};
}

// In a file's name, %p is the process and %t the time.
std::string expanded(std::string name, const char* time_format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), time_format, localtime_r(&now, &local));
  boost::replace_all(name, "%p", std::to_string(getpid()));
  boost::replace_all(name, "%t", time.data());
  return name;
}

std::string log_file(const std::string& name) { return expanded(name, "%Y-%m-%d_%H-%M-%S"); }

// A selection is tags and perhaps a level: gc*, gc+heap=debug, all=off.
bool selects_gc(const std::string& selection) {
  const std::string text = lower_case(selection);
  const bool is_quiet =
      text.ends_with("=off") || text.ends_with("=warning") || text.ends_with("=error");
  return !is_quiet && (text.starts_with("gc") || text.starts_with("all") || text.starts_with('*'));
}

}  // namespace

std::optional<std::string> gc_log_of(const std::string& flag) {
  if (flag == "-verbose:gc" || flag == "-XX:+PrintGC" || flag == "-XX:+PrintGCDetails") return "-";
  if (flag.starts_with("-Xloggc:")) return log_file(flag.substr(flag.find(':') + 1));
  // -Xlog:SELECTIONS:OUTPUT:DECORATORS:OPTIONS, of which any may be empty or left out.
  std::vector<std::string> parts = split(flag, ":");
  parts.resize(3);
  if (parts[0] != "-Xlog") return std::nullopt;
  if (!parts[1].empty() && std::ranges::none_of(split(parts[1], ","), selects_gc))
    return std::nullopt;
  const std::string& output = parts[2];
  if (output.empty() || output == "stdout") return "-";
  if (output == "stderr") return "/dev/stderr";
  return log_file(output.starts_with("file=") ? output.substr(output.find('=') + 1) : output);
}

std::optional<FlightRecording> flight_recording_of(const std::string& flag) {
  const HotSpotFlag parsed = parse_hotspot_flag(flag);
  if (parsed.name != "StartFlightRecording") return std::nullopt;
  FlightRecording recording;
  for (const std::string& parameter : split(parsed.value, ",")) {
    const std::string name = parameter.substr(0, parameter.find('='));
    const std::string value = parameter.substr(std::min(parameter.size(), name.size() + 1));
    if (name == "filename") {
      recording.file = value;
    } else if (name.ends_with("jdk.ObjectAllocationSample#throttle")) {
      recording.throttle = value;
    } else if (name == "settings" && (value == "profile" || value == "profile.jfc")) {
      recording.throttle = recording.throttle.value_or("300/s");
    } else if (parameter != "settings=default" && parameter != "dumponexit=true") {
      recording.ignored.push_back(parameter);
    }
  }
  std::error_code absent;
  if (recording.file.empty() || std::filesystem::is_directory(recording.file, absent)) {
    recording.file = std::filesystem::path{recording.file} / "hotspot-pid-%p-id-1-%t.jfr";
  }
  recording.file = expanded(recording.file, "%Y_%m_%d_%H_%M_%S");
  return recording;
}

}  // namespace heapling
