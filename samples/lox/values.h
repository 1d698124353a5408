// values.h: Lox's immediates, as the heap's tagged Values.
//
// Invariant "numbers first": as unsigned integers, all the doubles that arithmetic produces lie
// below the heap's references, and the other immediates above. One comparison tells a number.
#pragma once

#include <heapling/heapling.h>

#include <cstdint>

namespace lox {

using namespace heapling;  // NOLINT(google-build-using-namespace)

constexpr std::uint64_t kEndOfNumbers = 0xFFFC'0000'0000'0000;

enum class Special : std::uint64_t {
  kAbsent = 0xFFFF'FFFF'FFFF'FFFC,  // in a field or global that was never set; no program sees it
  kTrue,
  kFalse,
  kNil,
};

inline Value special(Special which) { return Value::immediate(static_cast<std::uint64_t>(which)); }
inline Value absent() { return special(Special::kAbsent); }
inline Value nil() { return special(Special::kNil); }
inline Value boolean(bool truth) { return special(truth ? Special::kTrue : Special::kFalse); }

inline bool is_number(Value value) { return value.bits() < kEndOfNumbers; }
inline bool is_truthy(Value value) { return value.bits() < boolean(false).bits(); }

}  // namespace lox
