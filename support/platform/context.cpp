#include "heapling/support/platform/context.h"

#include <cxxabi.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>

#include "heapling/support/platform/sanitizers.h"

namespace heapling::core {
namespace {

// The bare switch, because boost::context::fiber also visits a stack when it is made and when
// it ends, at moments that could not be announced to the sanitizers.
namespace fcontext = boost::context::detail;

[[gnu::tls_model("initial-exec")]] thread_local void* local = nullptr;
thread_local std::span<const std::byte> own_stack;  // empty until a thread's is asked for

// A count only, so relaxed. Process-wide, like the limit that it is held against.
std::atomic<std::size_t> guarded_stacks{0};

std::size_t kernel_mapping_limit() {
  static const std::size_t kLimit = [] {
    std::size_t limit = 65530;  // the kernel's default
    std::ifstream{"/proc/sys/vm/max_map_count"} >> limit;
    return limit;
  }();
  return kLimit;
}

[[noreturn]] void throw_at_limit(std::size_t limit) {
  throw std::system_error(ENOMEM, std::generic_category(),
                          "no room for another guarded stack: each takes 2 of the " +
                              std::to_string(limit) +
                              " mappings that vm.max_map_count allows. Use fewer fibers, or "
                              "raise it with sysctl");
}

}  // namespace

void* context_local() noexcept { return local; }
void set_context_local(void* value) noexcept { local = value; }

std::span<const std::byte> running_stack() noexcept {
  pthread_attr_t attributes;
  if (own_stack.empty() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    own_stack = {static_cast<const std::byte*>(lowest), size};
  }
  return own_stack;
}

GuardedStack::Quota::Quota(std::size_t mapping_limit) {
  const std::size_t limit = mapping_limit != 0 ? mapping_limit : kernel_mapping_limit();
  const std::size_t for_stacks = limit - (limit / 16);
  if (2 * guarded_stacks.fetch_add(1, std::memory_order_relaxed) < for_stacks) return;
  guarded_stacks.fetch_sub(1, std::memory_order_relaxed);
  throw_at_limit(limit);
}

GuardedStack::Quota::~Quota() { guarded_stacks.fetch_sub(1, std::memory_order_relaxed); }

GuardedStack::GuardedStack(std::size_t size, std::size_t mapping_limit)
    : quota_(mapping_limit), mapping_(kGuard + size) {
  if (mprotect(mapping_.bytes().data(), kGuard, PROT_NONE) != 0) {
    throw_at_limit(kernel_mapping_limit());
  }
  avoid_huge_pages(bytes());  // or an idle fiber could cost 2 MiB
}

// What the two sides of a switch know of each other.
struct Context::Switch {
  Context* from;
  Context* to;

  // The first thing done on the stack switched to.
  static Context& arrive(fcontext::transfer_t transfer) {
    const auto [from, to] = *static_cast<Switch*>(transfer.data);
    from->registers_ = transfer.fctx;
    if constexpr (kAsan) {
      __sanitizer_finish_switch_fiber(to->fake_stack_, &from->stack_bottom_, &from->stack_size_);
    }
    return *to;
  }
};

Context::Context(std::span<std::byte> stack, std::function<void()> body)
    : body_(std::move(body)),
      local_(local),
      stack_(stack),
      stack_bottom_(stack.data()),
      stack_size_(stack.size()) {
  registers_ = fcontext::make_fcontext(
      stack.data() + stack.size(), stack.size(),
      [](fcontext::transfer_t transfer) { Switch::arrive(transfer).body_(); });
  if constexpr (kTsan) tsan_fiber_ = own_tsan_fiber_ = __tsan_create_fiber(0);
}

Context::~Context() {
  if (!body_) return;
  // Its last frames never returned, so ASan still holds their red zones.
  set_addressable(stack_bottom_, stack_size_, true);
  if constexpr (kTsan) __tsan_destroy_fiber(own_tsan_fiber_);
}

void Context::transfer(Context& next, void** fake_stack) {
  auto* exceptions = reinterpret_cast<Exceptions*>(abi::__cxa_get_globals());
  exceptions_ = std::exchange(*exceptions, next.exceptions_);
  local_ = std::exchange(local, next.local_);
  stack_ = std::exchange(own_stack, next.stack_);
  // Not on the stack: ASan frees the frames of a context that exits before it has switched.
  static thread_local Switch sides;
  sides = {.from = this, .to = &next};
  void* const registers = next.registers_;
  if constexpr (kAsan) {
    __sanitizer_start_switch_fiber(fake_stack, next.stack_bottom_, next.stack_size_);
  }
  if constexpr (kTsan) {
    tsan_fiber_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(next.tsan_fiber_, 0);
  }
  Switch::arrive(fcontext::jump_fcontext(registers, &sides));
}

}  // namespace heapling::core
