// syntax.h: a program as a tree, with every name already tied to its variable.
//
// Invariant "shallow": no tree is deeper than kDeepest, so whatever walks one may recurse.
// What is only long in the source, such as a run of `+` or of `else if`, is wide and not deep.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lexer.h"

namespace lox {

constexpr int kDeepest = 256;  // a level takes over 8 KiB of the C++ stack under a sanitizer

struct Definition;

// A local variable, a parameter, `this` or `super`. Globals are known only by name.
struct Variable {
  // A closure copies the variables that it uses. One that may change afterwards lives in a cell on
  // the heap, and it is the reference to the cell that is copied.
  bool needs_cell() const { return captured && changes; }

  std::string_view name{};
  const Definition* owner = nullptr;
  bool has_value = false;  // false while its own declaration is being read
  bool captured = false;
  bool changes = false;
  std::uint16_t home = 0;  // its register, which the generator chooses
};

struct Node {
  // With the parts that each has.
  enum class Kind : std::uint8_t {
    kLiteral,
    kName,
    kAssign,    // value
    kUnary,     // operand
    kBinary,    // left, right
    kLogical,   // left, right
    kCall,      // callee, arguments...
    kGet,       // object
    kSet,       // object, value
    kSuper,     // this, super
    kChain,     // links..., of a long `a + b + c` or `a.b().c`. It is always a left side
    kSoFar,     // none. The left side of each link after the first
    kFunction,  // none
    kClass,     // superclass or nil, methods...
    kDeclare,   // value
    kPrint,     // value
    kReturn,    // value
    kIf,        // condition, then, the same for each `else if`, and perhaps else
    kWhile,     // condition, body
    kBlock,     // statements...
  };

  const Node& operator[](std::size_t index) const { return *parts[index]; }

  Kind kind = Kind::kBlock;
  Token token{};  // the operator, name or literal; errors are reported at its line
  std::vector<Node*> parts{};
  Variable* variable = nullptr;  // null for a global; of a class, its `super`
  const Definition* definition = nullptr;
  int height = 1;
  bool assigns = false;  // whether an assignment to a variable lies within
};

// Of a function, of a method, or of the whole script.
struct Definition {
  enum class Role : std::uint8_t { kScript, kFunction, kMethod, kInitializer };

  Role role = Role::kScript;
  Token name{};
  std::string_view class_name{};
  Variable* receiver = nullptr;  // `this`, of a method
  std::vector<Variable*> parameters{};
  std::vector<const Variable*> captures{};
  std::unordered_map<const Variable*, int> capture_index{};
  std::vector<std::string_view> fields{};  // that it sets on `this`
  const Node* body = nullptr;
};

// Owns every part, and points into the source. The first definition is the script.
struct Tree {
  std::deque<Node> nodes;
  std::deque<Variable> variables;
  std::deque<Definition> definitions;
};

}  // namespace lox
