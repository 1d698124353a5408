// context.h: a stack that can be left and resumed, on Boost.Context.
//
// Whatever the C++ runtime, the sanitizers or the heap keep per thread is kept per context.
// Otherwise a context that switches inside a catch block hands its exception to the next one, and a
// barrier logs into another mutator's buffer.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "heapling/support/platform/mapping.h"

namespace heapling::core {

// The heap's one thread-local pointer: the mutator that the running code belongs to.
void* context_local() noexcept;
void set_context_local(void* value) noexcept;

// The stack that the caller runs on: its context's, or else its thread's.
std::span<const std::byte> running_stack() noexcept;

// A stack with an inaccessible guard below it, so that an overflow faults.
class GuardedStack {
 public:
  // Each stack takes two of the process's mappings. Throws std::system_error naming the limit
  // while enough remain for the rest of the program. A `mapping_limit` of 0 asks the kernel.
  explicit GuardedStack(std::size_t size, std::size_t mapping_limit = 0);

  std::span<std::byte> bytes() const { return mapping_.bytes().subspan(kGuard); }

 private:
  static constexpr std::size_t kGuard = std::size_t{64} << 10U;

  struct Quota {
    explicit Quota(std::size_t mapping_limit);
    Quota(const Quota&) = delete;
    Quota& operator=(const Quota&) = delete;
    ~Quota();
  };

  Quota quota_;
  Mapping mapping_;
};

class Context {
 public:
  // Whatever is running now, to be saved here by its first switch.
  Context() = default;
  // Runs `body` on `stack` when first switched to. It must end with exit_to().
  Context(std::span<std::byte> stack, std::function<void()> body);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Saves the running code in this context, and returns when something switches back to it.
  void switch_to(Context& next) { transfer(next, &fake_stack_); }
  void exit_to(Context& next) { transfer(next, nullptr); }

 private:
  // The layout that the Itanium C++ ABI gives a thread's exception state.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };
  struct Switch;

  void transfer(Context& next, void** fake_stack);

  std::function<void()> body_;
  void* registers_ = nullptr;
  void* local_ = nullptr;
  std::span<const std::byte> stack_;
  Exceptions exceptions_;
  const void* stack_bottom_ = nullptr;  // these three are for ASan
  std::size_t stack_size_ = 0;
  void* fake_stack_ = nullptr;
  void* tsan_fiber_ = nullptr;
  void* own_tsan_fiber_ = nullptr;
};

}  // namespace heapling::core
