// heapling.h: all that an embedder needs. docs/embedding.md is its manual.
#pragma once

// IWYU pragma: begin_exports
#include "heapling/runtime/array.h"
#include "heapling/runtime/fiber.h"
#include "heapling/runtime/field.h"
#include "heapling/runtime/handles.h"
#include "heapling/runtime/heap.h"
#include "heapling/runtime/mutator.h"
#include "heapling/runtime/recording.h"
#include "heapling/runtime/ref.h"
#include "heapling/runtime/root.h"
#include "heapling/runtime/stepper.h"
#include "heapling/runtime/value_stack.h"
#include "heapling/support/errors.h"
// IWYU pragma: end_exports
