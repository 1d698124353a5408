#include "natives.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace lox {
namespace {

using Arguments = ValueStack::Slot*;

constexpr std::size_t kLongest = 500'000'000;  // so that an array is within the heap's 4 GiB

Value count(std::uint64_t number) { return Value::number(static_cast<double>(number)); }

std::size_t whole_below(Value value, std::size_t bound, std::string_view what) {
  const double number = value.as_number();  // a NaN if it is no number
  if (number >= 0 && number < static_cast<double>(bound) && number == std::floor(number)) {
    return static_cast<std::size_t>(number);
  }
  throw Fault{fmt::format("{} must be a whole number, at least 0 and below {}.", what, bound)};
}

Ref<Any> object_in(Value value) {
  if (!value.is_reference()) throw Fault{"Argument must be an object on the heap."};
  return value.reference();
}

Value new_array(Context& vm, Arguments in) {
  const std::size_t length = whole_below(in[0], kLongest, "Length");
  const Root array{vm.m, vm.make_array(vm.types.array, length)};
  vm.m.fill(array, 0, length, nil());
  return array;
}

Value new_buffer(Context& vm, Arguments in) {
  return vm.make_array(vm.types.buffer, whole_below(in[0], kLongest, "Length"));
}

Value length(Context& vm, Arguments in) {
  const Kind kind = vm.types.kind_of(in[0]);
  if (kind == Kind::kArray) return count(as<ValueArray>(in[0])->size());
  if (kind == Kind::kBuffer) return count(as<ByteArray>(in[0])->size());
  if (kind == Kind::kString) return count(view_of(in[0]).size());
  throw Fault{"Only arrays, buffers and strings have a length."};
}

template <class Sequence>
auto& element(Arguments in) {
  const Ref<Sequence> sequence = as<Sequence>(in[0]);
  return sequence[whole_below(in[1], sequence->size(), "Index")];
}

std::byte& buffer_element(Context& vm, Arguments in) {
  if (vm.types.kind_of(in[0]) != Kind::kBuffer) {
    throw Fault{"Only arrays and buffers have elements."};
  }
  return element<ByteArray>(in);
}

Value get(Context& vm, Arguments in) {
  if (vm.types.kind_of(in[0]) == Kind::kArray) return element<ValueArray>(in);
  return count(std::to_integer<unsigned>(buffer_element(vm, in)));
}

Value set(Context& vm, Arguments in) {
  if (vm.types.kind_of(in[0]) == Kind::kArray) return element<ValueArray>(in) = in[2].get();
  std::byte& byte = buffer_element(vm, in);
  byte = static_cast<std::byte>(whole_below(in[2], 256, "A byte"));
  return in[2];
}

Value weak(Context& vm, Arguments in) {
  const Ref<WeakReference> owner = vm.m.make_as(vm.types.weak);
  vm.weaks.add(vm.m, owner, object_in(in[0]));
  return owner;
}

Value deref(Context& vm, Arguments in) {
  if (vm.types.kind_of(in[0]) != Kind::kWeak) throw Fault{"Argument must be a weak reference."};
  const Ref<Any> target = vm.weaks.target_of(vm.m, as<WeakReference>(in[0]));
  return target ? Value{target} : nil();
}

Value collect(Context& vm, Arguments /*in*/) {
  vm.break_soon();
  vm.m.collect();
  return nil();
}

Value where(Context& vm, Arguments in) {
  // Asking is a safepoint, at which the object may move away from the address asked about.
  for (;;) {
    const Location location = vm.m.heap().locate(object_in(in[0]).address());
    if (location.address == object_in(in[0]).address()) return vm.make_string(location.text());
  }
}

Value where_code(Context& vm, Arguments in) {
  const Kind kind = vm.types.kind_of(in[0]);
  if (kind != Kind::kClosure && kind != Kind::kBoundMethod) {
    throw Fault{"Argument must be a function or method written in Lox."};
  }
  const Function& function = function_of(
      kind == Kind::kClosure ? as<ValueArray>(in[0]) : as<BoundMethod>(in[0])->method.get());
  std::string text;
  for (const CodeRange& range : function.ranges) {
    text += vm.m.heap().locate(range.bytes.data()).text() + "\n";
  }
  return vm.make_string(text + vm.m.heap().locate(interpreter_code().data()).text());
}

Value why(Context& vm, Arguments in) {
  const Ref<Any> object = object_in(in[0]);
  vm.break_soon();
  in[0] = nil();  // or the answer would be "because it is the argument"
  return vm.make_string(vm.m.heap().why_alive(object).text());
}

Value round_down(Context& /*vm*/, Arguments in) {
  if (!is_number(in[0])) throw Fault{"Argument must be a number."};
  return Value::number(std::floor(in[0].get().as_number()));
}

// The standard fixes the engine's output but not a distribution's, so the top 53 bits are scaled.
Value fraction(Context& vm, Arguments /*in*/) {
  return Value::number(static_cast<double>(vm.random() >> 11U) * 0x1p-53);
}

Value seconds(Context& vm, Arguments /*in*/) { return Value::number(vm.m.heap().now().count()); }
Value text(Context& vm, Arguments in) { return vm.make_string(vm.types.text_of(in[0])); }
Value size(Context& vm, Arguments in) { return vm.share.size != 0 ? count(vm.share.size) : in[0]; }
Value share(Context& vm, Arguments /*in*/) { return count(vm.share.index); }

constexpr std::array<Native, 17> kNatives{{{"array", 1, new_array},
                                           {"buffer", 1, new_buffer},
                                           {"clock", 0, seconds},
                                           {"deref", 1, deref},
                                           {"floor", 1, round_down},
                                           {"gc", 0, collect},
                                           {"get", 2, get},
                                           {"length", 1, length},
                                           {"random", 0, fraction},
                                           {"set", 3, set},
                                           {"share", 0, share},
                                           {"size", 1, size},
                                           {"str", 1, text},
                                           {"weak", 1, weak},
                                           {"where", 1, where},
                                           {"whereCode", 1, where_code},
                                           {"why", 1, why}}};

}  // namespace

const Native* native_named(std::string_view name) {
  const auto* found = std::ranges::find(kNatives, name, &Native::name);
  return found != kNatives.end() ? found : nullptr;
}

Ref<String> Context::make_string(std::string_view text) {
  const Ref<String> string = make_array(types.string, text.size());
  std::ranges::copy(text, string->data());
  return string;
}

void WeakTable::add(Mutator& m, Ref<WeakReference> owner, Ref<Any> target) {
  if (free_.empty()) {
    // Leaves at least half of the entries free, so that these searches cost O(1) for each add.
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (!entries_[i].owner.get(m)) free_.push_back(i);
    }
    while (2 * free_.size() <= entries_.size()) {
      free_.push_back(entries_.size());
      entries_.emplace_back();
    }
  }
  owner->entry = free_.back();
  free_.pop_back();
  entries_[owner->entry].owner.set(m, owner);
  entries_[owner->entry].target.set(m, target);
}

}  // namespace lox
