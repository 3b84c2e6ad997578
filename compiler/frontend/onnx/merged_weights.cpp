#include "anesim/compiler/frontend/onnx/merged_weights.hpp"

namespace anesim::compiler {
namespace {

std::map<std::string, int> reader_counts(const OnnxGraph& graph) {
  std::map<std::string, int> counts;
  for (const OnnxNode& node : graph.nodes) {
    if (node.op_type == "Shape" || node.op_type == "Size") continue;
    for (const std::string& input : node.inputs) ++counts[input];
  }
  return counts;
}

}  // namespace

OnnxModel with_copies_as_initializers(OnnxModel model) {
  OnnxGraph& graph = model.graph;
  std::map<std::string, int> readers = reader_counts(graph);
  std::erase_if(graph.nodes, [&](const OnnxNode& node) {
    if (node.op_type != "Identity" || node.inputs.size() != 1 || node.outputs.size() != 1)
      return false;
    const auto source = graph.initializers.find(node.inputs[0]);
    return source != graph.initializers.end() && readers[source->first] > 1 &&
           graph.initializers.emplace(node.outputs[0], source->second).second;
  });
  return model;
}

void warn_of_shared_weights(const OnnxGraph& graph, const Graph& imported, Remarks& remarks) {
  std::vector<std::string> shared;
  for (const auto& [name, count] : reader_counts(graph)) {
    const auto found = imported.initial.find(name);
    if (count > 1 && found != imported.initial.end() && found->second.is_known())
      shared.push_back(name);
  }
  if (shared.empty()) return;
  remarks.warn(fmt::format(
      "several nodes share '{}'{}, and train it as one weight; if the exporter merged equal "
      "weights, export with optimize=False",
      shared[0], shared.size() > 1 ? fmt::format(" and {} more", shared.size() - 1) : ""));
}

}  // namespace anesim::compiler
