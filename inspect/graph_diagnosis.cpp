// graph_diagnosis.cpp: says which object a collection got wrong, and how.
//
// Addresses are offsets into the heap, so they are the same on every run.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heapling/inspect/graph_verifier.h"
#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/story.h"

namespace heapling::core {

// The edge should lead to its node's one version, unchanged, and leads to `found`.
void GraphVerifier::explain(const Edge& edge, Object found) {
  const Node& node = nodes_[edge.to];
  const Object now = node.after ? node.after : node.moved_to;
  const auto because = [&](const char* complaint, const std::string& how) {
    fail("same graph", complaint,
         fmt::format("The object is {}.\n{}The reference is {}. {}\n", name(node), path_to(edge),
                     name(edge), how));
  };
  if (!found) {
    because(edge.weak ? "a weak handle to a live object was cleared" : "a reference was lost",
            "It is null now.");
  }
  if (now && found != now) {
    if (found == node.before) {
      because("a reference was left stale",
              fmt::format("It still points to the old place, but the object has moved to {}.",
                          address(now.offset)));
    }
    if (starts_object(found) && number_at(found) == 0 && !first_change(node, found)) {
      because("an object was copied twice",
              fmt::format("It points to a copy at {}, and there is another at {}.",
                          address(found.offset), address(now.offset)));
    }
  }
  const bool there = starts_object(found) && found.header().type() != Header::kFiller &&
                     (number_at(found) == edge.to || number_at(found) == 0);
  if (found != (now ? now : node.before) && (!there || now || first_change(node, found))) {
    because("a reference was given a wrong address",
            fmt::format("The object is at {}, but it points to {}: {}.",
                        address((now ? now : node.before).offset), address(found.offset),
                        what_is_at(found)));
  }
  if (!there) {
    because(node.strong ? "an object was lost" : "a weak handle to a dead object was not cleared",
            fmt::format("It points to {}, which is now {}.{}", address(found.offset),
                        what_is_at(found), why_lost(edge)));
  }
  const std::size_t offset = first_change(node, found).value_or(0);
  std::uint32_t was = 0;
  std::uint32_t is = 0;
  std::memcpy(&was, reinterpret_cast<const std::byte*>(&contents_[node.contents]) + offset,
              sizeof was);
  std::memcpy(&is, found.address() + offset, sizeof is);
  because(
      "an object was changed",
      offset < kWordSize
          ? fmt::format("The object's header at {} has been overwritten.", address(found.offset))
          : fmt::format("At byte {} of the object, which is at {}, {:#x} has become {:#x}.", offset,
                        address(found.offset), was, is));
  std::terminate();  // every reason throws
}

std::string GraphVerifier::why_lost(const Edge& edge) const {
  const Node& node = nodes_[edge.to];
  if (!node.strong) return "\nCall update_weak() before the memory is freed.";
  if (node.marked || node.moved_to)
    return "\nThe collector did reach it, but then freed or overwrote it.";
  if (edge.from == 0) return "\nThe collector never marked or copied it. Does it visit every root?";
  const Node& holder = nodes_[edge.from];
  if (holder.had_mark && !holder.marked && holder.visited) {
    return fmt::format(
        "\nThe collector never marked it, since {} still had its mark from an "
        "earlier collection. Does it call clear_marks()?",
        name(holder));
  }
  return fmt::format("\nThe collector never marked or copied it. Does it visit every slot of {}?",
                     name(holder));
}

std::string GraphVerifier::what_is_at(Object place) const {
  if (!place) return "null";
  const SpaceRecord* space = heap_.spaces.at(place.offset);
  if (space == nullptr) return "memory outside every space";
  if (place.offset >= space->top)
    return fmt::format("free memory, above the top of the {}", space->name);
  for (const Range gap : freed_) {
    if (!gap.contains(place.offset)) continue;
    return fmt::format("{} a gap that the collector freed, from {} to {}",
                       place.offset + 1 == gap.end ? "the last word of" : "part of",
                       address(gap.begin), address(gap.end));
  }
  for (const bool moved : {true, false}) {
    for (const Node& node : nodes_) {
      const Object at = moved ? node.moved_to : node.before;
      if (!node.before || !at || (!moved && node.moved_to)) continue;
      if (!Range{at.offset, at.offset + header_of(node).words()}.contains(place.offset)) continue;
      return fmt::format(
          "{} {}", at == place ? (moved ? "the new place of" : "the place of") : "the middle of",
          name(node));
    }
  }
  if (place.header().forwarded()) {
    return fmt::format("a from-space copy, in the {}, which has not been cleared", space->name);
  }
  return "memory in which no live object starts";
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
  if (edge.from == 0) return "a " + (edge.weak ? "weak handle" : root_name(edge.stack));
  const Node& holder = nodes_[edge.from];
  const std::size_t offset = static_cast<std::byte*>(edge.slot.address) - holder.before.payload();
  return fmt::format("the slot {} of {}", slot_name(header_of(holder), offset), name(holder));
}

std::string GraphVerifier::path_to(const Edge& edge) const {
  RetainingPath path;
  for (const Edge* step = &edge;; step = &edges_[nodes_[step->from].first_in]) {
    const Node& holder = nodes_[step->from];
    std::string via = step->weak ? "weak handle" : root_name(step->stack);
    if (step->from != 0) {
      via = slot_name(header_of(holder),
                      static_cast<std::byte*>(step->slot.address) - holder.before.payload());
    }
    const std::string& type = type_of(header_of(nodes_[step->to]).type()).name;
    path.steps.push_back({via, std::string{short_type_name(type)}, nullptr});
    if (step->from == 0) break;
  }
  std::ranges::reverse(path.steps);
  return "The program reaches it by " + path.text() + ".\n";
}

}  // namespace heapling::core
