#include "objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lox {
namespace {

std::string text_of_immediate(Value value) {
  if (!is_number(value)) return value == nil() ? "nil" : fmt::format("{}", is_truthy(value));
  // The sign of a NaN depends on the processor.
  return std::isnan(value.as_number()) ? "nan" : fmt::format("{}", value.as_number());
}

std::string text_of_function(const Routine& routine) { return "<fn " + routine.name + ">"; }

}  // namespace

Field<Value>& link_to_extra(Ref<ValueArray> of, Symbol name) {
  Field<Value>* link = &of[instance::kExtras];
  for (Symbol way = name;; way /= 2) {
    const Ref<ValueArray> field = as<ValueArray>(*link);
    if (!field || field[extra::kName].get().as_integer() == name) return *link;
    link = &field[extra::kFirstBranch + (way % 2)];
  }
}

void Layout::learn(Symbol field) {
  if (fields.size() == kMostFields || std::ranges::count(fields, field) != 0) return;
  fields.push_back(field);
  type.reset();
}

Type<ValueArray> Types::add_closure(const Routine& routine) {
  std::vector<std::string> names{"(function)"};
  names.insert(names.end(), routine.captures.begin(), routine.captures.end());
  return add<ValueArray>(Kind::kClosure, "<fn " + routine.full_name + ">", names);
}

Type<ValueArray> Types::add_instance(const Layout& layout, const Script& script) {
  std::vector<std::string> names{"(class)", "(extras)"};
  for (const Symbol field : layout.fields) names.push_back(script.symbols[field]);
  const Type<ValueArray> type = add<ValueArray>(Kind::kInstance, layout.class_name, names);
  fields_.resize(kinds_.size());
  fields_[type.id()] = layout.fields;
  return type;
}

Type<ValueArray> Types::of_extra(Symbol field, const Script& script) {
  if (!extras_.contains(field)) {
    const std::vector<std::string> names{"(name)", "(even)", "(odd)", script.symbols[field]};
    extras_.emplace(field, Type<ValueArray>{"(field)", names});
  }
  return extras_.at(field);
}

std::uint32_t Types::slot_of(std::uint32_t type, Symbol field) const {
  const std::vector<Symbol>& fields = fields_[type];
  const auto found = std::ranges::find(fields, field);
  return found == fields.end() ? Site::kNone : instance::kFirstField + (found - fields.begin());
}

bool Types::same_text(Value left, Value right) const {
  return kind_of(left) == Kind::kString && kind_of(right) == Kind::kString &&
         view_of(left) == view_of(right);
}

std::string Types::text_of(Value value) const {
  switch (kind_of(value)) {
    case Kind::kString:
      return std::string{view_of(value)};
    case Kind::kClosure:
      return text_of_function(function_of(as<ValueArray>(value)));
    case Kind::kBoundMethod:
      return text_of_function(function_of(as<BoundMethod>(value)->method));
    case Kind::kInstance:
      return class_of(as<ValueArray>(value))->layout->class_name + " instance";
    case Kind::kClass:
      return as<Class>(value)->layout->class_name;
    case Kind::kNative:
      return "<native fn>";
    case Kind::kArray:
      return fmt::format("<array of {}>", as<ValueArray>(value)->size());
    case Kind::kBuffer:
      return fmt::format("<buffer of {}>", as<ByteArray>(value)->size());
    case Kind::kWeak:
      return "<weak>";
    case Kind::kImmediate:
      break;
  }
  return text_of_immediate(value);
}

}  // namespace lox
