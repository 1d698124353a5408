// The heapling program: the laboratory, with the sample mutators and Lox.
#include <heapling/lab/main.h>

#include "lox/lox.h"
#include "mutators/mutators.h"

int main(int argc, char** argv) {
  return heapling::main(argc, argv, {.mutators = samples::all(), .file_kinds = {lox::file_kind()}});
}
