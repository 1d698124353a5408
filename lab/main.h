// main.h: the whole command line, for any mutators and policies.
//
//   int main(int argc, char** argv) {
//     return heapling::main(argc, argv, {.mutators = {lists()}});
//   }
#pragma once

#include "heapling/lab/catalog.h"  // IWYU pragma: export

namespace heapling {

// Returns the exit status.
int main(int argc, const char* const* argv, const Catalog& catalog);

}  // namespace heapling
