// generator.cpp: from a tree to instructions. It keeps "stack maps" (bytecode.h).
//
// Invariant "destination last": an expression writes its destination only after it has read all
// that it needs. So `x = y - x` is one instruction, straight into the register of x.
#include <algorithm>
#include <cstdlib>
#include <unordered_map>
#include <utility>

#include "bytecode.h"
#include "mistakes.h"
#include "parser.h"

namespace lox {
namespace {

using Kind = Node::Kind;
using Role = Definition::Role;
using Jumps = std::vector<std::size_t>;  // that wait for their target

constexpr Register kMostRegisters = 65'000;

// Numbers names in order of appearance.
class Names {
 public:
  explicit Names(std::vector<std::string>& list) : list_(list) {}

  std::int32_t operator[](std::string_view name) {
    const auto [entry, is_new] = numbers_.emplace(name, list_.size());
    if (is_new) list_.emplace_back(name);
    return entry->second;
  }

 private:
  std::vector<std::string>& list_;
  std::unordered_map<std::string_view, std::int32_t> numbers_;
};

struct Unit {
  Script script;
  Names globals{script.globals};
  Names symbols{script.symbols};
};

template <class T>
std::int32_t append(std::vector<T>& table, T entry) {
  table.push_back(std::move(entry));
  return static_cast<std::int32_t>(table.size() - 1);
}

Value immediate_of(const Token& token) {
  if (token.is("nil")) return nil();
  if (token.kind != Token::Kind::kNumber) return boolean(token.is("true"));
  return Value::number(std::strtod(std::string{token.text}.c_str(), nullptr));
}

bool is_test(const Node& node) {
  return (node.kind == Kind::kUnary || node.kind == Kind::kBinary) &&
         node.token.text.find_first_of("!=<>") == 0;
}

// Makes one routine.
class Generator {
 public:
  Generator(Unit& unit, const Definition& definition) : unit_(unit), definition_(definition) {}

  // Returns its index.
  std::int32_t run() {
    const std::int32_t index = append(unit_.script.routines, {});
    routine_.name = routine_.full_name = definition_.name.text;
    if (definition_.receiver != nullptr) {
      routine_.full_name = fmt::format("{}.{}", definition_.class_name, routine_.name);
    }
    routine_.symbol = unit_.symbols[definition_.name.text];
    routine_.arity = static_cast<int>(definition_.parameters.size());
    for (const Variable* variable : definition_.captures) {
      routine_.captures.emplace_back(variable->name);
    }

    const Node& body = *definition_.body;
    claim(body);
    for (Variable* parameter : definition_.parameters) parameter->home = claim(body);
    closure_ = claim(body);
    for (const Variable* parameter : definition_.parameters) box_if_needed(*parameter, body);
    statement(body);
    if (definition_.role == Role::kScript) {
      emit(body, Op::kEnd);
    } else {
      leave(body, load(body, top_, nil()));
    }
    unit_.script.routines[index] = std::move(routine_);
    return index;
  }

 private:
  // Gives back, at the end of its scope, the registers that were taken during it.
  class Temporaries {
   public:
    explicit Temporaries(Generator& generator) : top_(generator.top_), first_(top_) {}
    Temporaries(const Temporaries&) = delete;
    Temporaries& operator=(const Temporaries&) = delete;
    ~Temporaries() { top_ = first_; }

   private:
    Register& top_;
    Register first_;
  };

  std::size_t emit(const Node& at, Op op, Register a = 0, Register b = 0, std::int32_t c = 0,
                   bool flag = false) {
    return append(routine_.instructions, {op, flag, a, b, top_, c, at.token.line});
  }

  void aim(const Jumps& jumps, std::size_t target) {
    for (const std::size_t jump : jumps) {
      routine_.instructions[jump].c = static_cast<std::int32_t>(target - jump - 1);
    }
  }
  void land(const Jumps& jumps) { aim(jumps, routine_.instructions.size()); }

  // Takes the register at the top, which must have been written.
  Register claim(const Node& at) {
    if (top_ == kMostRegisters) {
      Mistakes{}.give_up(at.token, "Too many local variables in function.");
    }
    routine_.registers = std::max(routine_.registers, top_ + 2);  // and the next, to write to
    return top_++;
  }

  Register load(const Node& at, Register to, Value immediate) {
    emit(at, Op::kImmediate, to, 0, append(routine_.immediates, immediate));
    return to;
  }

  void move(const Node& at, Register to, Register from) {
    if (to != from) emit(at, Op::kMove, to, from);
  }

  std::int32_t site(const Node& at) {
    return append(routine_.sites, {.name = static_cast<Symbol>(unit_.symbols[at.token.text])});
  }

  void statement(const Node& node) {
    if (node.kind == Kind::kDeclare) return declare(node);
    const Temporaries scope{*this};
    switch (node.kind) {
      case Kind::kBlock:
        for (const Node* part : node.parts) statement(*part);
        break;
      case Kind::kPrint:
        emit(node, Op::kPrint, operand(node[0]));
        break;
      case Kind::kReturn:
        leave(node, operand(node[0]));
        break;
      case Kind::kIf:
        conditional(node);
        break;
      case Kind::kWhile:
        loop(node);
        break;
      default:
        operand(node);
    }
  }

