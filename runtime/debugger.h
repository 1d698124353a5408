// debugger.h: the locator and why_alive as functions to call from gdb.
//
// They ask for no pause, which the threads that a debugger holds could never reach. They only read,
// and print to standard error.
#pragma once

extern "C" void heapling_locate(const void* address);
// The address may be anywhere inside the object.
extern "C" void heapling_why_alive(const void* address);

namespace heapling::core {

struct HeapParts;

// Which heaps they look in.
void set_debuggable(HeapParts& heap, bool debuggable);

}  // namespace heapling::core
