#pragma once

#include "given.h"

// An object made during marking is black from birth: it counts as live, and is never scanned. The
// roots are not looked at again either, so `root = treasure` would do as well as the new node.
inline void hide(Mutator& m, Root<Node>& root) {
  root->right = m.make<Node>(root->left);
  root->left = nullptr;
}
