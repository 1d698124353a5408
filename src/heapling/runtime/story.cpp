#include "heapling/runtime/story.h"

#include "heapling/gc/collector.h"
#include "heapling/runtime/heap_walk.h"
#include "heapling/runtime/locator.h"

namespace heapling::core {
namespace {

std::string whereabouts(Collector& gc, const Violation& violation) {
  std::string text;
  if (violation.slot != nullptr) {
    text += "The reference is at " + locate(gc, violation.slot).text() + ".\n";
  }
  if (violation.object) {
    text += "The object is at " + locate(gc, violation.object.address()).text() + ".\n";
  }
  // If the object is gone, the one that refers to it is what the program can still reach.
  RetainingPath path = shortest_path(gc, violation.object);
  if (path.steps.empty() && violation.slot != nullptr) {
    if (const auto holder = locate(gc, violation.slot).object) {
      path = shortest_path(gc, {offset_of(holder->address)});
    }
  }
  return path.steps.empty() ? text : text + "The program reaches it by " + path.text() + ".\n";
}

}  // namespace

std::string tell_story(Collector& gc, const Violation& violation) {
  return whereabouts(gc, violation);
}

}  // namespace heapling::core
