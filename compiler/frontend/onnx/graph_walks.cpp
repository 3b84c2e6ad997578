#include "anesim/compiler/frontend/onnx/graph_walks.hpp"

namespace anesim::compiler {

std::set<std::string_view> names_read(const OnnxNode& node) {
  std::set<std::string_view> read(node.inputs.begin(), node.inputs.end());
  for (const auto& branch : node.graphs) {
    const OnnxGraph& graph = *branch.second;
    std::set<std::string_view> inside;
    for (const OnnxValue& output : graph.outputs) inside.insert(output.name);
    for (const OnnxNode& inner : graph.nodes) inside.merge(names_read(inner));
    for (const OnnxValue& input : graph.inputs) inside.erase(input.name);
    for (const auto& initializer : graph.initializers) inside.erase(initializer.first);
    for (const OnnxNode& inner : graph.nodes) {
      for (const std::string& output : inner.outputs) inside.erase(output);
    }
    read.merge(inside);
  }
  read.erase("");
  return read;
}

std::vector<int> dependency_order(const OnnxGraph& graph) {
  std::map<std::string_view, int> producer;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const std::string& output : graph.nodes[i].outputs) {
      if (!output.empty() && !producer.emplace(output, i).second)
        refuse("'{}' is the output of two nodes, so its readers could mean either", output);
    }
  }
  Dag dag(static_cast<int>(graph.nodes.size()));
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const std::string_view input : names_read(graph.nodes[i])) {
      if (const auto found = producer.find(input); found != producer.end())
        dag.add_edge(found->second, i);
    }
  }
  auto order = dag.topological_order();
  if (!order) refuse("the model's nodes form a cycle");
  return *order;
}

void for_each_node(const OnnxGraph& graph, const std::function<void(const OnnxNode&)>& visit) {
  for (const OnnxNode& node : graph.nodes) {
    visit(node);
    for (const auto& branch : node.graphs) for_each_node(*branch.second, visit);
  }
}

void cut_graph(OnnxGraph& graph, const std::vector<std::string>& outputs) {
  std::vector<std::string_view> known;
  for (const OnnxValue& input : graph.inputs) known.emplace_back(input.name);
  for (const OnnxNode& node : graph.nodes)
    known.insert(known.end(), node.outputs.begin(), node.outputs.end());
  std::erase(known, "");
  std::vector<OnnxValue> chosen;
  std::set<std::string_view> needed;
  for (const std::string& item : outputs) {
    for (const std::string_view part : std::ranges::count(known, item) > 0
                                           ? std::vector<std::string_view>{item}
                                           : split(item, ',')) {
      const std::string_view name = std::ranges::count(known, part) > 0 ? part : trim(part);
      if (std::ranges::count(known, name) == 0)
        refuse("--outputs: the model has no tensor '{}'; did you mean '{}'?", printable(name),
               printable(nearest(name, known)));
      if (needed.insert(name).second) chosen.push_back({std::string(name)});
    }
  }
  std::vector<OnnxNode> kept;
  const std::vector<int> order = dependency_order(graph);
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    const OnnxNode& node = graph.nodes[*index];
    if (std::ranges::none_of(node.outputs,
                             [&](const std::string& name) { return needed.contains(name); }))
      continue;
    needed.merge(names_read(node));
    kept.push_back(node);
  }
  graph.values.insert(graph.values.end(), graph.outputs.begin(), graph.outputs.end());
  graph.outputs = std::move(chosen);
  graph.nodes.assign(kept.rbegin(), kept.rend());
}

}  // namespace anesim::compiler
