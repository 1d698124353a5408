// limits.h: the limits that `ulimit` puts on memory, and what to say when the system refuses.
#pragma once

#include <optional>
#include <string>

#include "heapling/support/units.h"

namespace heapling {

// The lower of `ulimit -v` and `ulimit -d`. Both count what is mapped, even if it is never touched.
std::optional<Bytes> address_limit();

// For a refused mapping or allocation: "raise `ulimit -d`, which is 100000".
std::string advice_on_memory();
// For a thread that did not start. The system gives one error for two causes.
std::string advice_on_threads();

// glibc gives each thread's malloc an arena of 64 MiB of addresses, while there are any. Under a
// limit that would leave none for stacks and tables, so this makes threads share a few.
void limit_malloc_arenas();

// Since 6.17, Linux sizes a process's table of sleeping threads by its processors. With thousands
// of threads, every wake-up then searches hundreds of them. This is for a program that owns its
// process, so the library does not call it.
void expect_threads(unsigned count);

}  // namespace heapling
