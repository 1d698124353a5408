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
heapling::Program lru();
heapling::Program graph();
heapling::Program shuffle();
heapling::Program spike();
// Those of samples/specs, by the names of their files.
std::vector<heapling::Program> specs();

inline std::vector<heapling::Program> all() {
  std::vector<heapling::Program> programs{tenure(), churn(), trees(), cache(),   splay(), trie(),
                                          queue(),  lru(),   graph(), shuffle(), spike()};
  for (heapling::Program& spec : specs()) programs.push_back(std::move(spec));
  return programs;
}

}  // namespace samples
