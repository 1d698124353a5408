#include "heapling/runtime/heap_walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "heapling/gc/collector.h"
#include "heapling/runtime/root.h"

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
Object current_version(Collector& gc, Object object) {
  if (!is_sound(gc, object)) return {};
  const Header header = object.header();
  return header.forwarded() ? object.forwardee(header) : object;
}

// Calls visit(target, stack), with no stack for a global handle.
template <class Visitor>
void for_each_root(Collector& gc, Visitor visit) {
  gc.roots.globals.for_each([&](std::uint32_t& handle) {
    visit(ReferenceSlot{&handle}.target(), static_cast<const RootStack*>(nullptr));
  });
  for_each_local_root(
      gc, [&](auto /*place*/, Object target, const RootStack& stack) { visit(target, &stack); });
}

class Search {
 public:
  // Ends early once it has met `goal`.
  Search(Collector& gc, Object goal)
      : gc_(gc), numbers_(gc.regions.reservation().size() * sizeof(std::uint32_t)) {
    graph.nodes.push_back({.type = name("(GC roots)")});
    for_each_root(gc, [&](Object target, const RootStack* stack) {
      if (!target) return;
      add_edge(0, target,
               name(stack != nullptr ? "local handle of " + owner_name(*stack) : "global handle"));
    });
    for (std::uint32_t from = 1; from < objects.size() && !(goal && number(goal) != 0); ++from) {
      for_each_slot(objects[from], [&](auto slot) { add_slot(from, slot); });
    }
  }

  // Of its node; 0 if the search has not met it.
  std::uint32_t& number(Object object) const {
    return numbers_.as<std::uint32_t>()[object.offset - gc_.regions.reservation().begin()];
  }

  HeapGraph graph;
  std::vector<Object> objects{Object{}};  // by node

 private:
  template <class Bits>
  void add_slot(std::uint32_t from, Slot<Bits> slot) {
    const Header header = objects[from].header();
    const auto offset = static_cast<std::uint32_t>(reinterpret_cast<std::byte*>(slot.address) -
                                                   objects[from].payload());
    const TypeDescriptor& type = type_of(header.type());
    const auto field = std::ranges::find(type.fields, offset, &FieldDescriptor::offset);
    const auto index = static_cast<std::uint32_t>(
        header.shape() == Shape::kFields ? field - type.fields.begin() : offset / sizeof(Bits));
    if (index >= type.field_names.size()) return add_edge(from, slot.target(), index, true);
    add_edge(from, slot.target(), graph.nodes[from].type + 1 + index);
  }

  void add_edge(std::uint32_t from, Object reference, std::uint32_t label, bool element = false) {
    const Object target = current_version(gc_, reference);
    if (!target) return;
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

  Collector& gc_;
  Mapping numbers_;  // one for each word of the heap, and untouched where nothing is reachable
  std::map<std::string, std::uint32_t> roots_;
  std::map<TypeId, std::uint32_t> types_;
};

}  // namespace

bool is_sound(Collector& gc, Object object) {
  const auto is_in_use = [&](Object place) {
    if (!gc.regions.contains(place.address())) return false;
    const Region& region = gc.regions.of(place.offset);
    return region.use == Region::Use::kObjects ? place.offset < region.used_end()
                                               : region.humongous() && place.offset == region.begin;
  };
  if (!is_in_use(object)) return false;
  const Header header = object.header();
  return header.type() < kMaxTypes && type_table.at(header.type()) != nullptr &&
         (!header.forwarded() || is_in_use(object.forwardee(header))) &&
         object.offset + object.words() <= gc.regions.of(object.offset).used_end();
}

std::string owner_name(const RootStack& stack) {
  return (stack.fiber ? "a fiber of thread " : "thread ") + stack.owner->totals.name;
}

// Outside a pause, as under a debugger, a running thread has not saved the head of its list.
void for_each_local_root(Collector& gc, const LocalRootVisitor& visit) {
  gc.roots.stacks.for_each([&](const RootStack& stack) {
    if (stack.owner == nullptr) return;
    stack.for_each(stack.owner->stack == &stack ? stack.owner->roots : stack.head, [&](auto slot) {
      // A Root ends with its link, which begins with the slot.
      constexpr bool kInRoot = !decltype(slot)::kTagged;
      const auto* end = reinterpret_cast<const std::byte*>(slot.address) +
                        (kInRoot ? sizeof(RootLink) : kWordSize);
      visit({end - (kInRoot ? sizeof(LocalHandle) : kWordSize), end}, slot.target(), stack);
    });
  });
}

Reachable::Reachable(Collector& gc) : gc_(gc), reached_(gc.regions.reservation()) {
  std::vector<Object> pending;
  const auto reach = [&](Object reference, auto... /*where*/) {
    const Object target = reference ? current_version(gc, reference) : Object{};
    if (target && reached_.mark(target)) pending.push_back(target);
  };
  for_each_root(gc, reach);
  while (!pending.empty()) {
    const Object object = pending.back();
    pending.pop_back();
    for_each_slot(object, [&](auto slot) { reach(slot.target()); });
  }
}

bool Reachable::contains(Object object) const {
  const Object target = current_version(gc_, object);
  return target && reached_.is_marked(target);
}

HeapGraph heap_graph(Collector& gc) { return Search{gc, {}}.graph; }

RetainingPath shortest_path(Collector& gc, Object target) {
  const Object goal = current_version(gc, target);
  if (!goal) return {};
  const Search search{gc, goal};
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
