// stack.h: where an allocation was made.
//
// Taking a stack only follows frame pointers, within the stack's own bounds. Names, which cost a
// thousand times as much, are looked up by the reader.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace heapling {

constexpr std::size_t kMaxStackDepth = 64;

struct StackFrame {
  std::string function{};
  std::string file{};  // empty, with line 0, if there is no debug information
  int line = 0;

  auto operator<=>(const StackFrame&) const = default;
};

// Innermost first. A stack is either native or supplied by an embedding VM.
struct CallStack {
  std::vector<std::uintptr_t> return_addresses{};
  std::vector<StackFrame> supplied{};
  bool truncated = false;

  bool operator==(const CallStack&) const = default;
  // Replaces the contents with the callers of `frame`, which is a __builtin_frame_address(0).
  void capture(const void* frame, std::span<const std::byte> bounds, std::size_t depth);
  void truncate(std::size_t depth);
};

struct StackHash {
  std::size_t operator()(const CallStack& stack) const;
};

// Names addresses from the program's debug information, or failing that its symbol table.
class Symbolizer {
 public:
  // Inlined calls get frames of their own. The first frame is the one that called Heapling.
  std::vector<StackFrame> frames_of(const CallStack& stack);

 private:
  std::unordered_map<std::uintptr_t, std::vector<StackFrame>> known_;
};

// "demo::Table<int>::grow" for the symbol of "void demo::Table<int>::grow(long) const".
std::string function_name(const char* symbol);

}  // namespace heapling
