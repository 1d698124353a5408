// graph_verifier.cpp: records the graph, and compares it. graph_diagnosis.cpp words the failures.
#include "heapling/inspect/graph_verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace heapling::core {
namespace {

const std::uint64_t* words_of(Object object) {
  return reinterpret_cast<const std::uint64_t*>(object.address());
}

}  // namespace

GraphVerifier::GraphVerifier(const StoppedHeap& heap)
    : heap_(heap),
      nodes_(1),
      numbers_(heap.spaces.memory().size() * sizeof(Number)),
      starts_(heap.spaces.memory()),
      in_use_(heap.spaces.memory().size()) {}

// What only weak handles reach is recorded too: a handle that is not cleared can bring it back.
void GraphVerifier::record() {
  discard(numbers_.bytes());
  nodes_.assign(1, {});
  edges_.clear();
  contents_.clear();
  freed_.clear();
  parse_spaces();
  Reachability walk{heap_.spaces.memory()};
  walk.walk_from_roots(heap_.roots, [&](const Reference& it) { return add_edge(it, false); });
  for (Node& node : nodes_) node.strong = true;
  walk.walk_from_weak_handles(heap_.roots,
                              [&](const Reference& it) { return add_edge(it, !it.holder); });
  collecting_ = true;
  marking_ = false;
}

Object GraphVerifier::add_edge(const Reference& reference, bool weak) {
  const Object target = reference.slot.target();
  const Number from = reference.holder ? number_at(reference.holder) : 0;
  if (from != 0 && edges_.back().from != from) nodes_[from].first_out = edges_.size();
  Edge& edge = edges_.emplace_back(Edge{reference.slot, from, 0, reference.stack, weak});
  if (!starts_object(target) || target.header().type() == Header::kFiller) {
    fail("no dangling references", "a reference was dangling before this collection began",
         fmt::format(
             "It is {}, and it points to {}.\nThat is {}.\nEither the program kept a Ref past a "
             "safepoint, or allocate() took memory from a gap\nand did not call free() on what was "
             "left of it.\n",
             name(edge), address(target.offset), what_is_at(target)));
  }
  if (number_at(target) == 0) {
    number_at(target) = static_cast<Number>(nodes_.size());
    nodes_.push_back({.before = target,
                      .contents = contents_.size(),
                      .first_in = edges_.size() - 1,
                      .young = (target.state() & state::kYoung) != 0,
                      .had_mark = heap_.marks.is_marked(target)});
    contents_.insert(contents_.end(), words_of(target), words_of(target) + target.header().words());
  }
  edge.to = number_at(target);
  return target;
}

void GraphVerifier::compare() {
  parse_spaces();
  std::vector<Number> pending;
  // The strong roots come first, and with them all that must survive.
  for (const bool weak : {false, true}) {
    for (const Edge& edge : edges_) {
      if (edge.from == 0 && edge.weak == weak) follow(edge, edge.slot.target(), pending);
    }
    for (std::size_t next = 0; next < pending.size(); ++next) {
      const Number number = pending[next];
      const Node& holder = nodes_[number];
      for (std::size_t i = holder.first_out; i < edges_.size() && edges_[i].from == number; ++i) {
        AnySlot slot = edges_[i].slot;
        slot.address = holder.after.address() +
                       (static_cast<std::byte*>(slot.address) - holder.before.address());
        follow(edges_[i], slot.target(), pending);
      }
    }
    pending.clear();
  }
  if (!unparsed_.empty()) {
    const Object place{static_cast<Offset>(unparsed_.front().begin)};
    blame_gaps();
    fail("parsable", "a space holds something that is neither an object nor a gap",
         fmt::format("At {} there is {}.\n{}\n", address(place.offset), what_is_at(place),
                     "Call clear() on a space that objects were copied out of. Give other dead "
                     "memory to free(),\nor leave it above the top with set_top()."));
  }

  std::fill(in_use_.begin(), in_use_.end(), false);
  Bytes survivors;
  for (const Node& node : nodes_) {
    if (!node.after) continue;
    survivors += bytes_in(header_of(node).words());
    std::fill_n(in_use_.begin() + (node.after.offset - heap_.spaces.memory().begin()),
                header_of(node).words(), true);
  }
  if (const Bytes used = heap_.spaces.usage().used(); used < survivors) {
    fail("accounting", "the spaces count more gaps than they have",
         fmt::format(
             "They count {} bytes in use, but {} have survived.\nCall reuse() on a gap before "
             "allocating in it, and forget_gaps() before a sweep.\n",
             used.count, survivors.count));
  }
  collecting_ = false;
}

