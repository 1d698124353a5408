// The loop. What it calls in this file is inlined, so that the Cursor stays in machine registers.
#include "interpreter.h"

#include <fmt/format.h>

// The linker marks the two ends of a section whose name is an identifier.
extern "C" const std::byte __start_lox_interpreter[], __stop_lox_interpreter[];

namespace lox {
namespace {

constexpr const char* kNotNumbers = "Operands must be numbers.";

[[noreturn]] void fail_undefined(const std::string& name) {
  throw Fault{fmt::format("Undefined variable '{}'.", name)};
}

}  // namespace

std::span<const std::byte> interpreter_code() {
  return {&__start_lox_interpreter[0], &__stop_lox_interpreter[0]};
}

[[gnu::always_inline]] inline void Interpreter::publish(const Cursor& here) {
  frame_->at = here.next - 1;
  stack_.set_top(here.r + here.next[-1].live);
}

// For each loop and call: a program can run long only by repeating one of the two.
[[gnu::always_inline]] inline void Interpreter::count_down(const Cursor& here) {
  if (--context_.until_break != 0) [[likely]]
    return;
  publish(here);
  take_a_break();
}

[[gnu::always_inline]] inline void Interpreter::fail_at(Cursor here, const char* complaint) {
  publish(here);
  throw Fault{complaint};
}

template <class Operation>
[[gnu::always_inline]] inline auto Interpreter::on_numbers(const Cursor& here, Value left,
                                                           Value right, Operation operation) {
  if (!is_number(left) || !is_number(right)) [[unlikely]]
    fail_at(here, kNotNumbers);
  return operation(left.as_number(), right.as_number());
}

[[gnu::always_inline]] inline Value Interpreter::add(const Cursor& here, const Instruction& in,
                                                     Value right) {
  const Value left = here.r[in.b];
  if (is_number(left) && is_number(right)) [[likely]]
    return Value::number(left.as_number() + right.as_number());
  const Types& types = context_.types;
  if (types.kind_of(left) != Kind::kString || types.kind_of(right) != Kind::kString) {
    fail_at(here, "Operands must be two numbers or two strings.");
  }
  publish(here);
  return concatenate(here.r[in.b], here.r[in.c]);
}

[[gnu::always_inline]] inline Field<Value>& Interpreter::defined_global(const Cursor& here,
                                                                        std::size_t index) {
  Field<Value>& global = globals_[index];
  if (global.get() != absent()) [[likely]]
    return global;
  publish(here);
  fail_undefined(script_.globals[index]);
}

[[gnu::always_inline]] inline Value Interpreter::get(const Cursor& here, const Instruction& in) {
  Site& site = here.function->sites[in.c];
  const Value object = here.r[in.b];
  if (object.reference().type_id() == site.type && site.slot != Site::kNone) [[likely]] {
    const Value field = as<ValueArray>(object)[site.slot];
    if (field != absent()) [[likely]]
      return field;
  }
  publish(here);
  return get_slowly(object, site);
}

[[gnu::always_inline]] inline void Interpreter::set(const Cursor& here, const Instruction& in) {
  Site& site = here.function->sites[in.c];
  const Value object = here.r[in.b];
  if (object.reference().type_id() == site.type && site.slot != Site::kNone) [[likely]] {
    as<ValueArray>(object)[site.slot] = here.r[in.a].get();
  } else {
    publish(here);
    set_slowly(here.r[in.b], site, here.r[in.a]);
  }
}

// A null closure means that the call is already over, with its result in place.
[[gnu::always_inline]] inline void Interpreter::enter(Cursor& here, const Instruction& in,
                                                      Ref<ValueArray> closure) {
  if (!closure) return;
  Function& callee = function_of(closure);
  Slot* window = here.r + in.a;
  if (callee.arity != in.b || stack_.limit() - window < callee.registers ||
      frame_ == &frames_.back()) [[unlikely]] {
    window = make_room(window, callee, in.b);
  }
  window[in.b + 1] = closure;
  (++frame_)->function = &callee;
  here = {&callee, callee.instructions.data(), window};
}

[[gnu::always_inline]] inline void Interpreter::call(Cursor& here, const Instruction& in) {
  publish(here);
  const Value callee = here.r[in.a];
  const bool is_closure = context_.types.kind_of(callee) == Kind::kClosure;
  enter(here, in, is_closure ? as<ValueArray>(callee) : prepare_call(here.r + in.a, in.b));
}

[[gnu::always_inline]] inline void Interpreter::send(Cursor& here, const Instruction& in) {
  publish(here);
  Site& site = here.function->sites[in.c];
  const Value receiver = here.r[in.a];
  // A field would hide the method.
  const bool has_no_such_field = receiver.reference().type_id() == site.type &&
                                 site.slot == Site::kNone &&
                                 !as<ValueArray>(receiver)[instance::kExtras].get().is_reference();
  enter(here, in,
        has_no_such_field ? find_method(class_of(as<ValueArray>(receiver)), site.name)
                          : prepare_send(here.r + in.a, in.b, site));
}

[[gnu::always_inline]] inline void Interpreter::leave(Cursor& here, Value result) {
  here.r[0] = result;
  const Frame& caller = *--frame_;
  here = {caller.function, caller.at + 1, here.r - caller.at->a};
}

// It jumps by the addresses of labels, an extension of GCC and Clang. That takes a tenth to a
// quarter less time than a switch.
#pragma GCC diagnostic ignored "-Wpedantic"

// In a section of its own, so that the locator can be told where it is.
[[gnu::section("lox_interpreter"), gnu::noinline]] void Interpreter::execute() {
  Cursor here{frame_->function, frame_->at, stack_.begin()};
  const auto jump_if = [&here](const Instruction& in, bool outcome) {
    if (outcome == in.flag) here.next += in.c;
  };
  // In the order of Op.
  static const void* const kCode[] = {
      &&on_move,          &&on_immediate,  &&on_string,        &&on_global,
      &&on_define_global, &&on_set_global, &&on_captured,      &&on_new_cell,
      &&on_read_cell,     &&on_write_cell, &&on_add,           &&on_subtract,
      &&on_multiply,      &&on_divide,     &&on_add_immediate, &&on_subtract_immediate,
      &&on_negate,        &&on_jump,       &&on_loop,          &&on_jump_truthy,
      &&on_jump_equal,    &&on_jump_less,  &&on_jump_at_most,  &&on_get,
      &&on_set,           &&on_super,      &&on_call,          &&on_send,
      &&on_send_super,    &&on_return,     &&on_closure,       &&on_class,
      &&on_print,         &&on_end};
  static_assert(std::size(kCode) == static_cast<std::size_t>(Op::kEnd) + 1);
  for (;;) {
    const Instruction& in = *here.next++;
    Slot* const r = here.r;
    goto* kCode[static_cast<std::size_t>(in.op)];
  on_move:
    r[in.a] = r[in.b];
    continue;
  on_immediate:
    r[in.a] = here.function->immediates[in.c];
    continue;
  on_string:
    r[in.a] = here.function->references[in.c].get(m_);
    continue;
  on_global:
    r[in.a] = defined_global(here, in.c).get();
    continue;
  on_define_global:
    globals_[in.c] = r[in.a].get();
    continue;
  on_set_global:
    defined_global(here, in.c) = r[in.a].get();
    continue;
  on_captured:
    r[in.a] = as<ValueArray>(r[in.b])[closure::kFirstCapture + in.c].get();
    continue;
  on_new_cell:
    publish(here);
    r[in.a] = m_.make_as(context_.types.cell, r[in.a].get());
    continue;
  on_read_cell:
    r[in.a] = as<Cell>(r[in.b])->value.get();
    continue;
  on_write_cell:
    as<Cell>(r[in.b])->value = r[in.a].get();
    continue;
  on_add:
    r[in.a] = add(here, in, r[in.c]);
    continue;
  on_subtract:
    r[in.a] = Value::number(on_numbers(here, r[in.b], r[in.c], std::minus{}));
    continue;
  on_multiply:
    r[in.a] = Value::number(on_numbers(here, r[in.b], r[in.c], std::multiplies{}));
    continue;
  on_divide:
    r[in.a] = Value::number(on_numbers(here, r[in.b], r[in.c], std::divides{}));
    continue;
  on_add_immediate:
    r[in.a] = add(here, in, here.function->immediates[in.c]);
    continue;
  on_subtract_immediate:
    r[in.a] =
        Value::number(on_numbers(here, r[in.b], here.function->immediates[in.c], std::minus{}));
    continue;
  on_negate:
    if (!is_number(r[in.b])) fail_at(here, "Operand must be a number.");
    r[in.a] = Value::number(-r[in.b].get().as_number());
    continue;
  on_loop:
    count_down(here);
    here.next += in.c;
    continue;
  on_jump:
    here.next += in.c;
    continue;
  on_jump_truthy:
    jump_if(in, is_truthy(r[in.a]));
    continue;
  on_jump_equal:
    jump_if(in, context_.types.equal(r[in.a], r[in.b]));
    continue;
  on_jump_less:
    jump_if(in, on_numbers(here, r[in.a], r[in.b], std::less{}));
    continue;
  on_jump_at_most:
    jump_if(in, on_numbers(here, r[in.a], r[in.b], std::less_equal{}));
    continue;
  on_get:
    r[in.a] = get(here, in);
    continue;
  on_set:
    set(here, in);
    continue;
  on_super:
    publish(here);
    r[in.a] = bind(r[in.b], as<Class>(r[in.b + 1]), here.function->sites[in.c].name);
    continue;
  on_call:
    count_down(here);
    call(here, in);
    continue;
  on_send:
    count_down(here);
    send(here, in);
    continue;
  on_send_super:
    count_down(here);
    publish(here);
    enter(here, in, find_method(as<Class>(r[in.live - 1]), here.function->sites[in.c].name));
    continue;
  on_return:
    leave(here, r[in.a]);
    continue;
  on_closure:
    publish(here);
    r[in.a] = make_closure(functions_[in.c], r + in.b);
    continue;
  on_class:
    publish(here);
    r[in.a] = make_class(in, r);
    continue;
  on_print:
    publish(here);
    print_line(r[in.a]);
    continue;
  on_end:
    return;
  }
}

}  // namespace lox
