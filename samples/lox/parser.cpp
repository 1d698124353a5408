#include "parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "scopes.h"

namespace lox {
namespace {

using Kind = Node::Kind;
using Role = Definition::Role;

constexpr std::size_t kMostArguments = 255;
constexpr int kTall = 32;
constexpr std::string_view kTooDeep = "Too deeply nested.";

// How tightly an infix operator binds; 0 for any other token.
int strength_of(const Token& token) {
  if (token.is("or")) return 1;
  if (token.is("and")) return 2;
  if (token.is("==") || token.is("!=")) return 3;
  if (token.is("<") || token.is("<=") || token.is(">") || token.is(">=")) return 4;
  if (token.is("+") || token.is("-")) return 5;
  return token.is("*") || token.is("/") ? 6 : 0;
}

// A word that the source implies, at the place of `near`.
Token implied(std::string_view word, const Token& near) {
  return {Token::Kind::kFixed, word, near.line};
}

// Gives a variable another value until the end of the scope.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

class Parser {
 public:
  Parser(std::string_view source, Tree& tree) : lexer_(source), tree_(tree) {}

  void script() {
    take();
    std::vector<Node*> statements;
    while (next_.kind != Token::Kind::kEnd) statements.push_back(declaration());
    mistakes_.throw_if_any();
    scopes_.function().name = implied("script", next_);
    scopes_.function().body = make(Kind::kBlock, next_, std::move(statements));
  }

 private:
  // Thrown to abandon a declaration, once the reason has been recorded.
  struct Derailed {};
  enum class Within : std::uint8_t { kNoClass, kBaseClass, kSubclass };

  Token take() {
    last_ = next_;
    while ((next_ = lexer_.next()).kind == Token::Kind::kMistake) mistakes_.add(next_, next_.text);
    return last_;
  }

  bool accept(std::string_view spelling) {
    if (!next_.is(spelling)) return false;
    take();
    return true;
  }

  [[noreturn]] void derail(std::string_view wanted) {
    mistakes_.add(next_, fmt::format("Expect {}.", wanted));
    throw Derailed{};
  }

  void expect(std::string_view spelling, std::string_view where) {
    if (!accept(spelling)) derail(fmt::format("'{}' {}", spelling, where));
  }

  Token expect_name(std::string_view wanted) {
    if (next_.kind != Token::Kind::kName) derail(wanted);
    return take();
  }

  void skip_to_next_statement() {
    static constexpr std::array kOpeners{"class", "for",    "fun", "if",
                                         "print", "return", "var", "while"};
    const auto comes_next = [&](const char* word) { return next_.is(word); };
    while (!take().is(";") && next_.kind != Token::Kind::kEnd &&
           std::ranges::none_of(kOpeners, comes_next)) {
    }
  }

  // Every cycle of the grammar passes through here, which bounds the parser's own recursion.
  Override<int> descend() {
    if (depth_ == kDeepest) mistakes_.give_up(next_, kTooDeep);
    return {depth_, depth_ + 1};
  }

  Node* make(Kind kind, const Token& token, std::vector<Node*> parts = {},
             Variable* variable = nullptr) {
    Node& node = tree_.nodes.emplace_back(Node{kind, token, std::move(parts), variable});
    measure(node);
    return &node;
  }

  void measure(Node& node) {
    node.height = 1;
    node.assigns = node.kind == Kind::kAssign;
    for (const Node* part : node.parts) stack_on(node, *part);
  }

  void stack_on(Node& node, const Node& part) {
    node.assigns |= part.assigns;
    node.height = std::max(node.height, part.height + 1);
    if (node.height > kDeepest) mistakes_.give_up(node.token, kTooDeep);
  }

  // Each link of `a + b + c` would add a level. A tall one starts a chain, and the rest join it.
  Node* as_left_side(Node* link) {
    if (link->height < kTall) return link;
    Node* chain = link->parts[0];
    if (chain->kind != Kind::kChain) return make(Kind::kChain, link->token, {link});
    link->parts[0] = so_far_;
    measure(*link);
    chain->parts.push_back(link);
    stack_on(*chain, *link);
    return chain;
  }

  Node* literal(std::string_view word) { return make(Kind::kLiteral, implied(word, last_)); }
  Node* name(const Token& token) { return make(Kind::kName, token, {}, scopes_.use(token)); }

  Node* declaration() {
    try {
      if (accept("var")) return declare("variable name", &Parser::initial_value);
      if (accept("fun")) return declare("function name", &Parser::plain_function);
      if (accept("class")) return declare("class name", &Parser::class_value);
      return statement();
    } catch (const Derailed&) {
      skip_to_next_statement();
      return literal("nil");
    }
  }

