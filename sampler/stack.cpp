#include "heapling/sampler/stack.h"

#include <backtrace.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/container_hash/hash.hpp>
#include <boost/core/demangle.hpp>
#include <mutex>
#include <optional>

#include "heapling/support/platform/processor.h"

namespace heapling {
namespace {

// What a function's prologue pushes, on x86-64 and AArch64 alike.
struct FrameRecord {
  const FrameRecord* caller;
  std::uintptr_t return_address;
};

// An address without debug information is still worth its symbol, and one without that its number.
std::vector<StackFrame> look_up(std::uintptr_t address) {
  constexpr auto kIgnore = [](void*, const char*, int) {};
  static backtrace_state* const state = backtrace_create_state(nullptr, 0, kIgnore, nullptr);
  // Its own lock-free mode orders memory in ways that TSan cannot see.
  static std::mutex mutex;
  const std::scoped_lock guard{mutex};
  std::vector<StackFrame> frames;
  const auto add = [](void* to, std::uintptr_t, const char* file, int line, const char* symbol) {
    static_cast<std::vector<StackFrame>*>(to)->push_back(
        {symbol != nullptr ? function_name(symbol) : "", file != nullptr ? file : "", line});
    return 0;
  };
  backtrace_pcinfo(state, address, add, kIgnore, &frames);
  if (frames.empty()) frames.emplace_back();
  std::string& outermost = frames.back().function;
  const auto name = [](void* to, std::uintptr_t, const char* symbol, auto...) {
    if (symbol != nullptr) *static_cast<std::string*>(to) = function_name(symbol);
  };
  if (outermost.empty()) backtrace_syminfo(state, address, name, kIgnore, &outermost);
  if (outermost.empty()) outermost = fmt::format("{:#x}", address);
  return frames;
}

// What follows the last `marker` in `path`.
std::optional<std::string> after(std::string_view marker, const std::string& path) {
  const std::size_t at = path.rfind(marker);
  if (at == std::string::npos) return std::nullopt;
  return path.substr(at + marker.size());
}

// For one of Heapling's files, such as "runtime/mutator.h". Headers are reached through
// include/heapling, both in the build's folder and once installed.
std::optional<std::string> path_in_project(const std::string& file) {
  if (auto header = after("include/heapling/", file)) return header;
  constexpr std::string_view kRoot = HEAPLING_SOURCE_ROOT;
  if (!file.starts_with(kRoot)) return std::nullopt;
  return file.substr(kRoot.size());
}

// Results are shared and compared, so a path does not say where the program was built.
std::string portable_path(const std::string& file) {
  if (const auto header = after("include/c++/", file)) return "c++/" + *header;
  const std::string path = path_in_project(file).value_or(file);
  return after("../", path).value_or(path);  // a build may name its sources from its own folder
}

// Clang names a lambda's type "(lambda at PATH:LINE:COLUMN)", which would give the path away too.
std::string without_places(std::string name) {
  for (std::size_t at = name.find(" at "); at != std::string::npos; at = name.find(" at ", at)) {
    name.erase(at, name.find(')', name.find(':', at)) - at);
  }
  return name;
}

bool is_allocator(const StackFrame& frame) {
  return path_in_project(frame.file).value_or("").starts_with("runtime/") ||
         frame.function.starts_with("heapling::Mutator::");
}

}  // namespace

// Code built without frame pointers leaves any value in the chain, so a link is followed only
// upwards and within the stack. It may still lead into one of ASan's red zones.
[[gnu::no_sanitize_address]] void CallStack::capture(const void* frame,
                                                     std::span<const std::byte> bounds,
                                                     std::size_t depth) {
  return_addresses.clear();
  supplied.clear();
  const auto lowest = reinterpret_cast<std::uintptr_t>(bounds.data());
  const auto* record = static_cast<const FrameRecord*>(frame);
  for (truncated = true; truncated && return_addresses.size() < depth; record = record->caller) {
    return_addresses.push_back(core::without_signature(record->return_address));
    const auto next = reinterpret_cast<std::uintptr_t>(record->caller);
    truncated = next > reinterpret_cast<std::uintptr_t>(record) && next - lowest < bounds.size() &&
                next - lowest + sizeof(FrameRecord) <= bounds.size() &&
                next % alignof(FrameRecord) == 0;
  }
}

void CallStack::truncate(std::size_t depth) {
  truncated = truncated || return_addresses.size() > depth || supplied.size() > depth;
  return_addresses.resize(std::min(depth, return_addresses.size()));
  supplied.resize(std::min(depth, supplied.size()));
}

std::size_t StackHash::operator()(const CallStack& stack) const {
  std::size_t hash = 0;
  for (const std::uintptr_t address : stack.return_addresses) hash = hash * 1'000'003 + address;
  for (const StackFrame& frame : stack.supplied) {
    boost::hash_combine(hash, frame.function);
    boost::hash_combine(hash, frame.file);
    boost::hash_combine(hash, frame.line);
  }
  return hash;
}

std::vector<StackFrame> Symbolizer::frames_of(const CallStack& stack) {
  std::vector<StackFrame> frames;
  for (const std::uintptr_t address : stack.return_addresses) {
    std::vector<StackFrame>& known = known_[address];
    // A return address belongs to the instruction after the call, which may be on another line.
    if (known.empty()) known = look_up(address - 1);
    frames.insert(frames.end(), known.begin(), known.end());
  }
  frames.erase(frames.begin(), std::ranges::find_if_not(frames, is_allocator));
  for (StackFrame& frame : frames) frame.file = portable_path(frame.file);
  return frames.empty() ? stack.supplied : frames;
}

std::string function_name(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) return without_places(symbol);
  std::string name = boost::core::demangle(symbol);
  boost::erase_all(name, "(anonymous namespace)::");
  // Backwards from the parameter list, to the blank after the return type if there is one.
  std::size_t end = name.rfind(')');
  if (end == std::string::npos) return name;
  std::size_t start = end + 1;
  const std::size_t last = end;
  for (int depth = 0; start > 0; --start) {
    const char c = name[start - 1];
    if (c == ')' || c == '>') ++depth;
    if (c == '(' || c == '<') --depth;
    if (depth != 0) continue;
    if (c == '(' && end == last) end = start - 1;
    const bool within_name = name.compare(start, 7, "const::") == 0 ||
                             std::string_view(name).substr(0, start).ends_with("operator ");
    if (c == ' ' && !within_name) break;
  }
  return name.substr(start, end - start);
}

}  // namespace heapling
