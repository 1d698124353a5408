// graph_diagnosis.cpp: says which object a collection got wrong, how, and what the likely cause is.
//
// Addresses are counted in bytes from the start of the heap, so they are the same on every run.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heapling/inspect/graph_verifier.h"
#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/story.h"

namespace heapling::core {

// The edge should lead to its node's one version, unchanged, and leads to `found`.
void GraphVerifier::explain(const Edge& edge, Object found) {
  blame_gaps();
  const Node& node = nodes_[edge.to];
  const Object now = node.after ? node.after : node.moved_to;
  const Object expected = now ? now : node.before;
  const std::string place = address(found.offset);
  if (!found && edge.weak) {
    fail(edge, "a weak handle to a live object was cleared",
         "It is null now.\nFor an object that survives, update_weak() must answer with its place.");
  }
  if (!found) fail(edge, "a reference was set to null", "It is null now.");
  if (now && found == node.before && found != now) {
    fail(edge, "a reference was left stale",
         fmt::format("It still points to the old place, but the object has moved to {}.\n{}",
                     address(now.offset), why_stale(edge)));
  }
  if (now && starts_object(found) && number_at(found) == 0 && !first_change(node, found)) {
    fail(edge, "an object was copied twice",
         fmt::format("It points to a copy at {}, and there is another at {}.", place,
                     address(now.offset)));
  }
  if (!holds(expected, edge.to)) {
    fail(edge,
         node.strong ? "an object was lost" : "a weak handle to a dead object was not cleared",
         fmt::format("It points to {}. The object's place is now {}.\n{}", place,
                     what_is_at(expected), why_lost(edge)));
  }
  if (found != expected) {
    fail(edge, "a reference was given a wrong address",
         fmt::format("It should point to {}.\nIt points to {}, which is {}.",
                     address(expected.offset), place, what_is_at(found)));
  }
  fail(edge, "an object was changed", describe_change(node, found));
}

// A gap that is too long upsets the walk of its space, and other objects then seem to be lost too.
// So it is looked for first.
void GraphVerifier::blame_gaps() {
  std::erase_if(freed_, [&](Range gap) {
    const Header header = Object{static_cast<Offset>(gap.begin)}.header();
    return header.type() != Header::kFiller || header.words() != gap.size();  // it has been reused
  });
  std::ranges::sort(freed_, {}, &Range::end);
  for (const Node& node : nodes_) {
    if (!node.marked && !node.moved_to) continue;
    if (!node.before || !node.strong) continue;
    const Range object = extent(node, node.moved_to ? node.moved_to : node.before);
    const auto gap = std::ranges::upper_bound(freed_, object.begin, {}, &Range::end);
    if (gap == freed_.end() || gap->begin >= object.end) continue;
    const Words covered = std::min(gap->end, object.end) - std::max(gap->begin, object.begin);
    fail("same graph", "a gap was freed that overlaps a live object",
         fmt::format("The object is {}.\n{}It lies from {} to {}, and free() was given {} to {}. "
                     "They have {} bytes in common.\nA gap must begin at one live object's "
                     "next(), and end exactly where the following one starts.\n",
                     name(node), path_to(edges_[node.first_in]), address(object.begin),
                     address(object.end), address(gap->begin), address(gap->end),
                     bytes_in(covered).count));
  }
}

std::string GraphVerifier::describe_change(const Node& node, Object found) const {
  const std::size_t offset = first_change(node, found).value_or(0);
  if (offset < kWordSize) {
    return fmt::format("It points to {}, where the header has been overwritten.",
                       address(found.offset));
  }
  std::uint32_t was = 0;
  std::uint32_t is = 0;
  std::memcpy(&was, reinterpret_cast<const std::byte*>(&contents_[node.contents]) + offset,
              sizeof was);
  std::memcpy(&is, found.address() + offset, sizeof is);
  return fmt::format("It points to {}.\nAt byte {} of the object, {:#x} has become {:#x}.",
                     address(found.offset), offset, was, is);
}

std::string GraphVerifier::why_stale(const Edge& edge) const {
  if (edge.weak) return "Call update_weak(), and answer with each survivor's new place.";
  if (edge.from == 0) return "Give every root the new place, with set().";
  if (crosses_generations(edge)) return why_not_remembered(edge);
  if (nodes_[edge.from].visited_late) {
    return "The object with that slot was scanned at its old place, after it had moved.\n"
           "Update its slots before slide() or copy(), or else at its new place.";
  }
  return "Give every slot of every survivor the new place, with set().";
}

std::string GraphVerifier::why_lost(const Edge& edge) const {
  const Node& node = nodes_[edge.to];
  if (!node.strong) return "Call update_weak(), and answer null for each object that has died.";
  if (node.marked || node.moved_to) {
    return "The collector did reach it, but then freed or overwrote it.";
  }
  const std::string never = "The collector never marked or copied it.";
  if (edge.from == 0) return never + " Does it visit every root?";
  const Node& holder = nodes_[edge.from];
  if (holder.had_mark && !holder.marked) {
    return fmt::format(
        "{}\nThe object that points to it still had its mark from an earlier collection.\n"
        "Call clear_marks() between collections. If you keep marks on purpose, use "
        "for_each_logged_slot().",
        never);
  }
  if (crosses_generations(edge)) return fmt::format("{}\n{}", never, why_not_remembered(edge));
  return never + " Does it visit every slot of every survivor?";
}

// From an old object that the collector has not looked at, to a young one.
bool GraphVerifier::crosses_generations(const Edge& edge) const {
  const Node& holder = nodes_[edge.from];
  return nodes_[edge.to].young && !holder.young && !holder.visited;
}

std::string GraphVerifier::why_not_remembered(const Edge& edge) const {
  bool logged = false;
  heap_.stores.for_each([&](const auto& it) { logged |= it.slot.address == edge.slot.address; });
  const SpaceRecord* space = heap_.spaces.at(nodes_[edge.from].before.offset);
  const char* cure =
      "The slot is not in the log: a constructor's stores never are, nor the collector's own.\n"
      "Scan the objects that were born old, or promoted, since the last collection.";
  if (logged) cure = "The slot is in the log. Treat what for_each_logged_slot() gives as roots.";
  if (space != nullptr && space->kind == SpaceKind::kPlain) {
    cure = "Stores into the old one's space are not logged. Add it with SpaceKind::kOld.";
  }
  return fmt::format("It is a young object, and an old one points to it.\n{}", cure);
}

// The collector has passed `place` to an operation that takes an object.
void GraphVerifier::explain_visit(Object place) {
  if (!place) {
    fail("no dangling references", "the collector has used null as an object",
         "It gave null to mark(), copy(), slide() or for_each_slot(). A logged slot may hold "
         "null,\nand forwardee() is null until forward_to() has been called.\n");
  }
  std::string cause;
  if (heap_.spaces.memory().contains(place.address())) {
    if (const Node& node = nodes_[number_at(place)]; node.before == place && node.moved_to) {
      cause = fmt::format(
          "The object that was there has moved to {}. Update all references first, and slide "
          "afterwards.\n",
          address(node.moved_to.offset));
    } else if (heap_.marks.is_marked(place)) {
      cause = "It still has a mark from an earlier collection. Call clear_marks().\n";
    }
  }
  fail("no dangling references", "the collector has used a place where no object starts",
       fmt::format("It gave {} to mark(), copy(), slide() or for_each_slot().\nThat is {}.\n{}",
                   address(place.offset), what_is_at(place), cause));
}

void GraphVerifier::explain_overwriting(const Node& victim, Object place) {
  fail("same graph", "an object was lost",
       fmt::format("The object is {}.\n{}Another object was moved on top of it, to {}, before it "
                   "had moved itself.\n"
                   "Give each survivor a place of its own, and slide the lowest object first.\n",
                   name(victim), path_to(edges_[victim.first_in]), address(place.offset)));
}

std::string GraphVerifier::what_is_at(Object place) const {
  if (!place) return "null";
  const SpaceRecord* space = heap_.spaces.at(place.offset);
  if (space == nullptr) return "memory outside every space";
  if (place.offset >= space->top) {
    return fmt::format("free memory, above the top of the space '{}'", space->name);
  }
  Object start = place;
  while (start.offset > space->bounds.begin && !starts_.is_marked(start)) --start.offset;
  const Header header = start.header();
  const Range memory{start.offset, start.offset + header.words()};
  if (place.header().forwarded() && nodes_[number_at(place)].before == place) {
    return fmt::format("a from-space copy, in the space '{}'", space->name);
  }
  if (!starts_.is_marked(start) || header.reached() || !memory.contains(place.offset)) {
    return fmt::format("memory with no valid header, in the space '{}'", space->name);
  }
  if (header.type() == Header::kFiller) {
    return fmt::format("part of a gap, from {} to {}", address(memory.begin), address(memory.end));
  }
  return fmt::format("the {} of {}", start == place ? "start" : "middle",
                     number_at(start) != 0 ? name(nodes_[number_at(start)]) : "a dead object");
}

void GraphVerifier::fail(const Edge& edge, const char* complaint, const std::string& how) {
  fail("same graph", complaint,
       fmt::format("The object is {}.\n{}The reference is {}.\n{}\n", name(nodes_[edge.to]),
                   path_to(edge), name(edge), how));
}

void GraphVerifier::fail(const char* invariant, const std::string& complaint,
                         const std::string& details) {
  if (std::exchange(collecting_, false)) {
    for (const Node& node : nodes_) {
      if (!node.before) continue;
      std::memcpy(node.before.address(), &contents_[node.contents],
                  bytes_in(header_of(node).words()).count);
    }
    for (const Edge& edge : edges_) edge.slot.set(nodes_[edge.to].before);
  }
  throw Violation{.invariant = invariant, .complaint = complaint, .details = details};
}

std::string GraphVerifier::address(Words place) const {
  const auto offset = static_cast<std::int64_t>(place) - heap_.spaces.memory().begin();
  return fmt::format("{:+#x}", offset * static_cast<std::int64_t>(kWordSize));
}

std::string GraphVerifier::name(const Node& node) const {
  return fmt::format("the {} that was at {}", short_type_name(type_of(header_of(node).type()).name),
                     address(node.before.offset));
}

std::string GraphVerifier::name(const Edge& edge) const {
  if (edge.from == 0) return "a " + step_name(edge);
  return fmt::format("the slot {} of {}", step_name(edge), name(nodes_[edge.from]));
}

// ".next", "[3]" or "global handle".
std::string GraphVerifier::step_name(const Edge& edge) const {
  if (edge.from == 0) return edge.weak ? "weak handle" : root_name(edge.stack);
  const Node& holder = nodes_[edge.from];
  return slot_name(header_of(holder),
                   static_cast<std::byte*>(edge.slot.address) - holder.before.payload());
}

std::string GraphVerifier::path_to(const Edge& edge) const {
  RetainingPath path;
  for (const Edge* step = &edge;; step = &edges_[nodes_[step->from].first_in]) {
    const std::string& type = type_of(header_of(nodes_[step->to]).type()).name;
    path.steps.push_back({step_name(*step), std::string{short_type_name(type)}, nullptr});
    if (step->from == 0) break;
  }
  std::ranges::reverse(path.steps);
  return "The program reaches it by: " + path.text() + ".\n";
}

}  // namespace heapling::core
