// lru: pages in a doubly linked list by last use. Each hit rewires old objects, and what is evicted
// is always old.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

struct Page {
  Field<Page> newer, older;
  Field<ByteArray> text;
  std::uint32_t key = 0;
  static constexpr auto fields = heapling::fields(&Page::newer, &Page::older, &Page::text);
};

class Lru final : public Workload {
 public:
  Lru(Mutator& m, const Share& share)
      : m_(m),
        index_(m, m.make_array<Field<Page>>(2 * share.size)),
        ends_(m, m.make<Page>()),
        size_(static_cast<std::uint32_t>(share.size)),
        random_(share.seed) {
    ends_->newer = ends_->older = ends_;
    for (std::uint32_t key = 0; key < size_; ++key) link(load(key));
  }

  void request() override {
    for (int i = 0; i < 50; ++i) {
      const std::uint32_t key = random_.below(2ULL * size_);
      Ref page = index_[key];
      if (page) {
        unlink(page);
      } else {
        const Ref oldest = ends_->newer;
        unlink(oldest);
        index_[oldest->key] = nullptr;
        page = load(key);
      }
      link(page);
      sum_ += first_word(page->text);
    }
  }

  std::uint64_t finish() override {
    for (Root<Page> page{m_, ends_->older}; page != ends_; page = page->older) {
      m_.poll();
      sum_ = (sum_ * 31) + first_word(page->text) + page->key;
    }
    return sum_;
  }

 private:
  Ref<Page> load(std::uint32_t key) {
    const Ref text = m_.make_array<std::byte>(600 + random_.below(800));
    set_first_word(text, random_.state());
    return index_[key] = m_.make<Page>(nullptr, nullptr, text, key);
  }

  static void unlink(Ref<Page> page) {
    page->newer->older = page->older;
    page->older->newer = page->newer;
  }

  void link(Ref<Page> page) {
    page->older = ends_->older;
    page->newer = ends_;
    ends_->older->newer = page;
    ends_->older = page;
  }

  Mutator& m_;
  Root<RefArray<Page>> index_;
  Root<Page> ends_;  // closes the ring: its `older` is the newest page
  std::uint32_t size_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program lru() {
  return program<Lru>({.name = "lru",
                       .summary = "pages in a doubly linked list, evicted by last use",
                       .size_means = "pages kept",
                       .size = 80'000,
                       .requests = 30'000});
}

}  // namespace samples
