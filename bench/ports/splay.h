// splay.h: a splay tree with a payload on each node.
#pragma once

#include <utility>

#include "common.h"

namespace ports {

struct Splay : Share {
  struct Node {
    Node* left;
    Node* right;
    Pair* payload;
    int key;
  };

  Node header{};
  Node* root = nullptr;

  static Pair* payload(int depth, int key) {
    if (depth > 0) {
      Pair* pair = make<Pair>(nullptr, nullptr);
      pair->left = payload(depth - 1, key);
      pair->right = payload(depth - 1, key);
      return pair;
    }
    Word* leaf = make_zeroed(24);
    *leaf = key;
    return make<Pair>(nullptr, leaf);
  }

  static Word digest(const Pair* pair) {
    if (pair->left == nullptr) return *static_cast<const Word*>(pair->right);
    return digest(pair->left) + digest(pair->right_pair());
  }

  Node* splay(Node* at, int key) {
    Node* less = &header;
    Node* more = &header;
    header.left = header.right = nullptr;
    while (key != at->key) {
      if (key < at->key) {
        if (Node* child = at->left; child != nullptr && key < child->key) {
          at->left = std::exchange(child->right, at);
          at = child;
        }
        if (at->left == nullptr) break;
        more = more->left = at;
        at = at->left;
      } else {
        if (Node* child = at->right; child != nullptr && key > child->key) {
          at->right = std::exchange(child->left, at);
          at = child;
        }
        if (at->right == nullptr) break;
        less = less->right = at;
        at = at->right;
      }
    }
    less->right = at->left;
    more->left = at->right;
    at->left = header.right;
    at->right = header.left;
    return at;
  }

  void insert_random() {
    int key = 0;
    do {
      key = below(1U << 30U);
      if (root != nullptr) root = splay(root, key);
    } while (root != nullptr && root->key == key);
    Node* node = make<Node>(nullptr, nullptr, payload(4, key), key);
    if (root != nullptr && key < root->key) {
      node->left = std::exchange(root->left, nullptr);
      node->right = root;
    } else if (root != nullptr) {
      node->right = std::exchange(root->right, nullptr);
      node->left = root;
    }
    root = node;
  }

  void remove_near(int key) {
    Node* gone = splay(root, key);
    sum += gone->key;
    root = gone->right;
    if (gone->left != nullptr) {
      root = splay(gone->left, gone->key);
      root->right = gone->right;
    }
    release_tree(gone->payload);
    release(gone);
  }

  void set_up(int size) {
    for (int i = 0; i < size; ++i) insert_random();
  }

  void request() {
    for (int i = 0; i < 20; ++i) {
      insert_random();
      remove_near(below(1U << 30U));
    }
  }

  void finish() {
    for (; root != nullptr; root = root->right) {
      root = splay(root, -1);
      sum = (sum * 31) + digest(root->payload);
    }
  }
};

}  // namespace ports
