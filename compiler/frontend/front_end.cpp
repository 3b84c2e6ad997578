#include "anesim/compiler/frontend/front_end.hpp"

namespace anesim::compiler {

std::vector<std::string> inputs_behind(const Graph& graph, NodeId id) {
  const std::vector<bool> reached = graph.dag().ancestors(std::array{id});
  std::vector<std::string> found;
  for (const NodeId input : graph.inputs) {
    if (reached[input]) found.push_back(graph[input].name);
  }
  return found;
}

std::string describe_uses(const std::map<std::string, std::vector<std::string>>& found) {
  std::vector<std::string> parts;
  parts.reserve(found.size());
  for (const auto& [op, nodes] : found) {
    parts.push_back(
        fmt::format("{} (node '{}'{})", op, nodes[0],
                    nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : ""));
  }
  return join(parts, ", ");
}

void check_input_dtype(const std::string& name, DType dtype, const Tensor& given) {
  if (given.dtype() == dtype || (is_float(dtype) && is_float(given.dtype()))) return;
  const bool exact = !is_float(dtype) && !is_float(given.dtype()) &&
                     given.cast(dtype).to_vector<double>() == given.to_vector<double>();
  if (!exact)
    refuse("--input {}: the model takes {} and the file holds {}; convert it with astype()", name,
           name_of(dtype), name_of(given.dtype()));
}

}  // namespace anesim::compiler
