// objects.h: all that a Lox program keeps on the heap, and the native records that describe it.
//
// Invariant "the header is the shape": an object's heap type says what kind of Lox object it is
// and, for an instance, which field is in which slot. So profiles and snapshots speak of Lox's own
// classes and fields, and an inline cache compares one number that the object has anyway.
//
// The native records belong to declarations in the source, so running a program adds no more.
#pragma once

#include <bit>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "bytecode.h"

namespace lox {

using String = Array<char>;

// One interpreter's copy of a routine, whose sites it may therefore write.
struct Function : Routine {
  explicit Function(const Routine& routine) : Routine(routine) {}

  std::vector<Global<String>> references;  // to the heap's copies of `strings`
  std::deque<CodeRange> ranges;            // so that the locator knows its parts
  std::optional<Type<ValueArray>> closure_type;
};

// A closure is a ValueArray: the address of its Function as an immediate, then what it captured.
namespace closure {
constexpr std::size_t kFunction = 0;
constexpr std::size_t kFirstCapture = 1;
}  // namespace closure

inline Function& function_of(Ref<ValueArray> of) {
  return *std::bit_cast<Function*>(of[closure::kFunction].get().bits());
}

// So is an instance: its class, the fields that have no slot, then those that have.
namespace instance {
constexpr std::size_t kClass = 0;
constexpr std::size_t kExtras = 1;
constexpr std::size_t kFirstField = 2;
}  // namespace instance

// So is a field that has no slot. They form a tree, in which the bits of a name are the way to it.
namespace extra {
constexpr std::size_t kName = 0;
constexpr std::size_t kFirstBranch = 1;
constexpr std::size_t kValue = 3;
constexpr std::size_t kLength = 4;
}  // namespace extra

// What refers to the instance's extra field of that name, or would if it had one.
Field<Value>& link_to_extra(Ref<ValueArray> of, Symbol name);

// The fields that new instances of a class get slots for. It learns of more as the program runs.
struct Layout {
  static constexpr std::size_t kMostFields = 32;

  void learn(Symbol field);

  std::string class_name{};
  std::vector<Symbol> fields{};
  std::optional<Type<ValueArray>> type{};  // empty until an instance needs these very fields
};

// A hash table of closures by name. Its size is a power of two, and it is at most half full.
using Methods = RefArray<ValueArray>;

// Holds the method of that name, or null.
inline Field<ValueArray>& place_of_method(Ref<Methods> methods, Symbol name) {
  constexpr std::size_t kScatter = 0x9E37'79B1;  // names are numbered in a row
  for (std::size_t i = name * kScatter;; ++i) {
    Field<ValueArray>& place = methods[i & (methods->size() - 1)];
    const Ref<ValueArray> method = place;
    if (!method || function_of(method).symbol == name) return place;
  }
}

struct Class {
  Field<Methods> methods;  // inherited ones too
  Field<ValueArray> initializer;
  Layout* layout;
  static constexpr auto fields = heapling::fields(&Class::methods, &Class::initializer);
};

struct BoundMethod {
  Field<ValueArray> receiver;
  Field<ValueArray> method;
  static constexpr auto fields = heapling::fields(&BoundMethod::receiver, &BoundMethod::method);
};

// Holds a variable that closures share.
struct Cell {
  Field<Value> value;
  static constexpr auto fields = heapling::fields(&Cell::value);
};

struct Native;
struct NativeFunction {
  const Native* native;
};

// A Weak cannot live on the heap, so the program holds its number.
struct WeakReference {
  std::size_t entry;
};

enum class Kind : std::uint8_t {
  kImmediate,
  kString,
  kClosure,
  kInstance,
  kClass,
  kBoundMethod,
  kNative,
  kArray,
  kBuffer,
  kWeak,
};

// What each heap type means to one interpreter.
class Types {
 public:
  template <class T, class... ElementNames>
  Type<T> add(Kind kind, const std::string& name, const ElementNames&... element_names) {
    const Type<T> type{name, element_names...};
    if (type.id() >= kinds_.size()) kinds_.resize(type.id() + 1);
    kinds_[type.id()] = kind;
    return type;
  }
  Type<ValueArray> add_closure(const Routine& routine);
  Type<ValueArray> add_instance(const Layout& layout, const Script& script);
  Type<ValueArray> of_extra(Symbol field, const Script& script);

  Kind kind_of(Value value) const { return kinds_[value.reference().type_id()]; }
  // Site::kNone if that type of instance has no slot for the field.
  std::uint32_t slot_of(std::uint32_t type, Symbol field) const;

  bool equal(Value left, Value right) const {
    if (is_number(left) && is_number(right)) return left.as_number() == right.as_number();
    return left == right || (left.is_reference() && right.is_reference() && same_text(left, right));
  }
  // As `print` shows it.
  std::string text_of(Value value) const;

 private:
  bool same_text(Value left, Value right) const;

  // First, since the members below fill them.
  std::vector<Kind> kinds_{Kind::kImmediate};
  std::vector<std::vector<Symbol>> fields_;
  std::unordered_map<Symbol, Type<ValueArray>> extras_;

 public:
  const Type<String> string = add<String>(Kind::kString, "(string)");
  const Type<Class> class_object = add<Class>(Kind::kClass, "(class)");
  const Type<BoundMethod> bound_method = add<BoundMethod>(Kind::kBoundMethod, "(bound method)");
  const Type<NativeFunction> native = add<NativeFunction>(Kind::kNative, "(native)");
  const Type<ValueArray> array = add<ValueArray>(Kind::kArray, "(array)");
  const Type<ByteArray> buffer = add<ByteArray>(Kind::kBuffer, "(buffer)");
  const Type<WeakReference> weak = add<WeakReference>(Kind::kWeak, "(weak)");
  // No program sees these two as values.
  const Type<Cell> cell{"(cell)"};
  const Type<Methods> methods{"(methods)"};
};

template <class T>
Ref<T> as(Value value) {
  return value.reference().as<T>();
}

// Like any pointer into the heap, it dies at the next safepoint.
inline std::string_view view_of(Value string) {
  const Ref<String> characters = as<String>(string);
  return {characters->data(), characters->size()};
}

inline Ref<Class> class_of(Ref<ValueArray> of) { return as<Class>(of[instance::kClass]); }

}  // namespace lox