  Node* declare(std::string_view wanted, Node* (Parser::*read_value)(const Token&, Variable*)) {
    const Token declared = expect_name(wanted);
    Variable* variable = scopes_.declare(declared, false);
    Node* value = (this->*read_value)(declared, variable);
    if (variable != nullptr) variable->has_value = true;
    return make(Kind::kDeclare, declared, {value}, variable);
  }

  Node* initial_value(const Token& /*declared*/, Variable* variable) {
    const Override<const Variable*> unreadable{being_initialized_, variable};
    Node* value = accept("=") ? expression() : literal("nil");
    expect(";", "after variable declaration");
    return value;
  }

  Node* plain_function(const Token& declared, Variable* /*variable*/) {
    return function({.role = Role::kFunction, .name = declared});
  }

  Node* class_value(const Token& declared, Variable* /*variable*/) {
    const bool inherits = accept("<");
    std::vector<Node*> parts{inherits ? name(expect_name("superclass name")) : literal("nil")};
    if (inherits && last_.text == declared.text) {
      mistakes_.add(last_, "A class can't inherit from itself.");
    }
    const Override within{within_, inherits ? Within::kSubclass : Within::kBaseClass};
    const Scopes::Block scope{scopes_};
    Variable* super = scopes_.declare(implied("super", last_), true);
    expect("{", "before class body");
    while (!next_.is("}") && next_.kind != Token::Kind::kEnd) {
      const Token method = expect_name("method name");
      parts.push_back(function({.role = method.text == "init" ? Role::kInitializer : Role::kMethod,
                                .name = method,
                                .class_name = declared.text}));
    }
    expect("}", "after class body");
    return make(Kind::kClass, declared, std::move(parts), super);
  }

  Node* function(Definition begun) {
    const auto level = descend();
    Definition& definition = tree_.definitions.emplace_back(std::move(begun));
    const bool is_method = definition.role != Role::kFunction;
    const Scopes::Block scope{scopes_, &definition};
    if (is_method) definition.receiver = scopes_.declare(implied("this", last_), true);
    expect("(", is_method ? "after method name" : "after function name");
    list("parameters", [&] {
      definition.parameters.push_back(scopes_.declare(expect_name("parameter name"), true));
    });
    expect("{", is_method ? "before method body" : "before function body");
    definition.body = rest_of_block();
    Node* node = make(Kind::kFunction, definition.name);
    node->definition = &definition;
    stack_on(*node, *definition.body);
    return node;
  }

  // Up to and including the closing parenthesis.
  template <class ReadOne>
  void list(std::string_view items, ReadOne read_one) {
    for (std::size_t count = 0; count == 0 ? !next_.is(")") : accept(","); ++count) {
      if (count == kMostArguments) {
        mistakes_.add(next_, fmt::format("Can't have more than {} {}.", kMostArguments, items));
      }
      read_one();
    }
    if (!accept(")")) derail(fmt::format("')' after {}", items));
  }

  Node* rest_of_block() {
    std::vector<Node*> statements;
    while (!next_.is("}") && next_.kind != Token::Kind::kEnd) statements.push_back(declaration());
    expect("}", "after block");
    return make(Kind::kBlock, last_, std::move(statements));
  }

  Node* statement() {
    const auto level = descend();
    const Token first = next_;
    if (accept("print")) return make(Kind::kPrint, first, {expression_then(";", "after value")});
    if (accept("return")) return return_statement(first);
    if (accept("for")) return for_loop(first);
    if (accept("if")) return conditional(first);
    if (accept("while")) {
      expect("(", "after 'while'");
      return make(Kind::kWhile, first, {expression_then(")", "after condition"), statement()});
    }
    if (!accept("{")) return expression_then(";", "after expression");
    const Scopes::Block scope{scopes_};
    return rest_of_block();
  }

  Node* conditional(const Token& keyword) {
    std::vector<Node*> parts;
    for (;;) {
      expect("(", "after 'if'");
      parts.push_back(expression_then(")", "after if condition"));
      parts.push_back(statement());
      if (!accept("else")) break;
      if (accept("if")) continue;
      parts.push_back(statement());
      break;
    }
    return make(Kind::kIf, keyword, std::move(parts));
  }

  Node* return_statement(const Token& keyword) {
    const Role role = scopes_.function().role;
    if (role == Role::kScript) mistakes_.add(keyword, "Can't return from top-level code.");
    if (accept(";")) return make(Kind::kReturn, keyword, {literal("nil")});
    if (role == Role::kInitializer) {
      mistakes_.add(keyword, "Can't return a value from an initializer.");
    }
    return make(Kind::kReturn, keyword, {expression_then(";", "after return value")});
  }