void GraphVerifier::follow(const Edge& edge, Object found, std::vector<Number>& pending) {
  Node& node = nodes_[edge.to];
  if (found && found == node.after) return;
  if (!found && edge.weak && !node.strong) return;
  const bool where_it_should_be = !node.after && starts_object(found) &&
                                  (!node.moved_to || found == node.moved_to) &&
                                  (number_at(found) == edge.to || number_at(found) == 0);
  if (!where_it_should_be || first_change(node, found)) explain(edge, found);
  node.after = found;
  number_at(found) = edge.to;
  pending.push_back(edge.to);
}

// The offset of the first 32 bits that differ, if any do. References are followed on their own.
std::optional<std::size_t> GraphVerifier::first_change(const Node& node, Object found) const {
  const Header header = header_of(node);
  if (found.header().bits != header.bits) return 0;
  const auto* old = reinterpret_cast<const std::byte*>(&contents_[node.contents]);
  const auto first_change_in = [&](std::size_t begin,
                                   std::size_t end) -> std::optional<std::size_t> {
    if (std::memcmp(old + begin, found.address() + begin, end - begin) == 0) return {};
    return (std::mismatch(old + begin, old + end, found.address() + begin).first - old) / 4 * 4;
  };
  std::vector<std::size_t> references;
  const auto number = static_cast<Number>(&node - nodes_.data());
  for (std::size_t i = node.first_out; i < edges_.size() && edges_[i].from == number; ++i) {
    references.push_back(static_cast<std::byte*>(edges_[i].slot.address) - node.before.address());
  }
  std::ranges::sort(references);
  std::size_t begin = kWordSize;
  for (const std::size_t reference : references) {
    if (const auto change = first_change_in(begin, reference)) return change;
    begin = reference + sizeof(Offset);
  }
  return first_change_in(begin, kWordSize + header.payload());
}

// Finds where each object and gap starts. If a header makes no sense, the rest of that space is
// unknown; but a lost object, if there is one, is the better thing to report.
void GraphVerifier::parse_spaces() {
  const TypeId types = type_count();
  discard(starts_.bytes());
  unparsed_.clear();
  for (const SpaceRecord& space : heap_.spaces.all()) {
    for (Words at = space.bounds.begin; at < space.top;) {
      const Object object{static_cast<Offset>(at)};
      const Header header = object.header();
      if (header.reached() || header.type() >= types || at + header.words() > space.top) {
        unparsed_.push_back({at, space.top});
        break;
      }
      starts_.mark_alone(object);
      at += header.words();
    }
  }
}

bool GraphVerifier::starts_object(Object place) const {
  if (!heap_.spaces.memory().contains(place.address())) return false;
  if (starts_.is_marked(place)) return true;
  return std::ranges::any_of(unparsed_, [&](Range rest) {
    return rest.contains(place.offset) && !place.header().reached() &&
           place.header().type() < type_count() &&
           place.offset + place.header().words() <= rest.end;
  });
}

// Whether that node's object, and no gap or other object, starts there.
bool GraphVerifier::holds(Object place, Number number) const {
  return starts_object(place) && place.header().type() != Header::kFiller &&
         number_at(place) == number;
}

GraphVerifier::Number& GraphVerifier::number_at(Object place) const {
  return numbers_.as<Number>()[place.offset - heap_.spaces.memory().begin()];
}

