// graph_verifier.h: checks a stop-the-world collector that it knows nothing about.
//
// Invariant "same graph": after a collection the roots reach the same objects as before, with the
// same contents and the same references between them. Only their addresses may differ.
//
// It records the graph before the collection, and compares it afterwards, before any mutator runs.
// Each reference is checked before it is followed, so a mistake gives a message and not a crash.
// After a failure it writes the recorded graph back, for the threads that have yet to hear of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapling/gc/stop_the_world/stopped_heap.h"
#include "heapling/inspect/reachability.h"
#include "heapling/inspect/violation.h"

namespace heapling::core {

// All of its calls throw Violation.
class GraphVerifier {
 public:
  explicit GraphVerifier(const StoppedHeap& heap);

  void record();
  void compare();

  // What the collector does meanwhile.
  void visiting(Object object);
  void marked(Object object);
  void moved(Object from, Object to);
  void freed(Range memory);
  // And between collections.
  void handed_out(Range memory);

 private:
  using Number = std::uint32_t;  // of a node; 0 for none

  struct Edge {
    AnySlot slot;     // before the collection
    Number from = 0;  // 0 for a root
    Number to = 0;
    const RootStack* stack;  // for a local root
    bool weak = false;
  };
  struct Node {
    Object before{};
    Object moved_to{};          // by the collector's own account
    Object after{};             // where a reference has been found to lead
    std::size_t contents = 0;   // an index into contents_
    std::size_t first_in = 0;   // the edge by which it was first reached
    std::size_t first_out = 0;  // its own edges follow each other
    bool strong = false;
    bool young = false;
    bool had_mark = false;  // from before this collection
    bool marked = false;
    bool visited = false;
    bool visited_late = false;  // at its old place, after it had moved
  };

  // Recording and comparing (graph_verifier.cpp).
  Object add_edge(const Reference& reference, bool weak);
  void follow(const Edge& edge, Object found, std::vector<Number>& pending);
  std::optional<std::size_t> first_change(const Node& node, Object found) const;
  void check_old_marks();
  void parse_spaces();
  bool starts_object(Object place) const;
  bool holds(Object place, Number number) const;
  Range extent(const Node& node, Object place) const {
    return {place.offset, place.offset + header_of(node).words()};
  }
  Header header_of(const Node& node) const { return {contents_[node.contents]}; }
  Number& number_at(Object place) const;

  // Saying what went wrong (graph_diagnosis.cpp).
  [[noreturn]] void explain(const Edge& edge, Object found);
  [[noreturn]] void explain_visit(Object place);
  [[noreturn]] void explain_overwriting(const Node& victim, Object place);
  void blame_gaps();
  [[noreturn]] void fail(const Edge& edge, const char* complaint, const std::string& how);
  [[noreturn]] void fail(const char* invariant, const std::string& complaint,
                         const std::string& details);
  std::string describe_change(const Node& node, Object found) const;
  std::string why_stale(const Edge& edge) const;
  std::string why_lost(const Edge& edge) const;
  bool crosses_generations(const Edge& edge) const;
  std::string why_not_remembered(const Edge& edge) const;
  std::string what_is_at(Object place) const;
  std::string address(Words place) const;
  std::string name(const Node& node) const;
  std::string name(const Edge& edge) const;
  std::string step_name(const Edge& edge) const;
  std::string path_to(const Edge& edge) const;

  const StoppedHeap& heap_;
  bool collecting_ = false;
  bool marking_ = false;  // this collection has marked something
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<std::uint64_t> contents_;
  std::vector<Range> freed_;  // in this collection
  Mapping numbers_;           // for each word of the heap, the node that starts there
  MarkBitmap starts_;         // of objects and gaps
  std::vector<Range> unparsed_;
  std::vector<bool> in_use_;  // for each word: it survived, or has been handed out since
};

}  // namespace heapling::core