  void leave(const Node& at, Register result) {
    emit(at, Op::kReturn, definition_.role == Role::kInitializer ? 0 : result);
  }

  void conditional(const Node& node) {
    Jumps done;
    const std::size_t count = node.parts.size();
    for (std::size_t i = 0; i + 1 < count; i += 2) {
      const Jumps skip = branch(node[i], false);
      statement(node[i + 1]);
      if (i + 2 < count) done.push_back(emit(node, Op::kJump));
      land(skip);
    }
    if (count % 2 == 1) statement(*node.parts.back());
    land(done);
  }

  void loop(const Node& node) {
    const std::size_t start = routine_.instructions.size();
    const Jumps exits = branch(node[0], false);
    statement(node[1]);
    aim({emit(node, Op::kLoop)}, start);
    land(exits);
  }

  void declare(const Node& node) {
    Variable* variable = node.variable;
    if (variable == nullptr) {
      const Temporaries scope{*this};
      // Numbered before the globals that its value mentions, whatever the order of arguments.
      const std::int32_t global = unit_.globals[node.token.text];
      emit(node, Op::kDefineGlobal, operand(node[0]), 0, global);
    } else if (variable->needs_cell() || node[0].assigns) {
      // The variable must exist first, since its value may mention it.
      variable->home = load(node, top_, nil());
      claim(node);
      box_if_needed(*variable, node);
      const Temporaries scope{*this};
      assign(node);
    } else {
      variable->home = push(node[0]);
    }
  }

  void box_if_needed(const Variable& variable, const Node& at) {
    if (variable.needs_cell()) emit(at, Op::kNewCell, variable.home);
  }

  bool is_in_register(const Variable* variable) const {
    return variable != nullptr && variable->owner == &definition_ && !variable->needs_cell();
  }

  // The register with the variable's cell, or with its value if it has none: its own, or `spare`.
  Register reach(const Variable& variable, const Node& at, Register spare) {
    if (variable.owner == &definition_) return variable.home;
    emit(at, Op::kCaptured, spare, closure_, definition_.capture_index.at(&variable));
    return spare;
  }

  // Returns the register that has the value assigned.
  Register assign(const Node& node) {
    if (is_in_register(node.variable)) {
      evaluate(node[0], node.variable->home);
      return node.variable->home;
    }
    const Register value = operand(node[0]);
    if (node.variable == nullptr) {
      emit(node, Op::kSetGlobal, value, 0, unit_.globals[node.token.text]);
    } else {
      emit(node, Op::kWriteCell, value, reach(*node.variable, node, top_));
    }
    return value;
  }

  // Into a new register.
  Register push(const Node& node) {
    evaluate(node, top_);
    return claim(node);
  }

  // Into whichever register costs least, which may be a variable's own.
  Register operand(const Node& node) {
    if (node.kind == Kind::kName && is_in_register(node.variable)) return node.variable->home;
    if (node.kind == Kind::kAssign) return assign(node);
    if (node.kind != Kind::kSet) return push(node);
    const auto [object, value] = operands(node);
    emit(node, Op::kSet, value, object, site(node));
    return value;
  }

  // In `a + (a = 2)` the left side has to be a copy.
  std::pair<Register, Register> operands(const Node& node) {
    const Register left = node[1].assigns ? push(node[0]) : operand(node[0]);
    return {left, operand(node[1])};
  }

  // `to` is a variable's register, or the one at the top.
  void evaluate(const Node& node, Register to) {
    const Temporaries scope{*this};
    if (is_test(node)) return truth(node, to);
    switch (node.kind) {
      case Kind::kLiteral:
        return literal(node, to);
      case Kind::kName:
        return read(node, to);
      case Kind::kUnary:
        emit(node, Op::kNegate, to, operand(node[0]));
        return;
      case Kind::kBinary:
        return arithmetic(node, to);
      case Kind::kLogical:
        return move(node, to, short_circuit(node));
      case Kind::kCall:
        return move(node, to, call(node));
      case Kind::kGet: {
        const Register object = operand(node[0]);
        emit(node, Op::kGet, to, object, site(node));
        return;
      }
      case Kind::kSuper: {
        const Register receiver = push(node[0]);
        push(node[1]);
        emit(node, Op::kSuper, to, receiver, site(node));
        return;
      }
      case Kind::kChain:
        for (const Node* link : node.parts) evaluate(*link, to);
        return;
      case Kind::kSoFar:  // a left side goes to the top, where the link before has put it
        return;
      case Kind::kFunction:
        return closure(node, to);
      case Kind::kClass:
        return class_value(node, to);
      default:
        return move(node, to, operand(node));
    }
  }

