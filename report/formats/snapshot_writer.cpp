#include "heapling/report/formats/snapshot_writer.h"

#include <fmt/format.h>

#include "heapling/report/files/json_text.h"

namespace heapling {
namespace {

constexpr std::string_view kMeta = R"({
"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native",
"synthetic","concatenated string","sliced string","symbol","bigint"],
"string","number","number","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],
"string_or_number","node"],
"trace_function_info_fields":[],"trace_node_fields":[],"sample_fields":[],
"location_fields":["object_index","script_id","line","column"]})";

// Positions in those lists. Arrays are objects too: DevTools would file them all as "(array)".
constexpr std::uint64_t kNodeFields = 7;
constexpr int kObject = 3;
constexpr int kSynthetic = 9;
constexpr int kElement = 1;
constexpr int kProperty = 2;

}  // namespace

// V8 has one more node above the roots, so the graph's node i is the file's node i + 1.
void write_heap_snapshot(std::ostream& out, const HeapGraph& graph) {
  out << fmt::format(
      R"({{"snapshot":{{"meta":{},"node_count":{},"edge_count":{},"trace_function_count":0}},)",
      kMeta, graph.nodes.size() + 1, graph.edges.size() + 1);

  out << fmt::format("\n\"nodes\":[{},{},1,0,1,0,0", kSynthetic, graph.names.size());
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const HeapGraph::Node& node = graph.nodes[i];
    out << fmt::format("\n,{},{},{},{},{},0,0", i == 0 ? kSynthetic : kObject, node.type,
                       (2 * i) + 3, node.size.count, node.edges);
  }

  out << fmt::format("],\n\"edges\":[{},1,{}", kElement, kNodeFields);
  for (const HeapGraph::Edge& edge : graph.edges) {
    out << fmt::format("\n,{},{},{}", edge.element ? kElement : kProperty, edge.label,
                       kNodeFields * (edge.to + 1));
  }

  out << "],\n"
      << R"("trace_function_infos":[],"trace_tree":[],"samples":[],"locations":[],"strings":[)";
  for (const std::string& name : graph.names) out << json_string(name) << ",\n";
  out << "\"\"]}\n";
}

}  // namespace heapling
