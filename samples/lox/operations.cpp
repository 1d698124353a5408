// The part of each instruction that allocates, searches or fails. A parameter is a Slot, not a
// Value, wherever it is needed after an allocation.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "interpreter.h"

namespace lox {
namespace {

constexpr std::ptrdiff_t kMostFrames = 200'000;
constexpr std::ptrdiff_t kMostSlots = 4'000'000;
// A crowd shares the room of this many, or a recursion running away in each would use up memory.
constexpr std::ptrdiff_t kMostFullStacks = 32;
constexpr const char* kNoProperties = "Only instances have properties.";

void check_arity(int arity, int count) {
  if (arity != count) throw Fault{fmt::format("Expected {} arguments but got {}.", arity, count)};
}

}  // namespace

Value Interpreter::concatenate(const Slot& left, const Slot& right) {
  const Ref<String> both =
      context_.make_array(context_.types.string, view_of(left).size() + view_of(right).size());
  std::ranges::copy(view_of(right), std::ranges::copy(view_of(left), both->data()).out);
  return both;
}

Value Interpreter::make_closure(Function& function, const Slot* captures) {
  if (!function.closure_type) function.closure_type = context_.types.add_closure(function);
  const std::size_t count = function.captures.size();
  const Ref<ValueArray> made =
      m_.make_array_as(*function.closure_type, closure::kFirstCapture + count);
  made[closure::kFunction] = Value::immediate(std::bit_cast<std::uint64_t>(&function));
  for (std::size_t i = 0; i < count; ++i) made[closure::kFirstCapture + i] = captures[i].get();
  return made;
}

Value Interpreter::make_class(const Instruction& in, const Slot* r) {
  Layout& layout = layouts_[in.c];
  const Slot& superclass = r[in.b];
  std::size_t most_methods = in.live - in.b - 1;
  if (in.flag) {
    if (context_.types.kind_of(superclass) != Kind::kClass) {
      throw Fault{"Superclass must be a class."};
    }
    const Ref<Class> base = as<Class>(superclass);
    for (const Field<ValueArray>& method : *base->methods) most_methods += method ? 1 : 0;
    for (const Symbol field : base->layout->fields) layout.learn(field);
  }
  for (const Symbol field : script_.classes[in.c].fields) layout.learn(field);

  const Ref<Methods> methods =
      m_.make_array_as(context_.types.methods, std::bit_ceil(2 * most_methods));
  const auto define = [&](Ref<ValueArray> method) {
    if (method) place_of_method(methods, function_of(method).symbol) = method;
  };
  if (in.flag) std::ranges::for_each(*as<Class>(superclass)->methods, define);
  for (int own = in.b + 1; own < in.live; ++own) define(as<ValueArray>(r[own]));
  return m_.make_as(context_.types.class_object, methods, place_of_method(methods, Script::kInit),
                    &layout);
}

Value Interpreter::make_instance(const Slot& of_class) {
  Layout& layout = *as<Class>(of_class)->layout;
  if (!layout.type) layout.type = context_.types.add_instance(layout, script_);
  const std::size_t length = instance::kFirstField + layout.fields.size();
  const Ref<ValueArray> made = m_.make_array_as(*layout.type, length);
  made[instance::kClass] = of_class.get();
  for (std::size_t i = instance::kExtras; i < length; ++i) made[i] = absent();
  return made;
}

Value Interpreter::bind(Value receiver, Ref<Class> owner, Symbol name) {
  return m_.make_as(context_.types.bound_method, as<ValueArray>(receiver),
                    find_method(owner, name));
}

Ref<ValueArray> Interpreter::find_method(Ref<Class> owner, Symbol name) const {
  const Ref<ValueArray> method = place_of_method(owner->methods, name);
  if (!method) throw Fault{fmt::format("Undefined property '{}'.", script_.symbols[name])};
  return method;
}

// Null if the instance has no place for the field. Also fills the site's cache.
Field<Value>* Interpreter::find_field(Value object, Site& site, const char* if_no_instance) const {
  if (context_.types.kind_of(object) != Kind::kInstance) throw Fault{if_no_instance};
  const Ref<ValueArray> slots = as<ValueArray>(object);
  site.type = slots.type_id();
  site.slot = context_.types.slot_of(site.type, site.name);
  if (site.slot != Site::kNone) return &slots[site.slot];
  const Ref<ValueArray> field = as<ValueArray>(link_to_extra(slots, site.name));
  return field ? &field[extra::kValue] : nullptr;
}

Value Interpreter::get_slowly(Value object, Site& site) {
  const Field<Value>* field = find_field(object, site, kNoProperties);
  if (field != nullptr && field->get() != absent()) return *field;
  return bind(object, class_of(as<ValueArray>(object)), site.name);
}

void Interpreter::set_slowly(const Slot& object, Site& site, const Slot& value) {
  if (Field<Value>* field = find_field(object, site, "Only instances have fields.")) {
    *field = value.get();
    return;
  }
  class_of(as<ValueArray>(object))->layout->learn(site.name);
  const Ref<ValueArray> field =
      m_.make_array_as(context_.types.of_extra(site.name, script_), extra::kLength);
  field[extra::kName] = Value::integer(site.name);
  field[extra::kValue] = value.get();
  link_to_extra(as<ValueArray>(object), site.name) = field;
}

// Returns the closure to enter, with `this` in place; or null, with the result in place.
Ref<ValueArray> Interpreter::prepare_call(Slot* window, int count) {
  Slot& callee = *window;
  switch (context_.types.kind_of(callee)) {
    case Kind::kClosure:
      return as<ValueArray>(callee);
    case Kind::kBoundMethod: {
      const Ref<BoundMethod> bound = as<BoundMethod>(callee);
      callee = bound->receiver;
      return bound->method;
    }
    case Kind::kClass: {
      callee = make_instance(callee);
      const Ref<ValueArray> initializer = class_of(as<ValueArray>(callee))->initializer;
      if (!initializer) check_arity(0, count);
      return initializer;
    }
    case Kind::kNative: {
      const Native& native = *as<NativeFunction>(callee)->native;
      check_arity(native.arity, count);
      callee = native.call(context_, window + 1);
      return nullptr;
    }
    default:
      throw Fault{"Can only call functions and classes."};
  }
}

Ref<ValueArray> Interpreter::prepare_send(Slot* window, int count, Site& site) {
  const Field<Value>* field = find_field(*window, site, kNoProperties);
  if (field == nullptr || field->get() == absent()) {
    return find_method(class_of(as<ValueArray>(*window)), site.name);
  }
  *window = field->get();
  return prepare_call(window, count);
}

// Returns where the window is afterwards. Not a safepoint.
Interpreter::Slot* Interpreter::make_room(Slot* window, const Function& callee, int count) {
  check_arity(callee.arity, count);
  const std::ptrdiff_t sharers = std::max<std::ptrdiff_t>(context_.share.count, kMostFullStacks);
  const std::ptrdiff_t most_frames = kMostFrames * kMostFullStacks / sharers;
  const std::ptrdiff_t most_slots = kMostSlots * kMostFullStacks / sharers;
  const std::ptrdiff_t start = window - stack_.begin();
  const std::ptrdiff_t depth = frame_ - frames_.data() + 1;
  if (depth >= most_frames || start + callee.registers > most_slots) throw Fault{"Stack overflow."};
  stack_.grow(std::min(2 * (start + callee.registers), most_slots));
  frames_.resize(std::clamp(2 * depth, std::ssize(frames_), most_frames));
  frame_ = &frames_[depth - 1];
  return stack_.begin() + start;
}

void Interpreter::print_line(Value value) {
  const std::string line = context_.types.text_of(value) + '\n';
  const Blocking while_the_reader_is_slow{m_};
  print_(line);
}

}  // namespace lox