  void literal(const Node& node, Register to) {
    if (node.token.kind == Token::Kind::kString) {
      const std::string_view unquoted = node.token.text.substr(1, node.token.text.size() - 2);
      emit(node, Op::kString, to, 0, append(routine_.strings, std::string{unquoted}));
    } else {
      load(node, to, immediate_of(node.token));
    }
  }

  void read(const Node& node, Register to) {
    if (node.variable == nullptr) {
      emit(node, Op::kGlobal, to, 0, unit_.globals[node.token.text]);
    } else if (node.variable->needs_cell()) {
      emit(node, Op::kReadCell, to, reach(*node.variable, node, to));
    } else {
      move(node, to, reach(*node.variable, node, to));
    }
  }

  void arithmetic(const Node& node, Register to) {
    const bool adds = node.token.is("+");
    const bool subtracts = node.token.is("-");
    if ((adds || subtracts) && node[1].token.kind == Token::Kind::kNumber) {
      const Register left = operand(node[0]);
      emit(node, adds ? Op::kAddImmediate : Op::kSubtractImmediate, to, left,
           append(routine_.immediates, immediate_of(node[1].token)));
      return;
    }
    const Op scales = node.token.is("*") ? Op::kMultiply : Op::kDivide;
    const auto [left, right] = operands(node);
    emit(node, adds ? Op::kAdd : subtracts ? Op::kSubtract : scales, to, left, right);
  }

  Register short_circuit(const Node& node) {
    evaluate(node[0], top_);
    const std::size_t decided = emit(node, Op::kJumpTruthy, top_, 0, 0, node.token.is("or"));
    const Register result = push(node[1]);
    land({decided});
    return result;
  }

  // Comparisons exist only as jumps, which is how nearly all are used.
  void truth(const Node& node, Register to) {
    const Jumps if_false = branch(node, false);
    load(node, to, boolean(true));
    const std::size_t done = emit(node, Op::kJump);
    land(if_false);
    load(node, to, boolean(false));
    land({done});
  }

  // Jumps if the node's truth is `wanted`, and otherwise goes on.
  Jumps branch(const Node& node, bool wanted) {
    const Temporaries scope{*this};
    if (node.kind == Kind::kLogical) {
      const bool deciding = node.token.is("or");
      Jumps early = branch(node[0], deciding);
      Jumps late = branch(node[1], wanted);
      if (deciding == wanted) {
        early.insert(early.end(), late.begin(), late.end());
        return early;
      }
      land(early);
      return late;
    }
    if (!is_test(node)) return {emit(node, Op::kJumpTruthy, operand(node), 0, 0, wanted)};
    if (node.kind == Kind::kUnary) return branch(node[0], !wanted);
    const std::string_view sign = node.token.text;
    auto [left, right] = operands(node);
    if (sign == "==" || sign == "!=") {
      return {emit(node, Op::kJumpEqual, left, right, 0, wanted == (sign == "=="))};
    }
    if (sign.starts_with('>')) std::swap(left, right);
    return {
        emit(node, sign.ends_with('=') ? Op::kJumpAtMost : Op::kJumpLess, left, right, 0, wanted)};
  }

  // A method that is called at once needs no bound method in between.
  Register call(const Node& node) {
    const Node& callee = node[0];
    const bool sends = callee.kind == Kind::kGet || callee.kind == Kind::kSuper;
    const Register window = push(sends ? callee[0] : callee);
    for (std::size_t i = 1; i < node.parts.size(); ++i) push(node[i]);
    const auto count = static_cast<Register>(node.parts.size() - 1);
    if (callee.kind == Kind::kSuper) push(callee[1]);
    if (sends) {
      emit(node, callee.kind == Kind::kGet ? Op::kSend : Op::kSendSuper, window, count,
           site(callee));
    } else {
      emit(node, Op::kCall, window, count);
    }
    return window;
  }

  void closure(const Node& node, Register to) {
    const Register first = top_;
    for (const Variable* variable : node.definition->captures) {
      move(node, top_, reach(*variable, node, top_));
      claim(node);
    }
    emit(node, Op::kClosure, to, first, Generator{unit_, *node.definition}.run());
  }

  void class_value(const Node& node, Register to) {
    ClassOutline outline{.name = std::string{node.token.text}};
    node.variable->home = push(node[0]);
    for (std::size_t i = 1; i < node.parts.size(); ++i) {
      push(node[i]);
      for (const std::string_view field : node[i].definition->fields) {
        outline.fields.push_back(unit_.symbols[field]);
      }
    }
    emit(node[0], Op::kClass, to, node.variable->home,
         append(unit_.script.classes, std::move(outline)), node[0].kind == Kind::kName);
  }

  Unit& unit_;
  const Definition& definition_;
  Routine routine_;
  Register top_ = 0;  // the first that is free
  Register closure_ = 0;
};

}  // namespace

Script compile(std::string path, std::string_view source) {
  const std::string text = normalized(source);
  const Tree tree = parse(text);
  Unit unit{.script = {.path = std::move(path)}};
  unit.symbols["init"];  // first, which makes it Script::kInit
  Generator{unit, tree.definitions.front()}.run();
  return std::move(unit.script);
}

}  // namespace lox
