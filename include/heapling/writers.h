// writers.h: the files that an embedder can write for other tools. docs/profiling.md shows each.
#pragma once

// IWYU pragma: begin_exports
#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/jfr_writer.h"
#include "heapling/report/formats/pprof_writer.h"
#include "heapling/report/formats/snapshot_writer.h"
#include "heapling/report/formats/trace_writer.h"
// IWYU pragma: end_exports
