#include "heapling/inspect/heap_walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace heapling {

std::string RetainingPath::text() const {
  constexpr std::size_t kShownAtEachEnd = 8;
  if (steps.empty()) return "not reachable from any root";
  std::string text = steps.front().via;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (i == kShownAtEachEnd && steps.size() > (2 * kShownAtEachEnd) + 1) {
      text += fmt::format(" -> ({} more)", steps.size() - (2 * kShownAtEachEnd));
      i = steps.size() - kShownAtEachEnd;
    }
    text += " -> " + steps[i].type + (i + 1 < steps.size() ? steps[i + 1].via : "");
  }
  return text;
}

namespace core {
namespace {

// The version of an object that a mutator would get, or null.
Object current_version(Collector& collector, Object object) {
  if (!is_sound(collector, object)) return {};
  const Header header = object.header();
  return header.forwarded() ? object.forwardee(header) : object;
}

class Search {
 public:
  // Ends early once it has met `goal`.
  Search(const HeapView& heap, Object goal)
      : collector_(heap.collector), numbers_(collector_.memory().size() * sizeof(std::uint32_t)) {
    graph.nodes.push_back({.type = name("(GC roots)")});
    Reachability walk{collector_.memory()};
    walk.walk_from_roots(heap.roots, [&](const Reference& reference) {
      const Object target = current_version(collector_, reference.slot.target());
      if (target) add(reference, target);
      if (goal && target == goal) walk.stop();
      return target;
    });
  }

  // Of its node; 0 if the search has not met it.
  std::uint32_t& number(Object object) const {
    return numbers_.as<std::uint32_t>()[object.offset - collector_.memory().begin()];
  }

  HeapGraph graph;
  std::vector<Object> objects{Object{}};  // by node

 private:
  void add(const Reference& reference, Object target) {
    if (!reference.holder) return add_edge(0, target, name(root_name(reference.stack)));
    const std::uint32_t from = number(reference.holder);
    const Header header = reference.holder.header();
    const auto offset = static_cast<std::uint32_t>(static_cast<std::byte*>(reference.slot.address) -
                                                   reference.holder.payload());
    const TypeDescriptor& type = type_of(header.type());
    const auto field = std::ranges::find(type.fields, offset, &FieldDescriptor::offset);
    const auto index = static_cast<std::uint32_t>(header.shape() == Shape::kFields
                                                      ? field - type.fields.begin()
                                                      : offset / (reference.slot.tagged ? 8 : 4));
    if (index >= type.field_names.size()) return add_edge(from, target, index, true);
    add_edge(from, target, graph.nodes[from].type + 1 + index);
  }

  void add_edge(std::uint32_t from, Object target, std::uint32_t label, bool element = false) {
    std::uint32_t& to = number(target);
    if (to == 0) {
      to = static_cast<std::uint32_t>(objects.size());
      objects.push_back(target);
      graph.nodes.push_back(
          {.type = name(target.header().type()), .size = bytes_in(target.words())});
    }
    graph.edges.push_back({to, label, element});
    ++graph.nodes[from].edges;
  }

  std::uint32_t name(const std::string& text) {
    const auto [entry, added] = roots_.try_emplace(text, graph.names.size());
    if (added) graph.names.push_back(text);
    return entry->second;
  }

  // A type's name is followed by those of its fields.
  std::uint32_t name(TypeId id) {
    const auto [entry, added] = types_.try_emplace(id, graph.names.size());
    if (added) {
      graph.names.push_back(type_of(id).name);
      std::ranges::copy(type_of(id).field_names, std::back_inserter(graph.names));
    }
    return entry->second;
  }

  Collector& collector_;
  Mapping numbers_;  // one for each word of the heap, and untouched where nothing is reachable
  std::map<std::string, std::uint32_t> roots_;
  std::map<TypeId, std::uint32_t> types_;
};

}  // namespace

bool is_sound(Collector& collector, Object object) {
  const auto objects_at = [&](Object place) {
    return collector.memory().contains(place.address()) ? collector.objects_at(place.offset)
                                                        : Range{};
  };
  const Range objects = objects_at(object);
  if (!objects.contains(object.offset)) return false;
  const Header header = object.header();
  const Object copy = object.forwardee(header);
  return header.type() < kMaxTypes && type_table.at(header.type()) != nullptr &&
         (!header.forwarded() || objects_at(copy).contains(copy.offset)) &&
         object.offset + object.words() <= objects.end;
}

std::string slot_name(Header header, std::size_t payload_offset) {
  const TypeDescriptor& type = type_of(header.type());
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    if (type.fields[i].offset == payload_offset) return fmt::format(".{}", type.field_names[i]);
  }
  const std::size_t index = element_count(Header::of(0, header.shape(), payload_offset));
  if (index < type.field_names.size()) return fmt::format(".{}", type.field_names[index]);
  return fmt::format("[{}]", index);
}

std::string owner_name(const RootStack& stack) {
  return (stack.fiber ? "a fiber of thread " : "thread ") + stack.owner->totals.name;
}

std::string root_name(const RootStack* stack) {
  return stack != nullptr ? "local handle of " + owner_name(*stack) : "global handle";
}

Reachable::Reachable(const HeapView& heap)
    : collector_(heap.collector), walk_(collector_.memory()) {
  walk_.walk_from_roots(heap.roots, [&](const Reference& reference) {
    return current_version(collector_, reference.slot.target());
  });
}

bool Reachable::contains(Object object) const {
  const Object target = current_version(collector_, object);
  return target && walk_.contains(target);
}

HeapGraph heap_graph(const HeapView& heap) { return Search{heap, {}}.graph; }

RetainingPath shortest_path(const HeapView& heap, Object target) {
  const Object goal = current_version(heap.collector, target);
  if (!goal) return {};
  const Search search{heap, goal};
  const HeapGraph& graph = search.graph;
  // For each node, where the first edge into it comes from, and that edge.
  std::vector<std::pair<std::uint32_t, const HeapGraph::Edge*>> first_edges(1);
  const HeapGraph::Edge* edge = graph.edges.data();
  for (std::uint32_t from = 0; from < graph.nodes.size(); ++from) {
    for (const auto* end = edge + graph.nodes[from].edges; edge != end; ++edge) {
      if (edge->to == first_edges.size()) first_edges.emplace_back(from, edge);
    }
  }
  RetainingPath path;
  for (std::uint32_t node = search.number(goal); node != 0; node = first_edges[node].first) {
    const auto [from, via] = first_edges[node];
    path.steps.push_back({via->element ? fmt::format("[{}]", via->label)
                                       : (from == 0 ? "" : ".") + graph.names[via->label],
                          graph.names[graph.nodes[node].type], search.objects[node].address()});
  }
  std::ranges::reverse(path.steps);
  return path;
}

}  // namespace core
}  // namespace heapling
