// graph: random walks on a graph whose edges keep changing. No reference leads to a neighbour in
// memory, and most of the heap is references.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

struct Vertex {
  Field<RefArray<Vertex>> edges;
  std::uint32_t id;
  static constexpr auto fields = heapling::fields(&Vertex::edges);
};

class Graph final : public Workload {
 public:
  Graph(Mutator& m, const Share& share)
      : m_(m),
        vertices_(m, m.make_array<Field<Vertex>>(share.size)),
        size_(static_cast<std::uint32_t>(share.size)),
        random_(share.seed) {
    for (std::uint32_t id = 0; id < size_; ++id) vertices_[id] = m.make<Vertex>(nullptr, id);
    for (std::uint32_t id = 0; id < size_; ++id) rewire(id);
  }

  void request() override {
    for (int i = 0; i < 50; ++i) {
      Ref vertex = vertices_[random_.below(size_)];
      vertex = vertex->edges[random_.below(vertex->edges->size())];
      sum_ += vertex->id;
      rewire(vertex->id);
    }
  }

  std::uint64_t finish() override {
    for (std::uint32_t id = 0; id < size_; ++id, m_.poll()) {
      sum_ = (sum_ * 31) + vertices_[id]->edges[0]->id;
    }
    return sum_;
  }

 private:
  void rewire(std::uint32_t id) {
    const Ref edges = m_.make_array<Field<Vertex>>(1 + random_.below(48));
    for (Field<Vertex>& edge : *edges) edge = vertices_[random_.below(size_)];
    vertices_[id]->edges = edges;
  }

  Mutator& m_;
  Root<RefArray<Vertex>> vertices_;
  std::uint32_t size_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program graph() {
  return program<Graph>({.name = "graph",
                         .summary = "random walks on a graph whose edges keep changing",
                         .size_means = "vertices",
                         .size = 500'000,
                         .requests = 30'000});
}

}  // namespace samples
