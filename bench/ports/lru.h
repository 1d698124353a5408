// lru.h: pages in a doubly linked ring by last use.
#pragma once

#include <span>

#include "common.h"

namespace ports {

struct Lru : Share {
  struct Page {
    Page* newer;
    Page* older;
    Word* text;
    int key;
  };

  Page* ends = nullptr;
  std::span<Page*> index{};

  Page* load(int key) {
    Word* text = make_zeroed(600 + below(800));
    *text = state;
    return index[key] = make<Page>(nullptr, nullptr, text, key);
  }

  static void unlink(const Page* page) {
    page->newer->older = page->older;
    page->older->newer = page->newer;
  }

  void link(Page* page) const {
    page->older = ends->older;
    page->newer = ends;
    ends->older->newer = page;
    ends->older = page;
  }

  void evict_oldest() {
    Page* oldest = ends->newer;
    unlink(oldest);
    index[oldest->key] = nullptr;
    release(oldest->text);
    release(oldest);
  }

  void set_up(int size) {
    ends = make<Page>();
    ends->newer = ends->older = ends;
    index = make_table<Page>(std::size_t{2} * size);
    for (int key = 0; key < size; ++key) link(load(key));
  }

  void request() {
    for (int i = 0; i < 50; ++i) {
      const int key = below(index.size());
      Page* page = index[key];
      if (page != nullptr) {
        unlink(page);
      } else {
        evict_oldest();
        page = load(key);
      }
      link(page);
      sum += *page->text;
    }
  }

  void finish() {
    for (const Page* page = ends->older; page != ends; page = page->older) {
      sum = (sum * 31) + *page->text + page->key;
    }
  }
};

}  // namespace ports
