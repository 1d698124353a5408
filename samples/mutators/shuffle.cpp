// shuffle: threads race on one object graph in every way that the API allows, and check it against
// a model outside the heap. It exists to lose objects, if the collector can be made to.
#include <atomic>
#include <vector>

#include "mutators.h"
#include "shuffle_graph.h"

namespace samples::shuffling {
namespace {

// What one of a share's own recent nodes should hold.
struct NodeModel {
  Id id = 0;
  std::array<Id, 2> links{};
  Id tag = 0;  // its target, or the immediate itself
  std::uint32_t touches = 0;
  Weak<Node> node{};
};

class Shuffle final : public Workload {
 public:
  Shuffle(Mutator& m, const Share& share, Graph& graph)
      : m_(m),
        graph_(graph),
        share_(share),
        choices_(share.seed),
        random_(~share.seed),
        slots_(share.size),
        nodes_(2 * share.size),
        values_(m, m.make_array<Field<Value>>(kValues)) {}

  void request() override {
    for (int i = 0; i < 100; ++i) {
      act(choices_.below(1000));
      if (choices_.below(4) == 0) m_.yield();
    }
    if (choices_.below(2) == 0) send_visitor();
  }

  std::uint64_t finish() override {
    visitor_.join();
    audit();
    return made_;
  }

 private:
  static constexpr std::size_t kValues = 16;

  void act(std::uint32_t choice) {
    if (choice < 250) return put_anywhere(make(graph_.find(m_, random_)));
    if (choice < 350) return hide();
    if (choice < 600) return change(own_node());
    if (choice < 650) return put_anywhere(graph_.find(m_, random_));
    if (choice < 680) return put_anywhere(nullptr);
    if (choice < 850) return graph_.race(m_, random_);
    if (choice < 900) return swap_global();
    if (choice < 950) return shift_values();
    if (choice < 985) return copy_slots();
    if (choice < 990) return fill_slots();
    if (choice < 995) return replace_humongous();
    audit();
  }

  std::size_t any_slot() { return random_.below(slots_.size()); }
  std::size_t first_slot() const { return share_.index * slots_.size(); }
  Ref<RefArray<Node>> table() const { return graph_.hub(m_)->table; }

  Ref<Node> get(std::size_t slot) {
    const Ref node = table()[first_slot() + slot];
    expect(check(node) == slots_[slot], "a slot of the table holds the wrong node.");
    return node;
  }

  void put(std::size_t slot, Ref<Node> node) {
    table()[first_slot() + slot] = node;
    slots_[slot] = id_of(node);
  }

  // In put(any_slot(), find()), the compiler would choose which of the two draws first.
  void put_anywhere(Ref<Node> node) { put(any_slot(), node); }

  NodeModel* model_of(Id id) {
    NodeModel& model = nodes_[id / share_.count % nodes_.size()];
    return id != 0 && model.id == id ? &model : nullptr;
  }

  Id check(Ref<Node> node) {
    const Id id = id_of(node);
    const NodeModel* model = model_of(id);
    if (model == nullptr) return id;
    expect(id_of(node->links[0]) == model->links[0] && id_of(node->links[1]) == model->links[1],
           "a node has the wrong links.");
    expect(id_in(node->tag) == model->tag, "a node has the wrong tag.");
    expect(node->touches == model->touches, "a write to a node was lost.");
    return id;
  }

  static Id id_in(Value value) {
    return value.is_reference() ? id_of(value.reference().as<Node>()) : value.bits();
  }

  // The immediates look like references in their lower half.
  Value any_value() {
    const Ref node = graph_.find(m_, random_);
    return random_.below(2) == 0 ? Value{node} : Value::immediate(node.object().offset);
  }

  // A node that the model forgets is cut loose, which keeps the live size bounded.
  Ref<Node> make(Ref<Node> first_link) {
    const Root link{m_, first_link};
    const Id id = (++made_ * share_.count) + share_.index;
    const Ref payload = m_.make_array<std::byte>(payload_size(id));
    set_first_word(payload, id);
    const Ref node = m_.make<Node>(id, payload);
    node->links[0] = link;
    NodeModel& model = nodes_[made_ % nodes_.size()];
    if (const Ref forgotten = model.node.get(m_)) {
      expect(check(forgotten) == model.id, "a weak handle leads to the wrong node.");
      forgotten->links[0] = forgotten->links[1] = nullptr;
      forgotten->tag = Value{};
    }
    model = {.id = id, .links = {id_of(link), 0}, .node = Weak{m_, node}};
    return node;
  }

  // Moves a reference from where the marker has yet to look to where it never will.
  void hide() {
    const std::size_t slot = any_slot();
    const Ref cover = make(get(slot));
    put(slot, cover);
  }

  Ref<Node> own_node() {
    return random_.below(4) == 0 ? nodes_[random_.below(nodes_.size())].node.get(m_)
                                 : get(any_slot());
  }

