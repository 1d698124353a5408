// mutators.h: the sample programs. Each is one file in this folder, on the public API alone.
#pragma once

#include <heapling/lab/workload.h>

namespace samples {

heapling::Program tenure();
heapling::Program churn();
heapling::Program trees();
heapling::Program cache();
heapling::Program splay();

}  // namespace samples
