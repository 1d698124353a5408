// bytecode.h: the instructions of a register machine, and a compiled program.
//
// A call has a window of registers on the interpreter's stack, which overlaps its caller's:
//
//   | callee or `this` | arguments... | the closure | locals... | temporaries... |
//
// Invariant "stack maps": registers are taken and given back like a stack, and one counts as taken
// only once it is written. So a single number in each instruction, `live`, tells the collector
// which registers hold values. Those above it may hold references that went stale long ago.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "values.h"

namespace lox {

using Register = std::uint16_t;
using Symbol = std::uint32_t;  // the name of a property, as an index into Script::symbols

// a, b and c are registers, unless they index a table. A jump's c is its distance.
enum class Op : std::uint8_t {
  kMove,               // a = b
  kImmediate,          // a = immediates[c]
  kString,             // a = strings[c]
  kGlobal,             // a = globals[c]
  kDefineGlobal,       // globals[c] = a
  kSetGlobal,          // the same, if it is defined
  kCaptured,           // a = the c-th capture of closure b
  kNewCell,            // a = a cell that holds a
  kReadCell,           // a = what cell b holds
  kWriteCell,          // cell b holds a
  kAdd,                // a = b + c
  kSubtract,           // a = b - c
  kMultiply,           // a = b * c
  kDivide,             // a = b / c
  kAddImmediate,       // a = b + immediates[c]
  kSubtractImmediate,  // a = b - immediates[c]
  kNegate,             // a = -b
  kJump,               // forwards
  kLoop,               // backwards
  kJumpTruthy,         // if a's truth is `flag`
  kJumpEqual,          // if (a == b) is `flag`
  kJumpLess,           // if (a < b) is `flag`
  kJumpAtMost,         // if (a <= b) is `flag`
  kGet,                // a = b.sites[c]
  kSet,                // b.sites[c] = a
  kSuper,              // a = method sites[c] of class b + 1, bound to b
  kCall,               // a = a(the b registers after a)
  kSend,               // a = a.sites[c](the b registers after a)
  kSendSuper,          // the same, with the class to look in after the arguments
  kReturn,             // a
  kClosure,            // a = routines[c], capturing the registers from b up
  kClass,              // a = classes[c], of superclass b (if `flag`) and the methods above it
  kPrint,              // a
  kEnd,
};

struct Instruction {
  Op op = Op::kEnd;
  bool flag = false;
  Register a = 0;
  Register b = 0;
  Register live = 0;
  std::int32_t c = 0;
  std::int32_t line = 0;
};

// A place that names a property, with what the interpreter found there last time.
struct Site {
  static constexpr std::uint32_t kNone = ~0U;

  Symbol name = 0;
  std::uint32_t type = kNone;  // of the instance
  std::uint32_t slot = kNone;  // where that type keeps the field, if it does
};

struct Routine {
  std::string name{};
  std::string full_name{};  // "Tree.check"
  Symbol symbol = 0;
  int arity = 0;
  int registers = 0;
  std::vector<std::string> captures{};
  std::vector<Instruction> instructions{};
  std::vector<Value> immediates{};
  std::vector<Site> sites{};
  std::vector<std::string> strings{};
};

struct ClassOutline {
  std::string name{};
  std::vector<Symbol> fields{};  // that its methods set on `this`, perhaps more than once
};

// Holds nothing of any heap, so any number of interpreters can start from one.
struct Script {
  static constexpr Symbol kInit = 0;

  std::string path{};
  std::vector<Routine> routines{};  // the first is the top level
  std::vector<ClassOutline> classes{};
  std::vector<std::string> globals{};
  std::vector<std::string> symbols{};
};

// Throws heapling::CompileError.
Script compile(std::string path, std::string_view source);

}  // namespace lox