  void change(Ref<Node> node) {
    NodeModel* model = model_of(check(node));
    if (model == nullptr) return;
    expect(model->node.get(m_) == node, "a weak handle has lost a live node.");
    node->touches = ++model->touches;
    const std::uint32_t part = random_.below(3);
    if (part == 2) {
      model->tag = id_in(node->tag = any_value());
    } else {
      const Ref target = random_.below(4) == 0 ? nullptr : graph_.find(m_, random_);
      model->links.at(part) = id_of(node->links.at(part) = target);
    }
  }

  // Often the handle is then the only reference, and is released for a fresh one.
  void swap_global() {
    const std::size_t slot = any_slot();
    const Ref held = global_.get(m_);
    expect(check(held) == global_id_, "a global handle holds the wrong node.");
    global_id_ = slots_[slot];
    global_ = Global{m_, get(slot)};
    put(slot, held);
  }

  void shift_values() {
    m_.copy(values_, 0, values_, 1, kValues - 1);
    std::shift_right(value_ids_.begin(), value_ids_.end(), 1);
    value_ids_[0] = id_in(values_[0] = any_value());
  }

  // From anywhere in the table, where others are writing.
  void copy_slots() {
    const std::size_t to = any_slot();
    const std::size_t count = 1 + random_.below(std::min<std::size_t>(8, slots_.size() - to));
    const std::size_t from = random_.below(table()->size() - count + 1);
    const std::vector<Id> before = slots_;
    m_.copy(table(), from, table(), first_slot() + to, count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t source = from + i - first_slot();
      slots_[to + i] =
          source < before.size() ? before[source] : id_of(table()[first_slot() + to + i]);
    }
  }

  void fill_slots() {
    const std::size_t to = any_slot();
    const std::size_t count = std::min<std::size_t>(4, slots_.size() - to);
    const Ref node = graph_.find(m_, random_);
    std::fill_n(&slots_[to], count, id_of(node));
    m_.fill(table(), first_slot() + to, count, node);
  }

  void replace_humongous() {
    if (share_.index != 0) return;
    const std::size_t length = (m_.heap().settings().region_size.count / 4) + 8;
    const Root fresh{m_, m_.make_array<Field<Node>>(length)};
    if (const Ref old = graph_.hub(m_)->humongous) m_.copy(old, 1, fresh, 0, length - 1);
    std::shift_left(humongous_ids_.begin(), humongous_ids_.end(), 1);
    humongous_ids_.back() = id_of(fresh[length - 1] = graph_.find(m_, random_));
    graph_.hub(m_)->humongous = fresh;
  }

  void audit() {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot, m_.poll()) get(slot);
    for (std::size_t i = 0; i < kValues; ++i) {
      expect(id_in(values_[i]) == value_ids_.at(i), "a tagged slot holds the wrong value.");
    }
    const Ref humongous = graph_.hub(m_)->humongous;
    for (std::size_t i = 0; share_.index == 0 && humongous && i < humongous_ids_.size(); ++i) {
      expect(
          check(humongous[humongous->size() - humongous_ids_.size() + i]) == humongous_ids_.at(i),
          "the humongous array holds the wrong node.");
    }
  }

  // A thread that comes, races, perhaps asks for a cycle while the others go on, and leaves.
  void send_visitor() {
    if (visiting_) return;
    visitor_.join();
    visiting_ = true;
    visitor_ = m_.heap().spawn("visitor", [this, seed = random_.state()](Mutator& m) {
      Random random{seed};
      const Root held{m, graph_.find(m, random)};
      const Id id = id_of(held);
      for (int i = 0; i < 20; ++i) graph_.race(m, random);
      const std::uint32_t wish = random.below(16 * std::uint64_t{share_.count});
      if (wish < 12) m.collect(wish < 6 ? CycleKind::kYoung : CycleKind::kMajor);
      if (wish == 12) m.collect(CycleKind::kFull);
      expect(id_of(held) == id, "a blocked thread's root leads to the wrong node.");
      for (int i = 0; i < 5; ++i) graph_.race(m, random);
      visiting_ = false;
    });
  }

  Mutator& m_;
  Graph& graph_;
  Share share_;
  Random choices_;  // kept apart from random_, whose draws depend on how the races go
  Random random_;
  std::uint64_t made_ = 0;

  std::vector<Id> slots_;
  std::vector<NodeModel> nodes_;
  Global<Node> global_;
  Id global_id_ = 0;
  Root<ValueArray> values_;
  std::array<Id, kValues> value_ids_{};
  std::array<Id, 8> humongous_ids_{};  // of its last slots

  std::atomic<bool> visiting_{false};
  Thread visitor_;
};

}  // namespace
}  // namespace samples::shuffling

heapling::Program samples::shuffle() {
  return program<shuffling::Shuffle, shuffling::Graph>(
      {.name = "shuffle",
       .summary = "threads race on one graph, which is checked against a model",
       .size_means = "slots that each thread writes",
       .size = 128,
       .max_size = 1U << 24U,
       .requests = 2000});
}
