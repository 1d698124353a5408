// mutators.h: the sample programs. Each is one file in this folder, on the public API alone.
#pragma once

#include <heapling/lab/workload.h>

#include <vector>

namespace samples {

heapling::Program tenure();
heapling::Program churn();
heapling::Program trees();
heapling::Program cache();
heapling::Program splay();
heapling::Program trie();
heapling::Program queue();
heapling::Program shuffle();
heapling::Program spike();

inline std::vector<heapling::Program> all() {
  return {tenure(), churn(), trees(), cache(), splay(), trie(), queue(), shuffle(), spike()};
}

}  // namespace samples
