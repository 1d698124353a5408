// interpreter.h: runs a compiled script on one thread or fiber of a heap.
//
// Invariant "published before a safepoint": the loop keeps its place in machine registers. Before
// anything that may collect, sample or throw, publish() writes down the instruction and the top of
// the stack. After a safepoint every reference is read again from the stack, where the collector
// has updated it.
//
// Lox calls do not nest on the C++ stack, so a program can overflow only the one that is checked.
#pragma once

#include <heapling/lab/workload.h>

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "natives.h"

namespace lox {

class Interpreter {
 public:
  using Print = std::function<void(std::string_view)>;

  // The script must outlive it. `print` gets whole lines, and may block.
  Interpreter(Mutator& m, const Script& script, const Share& share, Print print);

  // Runs the script from its start, with fresh globals. Throws Fault, OutOfMemory, or CutShort if
  // the share is over first. Each has the Lox calls under way in its message, and leaves their
  // registers rooted for a heap snapshot.
  void run();

 private:
  using Slot = ValueStack::Slot;

  // A call under way.
  struct Frame {
    Function* function;
    const Instruction* at;  // as last published
  };
  // The innermost call. Only ever a local variable of the loop.
  struct Cursor {
    Function* function;
    const Instruction* next;
    Slot* r;  // its registers
  };

  // interpreter.cpp: the loop, and the common case of each instruction.
  void execute();
  void publish(const Cursor& here);
  void count_down(const Cursor& here);
  [[noreturn]] void fail_at(Cursor here, const char* complaint);
  template <class Operation>
  auto on_numbers(const Cursor& here, Value left, Value right, Operation operation);
  Value add(const Cursor& here, const Instruction& in, Value right);
  Field<Value>& defined_global(const Cursor& here, std::size_t index);
  Value get(const Cursor& here, const Instruction& in);
  void set(const Cursor& here, const Instruction& in);
  void call(Cursor& here, const Instruction& in);
  void send(Cursor& here, const Instruction& in);
  void enter(Cursor& here, const Instruction& in, Ref<ValueArray> closure);
  void leave(Cursor& here, Value result);

  // operations.cpp: what allocates, searches or fails. Each is called after publish().
  Value concatenate(const Slot& left, const Slot& right);
  Value make_closure(Function& function, const Slot* captures);
  Value make_class(const Instruction& in, const Slot* r);
  Value make_instance(const Slot& of_class);
  Value bind(Value receiver, Ref<Class> owner, Symbol name);
  Ref<ValueArray> find_method(Ref<Class> owner, Symbol name) const;
  Field<Value>* find_field(Value object, Site& site, const char* if_no_instance) const;
  Value get_slowly(Value object, Site& site);
  void set_slowly(const Slot& object, Site& site, const Slot& value);
  Ref<ValueArray> prepare_call(Slot* window, int count);
  Ref<ValueArray> prepare_send(Slot* window, int count, Site& site);
  Slot* make_room(Slot* window, const Function& callee, int count);
  void print_line(Value value);

  // lifecycle.cpp: starting, pausing and reporting.
  void load(Function& function);
  void define_globals();
  void take_a_break();
  std::vector<StackFrame> innermost_frames(std::size_t depth) const;
  std::string backtrace() const;

  Mutator& m_;
  const Script& script_;
  const Print print_;
  Context context_;
  std::deque<Function> functions_;
  std::vector<Layout> layouts_;
  ValueStack stack_;
  Root<ValueArray> globals_;
  std::vector<Frame> frames_;
  Frame* frame_;  // the innermost
  unsigned breaks_ = 0;
  StackSource stack_source_;
};

}  // namespace lox
