// parser.h: from tokens to a tree, by recursive descent and precedence climbing.
#pragma once

#include <string_view>

#include "syntax.h"

namespace lox {

// Throws heapling::CompileError, with one line for each mistake.
Tree parse(std::string_view source);

}  // namespace lox
