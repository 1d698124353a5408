#pragma once

#include "heapling/heapling.h"

using namespace heapling;

struct Node {
  Field<Node> left{}, right{};
  bool is_treasure = false;
  static constexpr auto fields = heapling::fields(&Node::left, &Node::right);
};