  // Becomes { start; while (condition) { body; step; } }.
  Node* for_loop(const Token& keyword) {
    const Scopes::Block scope{scopes_};
    const auto clause = [&](std::string_view end, std::string_view where) {
      return accept(end) ? literal("true") : expression_then(end, where);
    };
    expect("(", "after 'for'");
    Node* start = accept("var") ? declare("variable name", &Parser::initial_value)
                                : clause(";", "after expression");
    Node* condition = clause(";", "after loop condition");
    Node* step = clause(")", "after for clauses");
    Node* body = make(Kind::kBlock, keyword, {statement(), step});
    return make(Kind::kBlock, keyword, {start, make(Kind::kWhile, keyword, {condition, body})});
  }

  Node* expression_then(std::string_view end, std::string_view where) {
    Node* node = expression();
    expect(end, where);
    return node;
  }

  Node* expression() {
    const auto level = descend();
    Node* target = infix(1);
    // Neither `(a)` nor `this` can be assigned to.
    const bool ends_in_name = last_.kind == Token::Kind::kName;
    if (!accept("=")) return target;
    const Token equals = last_;
    Node* value = expression();
    if (ends_in_name && target->kind == Kind::kName) {
      if (target->variable != nullptr) target->variable->changes = true;
      return make(Kind::kAssign, target->token, {value}, target->variable);
    }
    if (ends_in_name && target->kind == Kind::kGet) {
      if ((*target)[0].token.is("this")) scopes_.function().fields.push_back(target->token.text);
      return make(Kind::kSet, target->token, {target->parts[0], value});
    }
    mistakes_.add(equals, "Invalid assignment target.");
    return target;
  }

  Node* infix(int weakest) {
    Node* left = prefix();
    for (int strength = 0; (strength = strength_of(next_)) >= weakest;) {
      const Token sign = take();
      const bool is_logical = sign.is("and") || sign.is("or");
      left = make(is_logical ? Kind::kLogical : Kind::kBinary, sign,
                  {as_left_side(left), infix(strength + 1)});
    }
    return left;
  }

  Node* prefix() {
    if (!next_.is("!") && !next_.is("-")) return postfix();
    const auto level = descend();
    const Token sign = take();
    return make(Kind::kUnary, sign, {prefix()});
  }

  Node* postfix() {
    for (Node* node = atom();;) {
      if (accept(".")) {
        Node* object = as_left_side(node);
        node = make(Kind::kGet, expect_name("property name after '.'"), {object});
      } else if (accept("(")) {
        std::vector<Node*> parts{as_left_side(node)};
        list("arguments", [&] { parts.push_back(expression()); });
        node = make(Kind::kCall, last_, std::move(parts));
      } else {
        return node;
      }
    }
  }

  Node* atom() {
    if (next_.kind == Token::Kind::kNumber || next_.kind == Token::Kind::kString ||
        next_.is("nil") || next_.is("true") || next_.is("false")) {
      return make(Kind::kLiteral, take());
    }
    if (accept("(")) return expression_then(")", "after expression");
    if (accept("super")) return super_method();
    if (accept("this")) {
      if (within_ == Within::kNoClass) mistakes_.add(last_, "Can't use 'this' outside of a class.");
      return name(last_);
    }
    Node* node = name(expect_name("expression"));
    if (node->variable != nullptr && node->variable == being_initialized_ && !next_.is("=")) {
      mistakes_.add(last_, "Can't read local variable in its own initializer.");
    }
    return node;
  }

  Node* super_method() {
    const Token keyword = last_;
    if (within_ != Within::kSubclass) {
      mistakes_.add(keyword, within_ == Within::kNoClass
                                 ? "Can't use 'super' outside of a class."
                                 : "Can't use 'super' in a class with no superclass.");
    }
    expect(".", "after 'super'");
    const Token method = expect_name("superclass method name");
    return make(Kind::kSuper, method, {name(implied("this", keyword)), name(keyword)});
  }

  Lexer lexer_;
  Tree& tree_;
  Mistakes mistakes_;
  Scopes scopes_{tree_, mistakes_};
  Token last_;
  Token next_;
  int depth_ = 0;
  Within within_ = Within::kNoClass;
  const Variable* being_initialized_ = nullptr;
  Node* so_far_ = make(Kind::kSoFar, {});
};

}  // namespace

Tree parse(std::string_view source) {
  Tree tree;
  Parser{source, tree}.script();
  return tree;
}

}  // namespace lox
