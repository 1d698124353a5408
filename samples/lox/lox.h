// lox.h: Lox programs as mutators of the laboratory. docs/lox.md is the manual.
#pragma once

#include <heapling/lab/main.h>

namespace lox {

heapling::FileKind file_kind();

}  // namespace lox
