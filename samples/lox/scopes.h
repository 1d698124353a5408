// scopes.h: which variable a name means, at the point that the parser has reached.
//
// Invariant "captured all the way": a function that uses a variable of an enclosing one captures
// it, and so does every function in between. So a closure is made from what its maker has at hand.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "mistakes.h"
#include "syntax.h"

namespace lox {

class Scopes {
 public:
  // While one lives, declarations are local to it. It may also be the body of a function.
  class Block {
   public:
    explicit Block(Scopes& scopes, Definition* function = nullptr);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

   private:
    Scopes& scopes_;
    bool is_function_;
  };

  Scopes(Tree& tree, Mistakes& mistakes)
      : tree_(tree), mistakes_(mistakes), functions_{&tree.definitions.emplace_back()} {}

  Definition& function() const { return *functions_.back(); }
  // Each gives null for a global.
  Variable* declare(const Token& name, bool has_value);
  Variable* use(const Token& name);

 private:
  struct Meaning {
    Variable* variable;
    std::size_t depth;
  };

  Tree& tree_;
  Mistakes& mistakes_;
  std::vector<Definition*> functions_;
  std::vector<std::vector<std::string_view>> blocks_;                    // the names of each
  std::unordered_map<std::string_view, std::vector<Meaning>> meanings_;  // innermost last
};

}  // namespace lox
