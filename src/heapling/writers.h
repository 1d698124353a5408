// writers.h: the files that an embedder can write for other tools. docs/profiling.md shows each.
#pragma once

// IWYU pragma: begin_exports
#include "heapling/report/jfr_writer.h"
#include "heapling/report/output_file.h"
#include "heapling/report/pprof_writer.h"
#include "heapling/report/snapshot_writer.h"
#include "heapling/report/trace_writer.h"
// IWYU pragma: end_exports
