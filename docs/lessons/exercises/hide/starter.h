// Hide the treasure from a marker that has no store barrier, but keep it reachable from `root`.
#pragma once

#include "given.h"

// This runs just after Init Mark: the marker has noted where `root` points, and scanned nothing.
// The treasure is root->left.
inline void hide([[maybe_unused]] Mutator& m, Root<Node>& root) {
  root->right = root->left;
  root->left = nullptr;
}
