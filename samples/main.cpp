// The heapling program: the laboratory, with the sample mutators.
#include <heapling/lab/main.h>

#include "mutators/mutators.h"

int main(int argc, char** argv) { return heapling::main(argc, argv, {.mutators = samples::all()}); }
