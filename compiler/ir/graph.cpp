#include "anesim/compiler/ir/graph.hpp"

#include "anesim/compiler/ir/ops.hpp"

namespace anesim::compiler {

Dag Graph::dag() const {
  Dag dag(size());
  for (NodeId id = 0; id < size(); ++id) {
    for (const NodeId input : nodes[id].inputs) dag.add_edge(input, id);
  }
  return dag;
}

std::vector<int> Graph::use_counts() const {
  std::vector<int> uses(nodes.size());
  for (const Node& node : nodes) {
    for (const NodeId input : node.inputs) ++uses[input];
  }
  for (const Output& output : outputs) ++uses[output.node];
  return uses;
}

std::vector<std::string> Graph::source_names(const Node& node) const {
  std::vector<std::string> found;
  found.reserve(node.sources.size());
  for (const int source : node.sources) found.push_back(sources.at(source).name);
  return found;
}

void verify_graph(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    within(graph.label(node), [&] {
      if (std::ranges::any_of(node.inputs,
                              [&](NodeId input) { return input < 0 || input >= id; })) {
        refuse("it comes before one of its inputs");
      }
      if (infer_type(graph, node) != node.type)
        refuse("its type is not the one its operator gives");
    });
  }
  for (const Output& output : graph.outputs) {
    if (output.node < 0 || output.node >= graph.size())
      refuse("the output '{}' names no node", output.name);
  }
}

const Source& Graph::main_source(const Node& node) const {
  static const Source kNone;
  return node.sources.empty() ? kNone : sources.at(node.sources.front());
}

Graph without_dead_nodes(Graph graph) {
  std::vector<bool> live(graph.nodes.size());
  for (const NodeId input : graph.inputs) live[input] = true;
  for (const Output& output : graph.outputs) live[output.node] = true;
  // Nodes follow their inputs, so one sweep backwards finds them all.
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (const NodeId input : graph[id].inputs) live[input] = true;
  }

  std::vector<NodeId> moved(graph.nodes.size());
  NodeId kept = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    for (NodeId& input : graph.nodes[id].inputs) input = moved[input];
    if (kept != id) graph.nodes[kept] = std::move(graph.nodes[id]);
    moved[id] = kept++;
  }
  graph.nodes.resize(kept);
  for (NodeId& input : graph.inputs) input = moved[input];
  for (Output& output : graph.outputs) output.node = moved[output.node];
  return graph;
}

}  // namespace anesim::compiler
