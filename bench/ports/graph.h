// graph.h: random walks on a graph whose edges keep changing.
#pragma once

#include <span>
#include <utility>

#include "common.h"

namespace ports {

struct Graph : Share {
  struct Vertex {
    Vertex** edges;
    int degree;
    int id;
  };

  std::span<Vertex*> vertices{};

  void rewire(int id) {
    const int degree = 1 + below(48);
    auto** edges = static_cast<Vertex**>(allocate_object(degree * sizeof(Vertex*)));
    for (int i = 0; i < degree; ++i) edges[i] = vertices[below(vertices.size())];
    vertices[id]->degree = degree;
    release(std::exchange(vertices[id]->edges, edges));
  }

  void set_up(int size) {
    vertices = make_table<Vertex>(size);
    for (int id = 0; id < size; ++id) vertices[id] = make<Vertex>(nullptr, 0, id);
    for (int id = 0; id < size; ++id) rewire(id);
  }

  void request() {
    for (int i = 0; i < 50; ++i) {
      const Vertex* vertex = vertices[below(vertices.size())];
      vertex = vertex->edges[below(vertex->degree)];
      sum += vertex->id;
      rewire(vertex->id);
    }
  }

  void finish() {
    for (const Vertex* vertex : vertices) sum = (sum * 31) + vertex->edges[0]->id;
  }
};

}  // namespace ports
