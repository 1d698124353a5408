// What surrounds the loop: loading a script, giving way to the heap, and saying where it stands.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "interpreter.h"

namespace lox {
namespace {

// In loops and calls: a pause waits a few microseconds, and the loop pays only for a countdown.
constexpr int kBetweenPolls = 128;
constexpr unsigned kPollsBetweenTurns = 32;

// Still an OutOfMemory, so that whoever runs the interpreter knows what to advise.
class HeapFull final : public OutOfMemory {
 public:
  HeapFull(const OutOfMemory& cause, const std::string& backtrace)
      : OutOfMemory(cause), message_(cause.what() + backtrace) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;
};

}  // namespace

Interpreter::Interpreter(Mutator& m, const Script& script, const Share& share, Print print)
    : m_(m),
      script_(script),
      print_(std::move(print)),
      context_{m, share},
      functions_(script.routines.begin(), script.routines.end()),
      stack_(m, script.routines.front().registers),
      globals_(m),
      frames_{{&functions_.front(), functions_.front().instructions.data()}},
      frame_(frames_.data()),
      stack_source_(m, [this](std::size_t depth) { return innermost_frames(depth); }) {
  static const CodeRange kLoop{Place::kInterpreter, "Lox", interpreter_code(),
                               Place::kInstructions};
  for (const ClassOutline& outline : script.classes) layouts_.push_back({outline.name});
}

void Interpreter::run() {
  frame_ = frames_.data();
  stack_.set_top(stack_.begin());
  try {
    for (Function& function : functions_) load(function);
    *frame_ = {&functions_.front(), functions_.front().instructions.data()};
    define_globals();
    // Where a function has its callee and its closure.
    stack_.begin()[0] = stack_.begin()[1] = nil();
    execute();
  } catch (const Fault& fault) {
    throw Fault{fault.what() + backtrace()};
  } catch (const std::length_error& out_of_types) {
    throw Fault{fmt::format("Too many functions, classes and fields: {}.{}", out_of_types.what(),
                            backtrace())};
  } catch (const OutOfMemory& cause) {
    throw HeapFull{cause, backtrace()};
  }
  stack_.set_top(stack_.begin());
}

// Puts the function's constants on the heap and tells the locator of its parts, unless done.
void Interpreter::load(Function& function) {
  if (!function.ranges.empty()) return;
  function.references.resize(function.strings.size());
  for (const Instruction& in : function.instructions) {
    if (in.op != Op::kString) continue;
    *frame_ = {&function, &in};  // profiles charge a constant to its own line
    function.references[in.c].set(m_, context_.make_string(function.strings[in.c]));
  }
  const auto add = [&](const auto& table, Place part) {
    if (table.empty()) return;
    function.ranges.emplace_back(Place::kCode, function.full_name, std::as_bytes(std::span{table}),
                                 part);
  };
  add(function.instructions, Place::kInstructions);
  add(function.immediates, Place::kData);
  add(function.sites, Place::kData);
  add(function.references, Place::kReferences);
}

void Interpreter::define_globals() {
  const std::vector<std::string>& names = script_.globals;
  globals_ = m_.make_array_as(Type<ValueArray>{"(globals)", names}, names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Native* native = native_named(names[i]);
    globals_[i] = native != nullptr ? m_.make_as(context_.types.native, native) : absent();
  }
}

void Interpreter::take_a_break() {
  context_.until_break = kBetweenPolls;
  m_.poll();
  if (++breaks_ % kPollsBetweenTurns == 0) m_.yield();
  if (context_.share.is_over && context_.share.is_over()) throw CutShort{backtrace()};
}

std::vector<StackFrame> Interpreter::innermost_frames(std::size_t depth) const {
  std::vector<StackFrame> found;
  for (const Frame* above = frame_ + 1; above != frames_.data() && found.size() < depth; --above) {
    found.push_back({above[-1].function->full_name, script_.path, above[-1].at->line});
  }
  return found;
}

// Each line follows a line break.
std::string Interpreter::backtrace() const {
  constexpr std::ptrdiff_t kShownAtEachEnd = 10;
  const std::ptrdiff_t innermost = frame_ - frames_.data();
  std::string text;
  for (std::ptrdiff_t i = innermost; i >= 0; --i) {
    if (innermost - i == kShownAtEachEnd && i > kShownAtEachEnd) {
      text += fmt::format("\n... {} more calls", i + 1 - kShownAtEachEnd);
      i = kShownAtEachEnd - 1;
    }
    const auto [function, at] = frames_[i];
    const bool is_script = function == &functions_.front();
    text += fmt::format("\n[line {}] in {}{}", at->line, function->name, is_script ? "" : "()");
  }
  return text;
}

}  // namespace lox