void GraphVerifier::visiting(Object object) {
  if (!collecting_) return;
  if (!starts_object(object)) explain_visit(object);
  Node& node = nodes_[number_at(object)];
  node.visited = true;
  node.visited_late |= node.moved_to && node.moved_to != object;
  if (!object.header().forwarded()) return;
  fail("same graph", "the collector has gone on using an object that it has already copied",
       fmt::format(
           "The object is {}. It was copied to {}.\nNow it would be copied twice, or scanned "
           "in its old place.\nLook at forwardee() first, and use the copy.\n",
           number_at(object) != 0 ? name(node) : "at " + address(object.offset),
           address(object.forwardee(object.header()).offset)));
}

void GraphVerifier::marked(Object object) {
  if (!collecting_) return;
  nodes_[number_at(object)].marked = true;
  if (!std::exchange(marking_, true)) check_old_marks();
}

// Not before the first mark, since a collection may begin by clearing them. A mark may stay on
// purpose, but only on an object: next_marked() would give any other place out as one.
void GraphVerifier::check_old_marks() {
  const auto end =
      static_cast<Offset>(heap_.spaces.memory().begin() + heap_.spaces.memory().size());
  for (Offset at = heap_.spaces.memory().begin(); (at = heap_.marks.next_marked(at, end)) != end;
       ++at) {
    if (starts_object({at})) continue;
    fail("clean bitmap", "a mark from an earlier collection is left where no object starts",
         fmt::format("The mark is at {}, which is {}.\nMarks do not move with their objects. Call "
                     "clear_marks() between collections.\n",
                     address(at), what_is_at({at})));
  }
}

void GraphVerifier::moved(Object from, Object to) {
  if (!collecting_) return;
  const Number number = number_at(from);
  Node& node = nodes_[number];
  if (number != 0 && node.moved_to && node.moved_to != from) {
    fail("same graph", "an object was copied twice",
         fmt::format(
             "The object is {}. It was copied to {}, and again to {}.\n{}"
             "Leave the copy's address behind with forward_to(), and look at forwardee() first.\n",
             name(node), address(node.moved_to.offset), address(to.offset),
             path_to(edges_[node.first_in])));
  }
  // Whatever started in the memory that it now covers is gone.
  const auto end = static_cast<Offset>(to.offset + to.header().words());
  for (Offset at = to.offset; (at = starts_.next_marked(at, end)) != end;) {
    if (const Node& covered = nodes_[number_at({at})]; at != from.offset && covered.strong &&
                                                       covered.marked && !covered.moved_to &&
                                                       covered.before.offset == at) {
      explain_overwriting(covered, to);
    }
    *starts_.block_of(at) &= ~MarkBitmap::bit(at);
  }
  starts_.mark_alone(to);
  node.moved_to = to;
  number_at(to) = number;
}

void GraphVerifier::freed(Range memory) {
  if (collecting_) freed_.push_back(memory);
  starts_.mark_alone({static_cast<Offset>(memory.begin)});
}

void GraphVerifier::handed_out(Range memory) {
  const auto first =
      in_use_.begin() + static_cast<std::ptrdiff_t>(memory.begin - heap_.spaces.memory().begin());
  const auto last = first + static_cast<std::ptrdiff_t>(memory.size());
  if (const auto taken = std::find(first, last, true); taken != last) {
    const Words place = memory.begin + (taken - first);
    const auto owner = std::ranges::find_if(nodes_, [&](const Node& node) {
      return node.after && extent(node, node.after).contains(place);
    });
    fail("fresh memory", "allocate() has handed out memory that is in use",
         fmt::format("It gave {} to {}. But {} {}.\n", address(memory.begin), address(memory.end),
                     address(place),
                     owner == nodes_.end()
                         ? "has been handed out already since the last collection"
                         : "is part of " + name(*owner) + ", which survived the last collection"));
  }
  std::fill(first, last, true);

  const Object rest{static_cast<Offset>(memory.end)};
  if (memory.end < heap_.spaces.at(memory.begin)->top && !*last && !starts_.is_marked(rest)) {
    fail("parsable", "allocate() has split a gap, and left the rest of it without a header",
         fmt::format("It gave {} to {}, and no object or gap starts after that.\n"
                     "Call free() on the part that you keep.\n",
                     address(memory.begin), address(memory.end)));
  }
}

}  // namespace heapling::core
