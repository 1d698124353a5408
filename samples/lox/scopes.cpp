#include "scopes.h"

namespace lox {
namespace {

constexpr std::size_t kMostCaptures = 256;

}  // namespace

Scopes::Block::Block(Scopes& scopes, Definition* function)
    : scopes_(scopes), is_function_(function != nullptr) {
  scopes_.blocks_.emplace_back();
  if (is_function_) scopes_.functions_.push_back(function);
}

Scopes::Block::~Block() {
  for (const std::string_view name : scopes_.blocks_.back()) scopes_.meanings_[name].pop_back();
  scopes_.blocks_.pop_back();
  if (is_function_) scopes_.functions_.pop_back();
}

Variable* Scopes::declare(const Token& name, bool has_value) {
  if (blocks_.empty()) return nullptr;
  std::vector<Meaning>& meanings = meanings_[name.text];
  if (!meanings.empty() && meanings.back().depth == blocks_.size()) {
    mistakes_.add(name, "Already a variable with this name in this scope.");
  }
  Variable& variable = tree_.variables.emplace_back(Variable{name.text, &function(), has_value});
  meanings.push_back({&variable, blocks_.size()});
  blocks_.back().push_back(name.text);
  return &variable;
}

Variable* Scopes::use(const Token& name) {
  const auto found = meanings_.find(name.text);
  if (found == meanings_.end() || found->second.empty()) return nullptr;
  Variable* variable = found->second.back().variable;
  // A function or class that mentions itself captures its variable before the value is there.
  variable->changes |= !variable->has_value;
  for (auto user = functions_.rbegin(); *user != variable->owner; ++user) {
    Definition& function = **user;
    if (!function.capture_index.emplace(variable, function.captures.size()).second) break;
    if (function.captures.size() == kMostCaptures) {
      mistakes_.give_up(name, "Too many closure variables in function.");
    }
    function.captures.push_back(variable);
    variable->captured = true;
  }
  return variable;
}

}  // namespace lox
