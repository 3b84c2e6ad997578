#include "anesim/compiler/views/prepare_views.hpp"

#include <set>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/transforms/layers.hpp"
#include "anesim/compiler/views/storage_map.hpp"

namespace anesim::compiler {
namespace {

/// The map from a node to the start of the chain of reshapes, transposes and expands that made it.
IndexMap map_through_movement(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const bool moves = !node.on_host &&
                     (node.op == Op::reshape || node.op == Op::transpose || node.op == Op::expand);
  return moves ? map_of_result(node, std::array{map_through_movement(graph, node.inputs[0])})
               : IndexMap(id, node.shape());
}

/// Heads share a matrix where the last factor of the right-hand operand's head axis has a stride of
/// 0.
std::optional<NodeId> share_matrices(Builder& b, const Node& node, Remarks& remarks) {
  const int64_t rank = node.rank();
  if (node.op != Op::matmul || rank < 3 || b.rank(node.inputs[0]) != rank ||
      b.rank(node.inputs[1]) != rank)
    return std::nullopt;
  const int64_t axis = rank - 3;
  Shape left = b.shape(node.inputs[0]);
  Shape right = b.shape(node.inputs[1]);
  const IndexMap map = map_through_movement(b.graph(), node.inputs[1]);
  const Factors& heads = map.patches().front().axes[axis];
  if (map.patches().size() > 1 || heads.empty() || heads.back().stride != 0 ||
      left[axis] != right[axis])
    return std::nullopt;

  const int64_t sharing = heads.back().size;
  left[axis] /= sharing;
  left[axis + 1] *= sharing;
  Node product = node;
  product.epilogue.transpose.clear();
  product.inputs[0] = b.reshape(node.inputs[0], left);
  product.inputs[1] = b.slice(node.inputs[1], axis, 0, left[axis], sharing);
  remarks.applied(
      "shared-heads", {b.graph().label(node)},
      {fmt::format(
           "each {} heads share a matrix and become rows of one product, so it is read once",
           sharing),
       "", engine_bytes(b[node.inputs[1]])});
  const NodeId y = b.reshape(b.append(std::move(product)), node.inner_shape());
  return node.epilogue.transpose.empty() ? y : b.transpose(y, node.epilogue.transpose);
}

NodeId concat_of_copies(Builder& b, Node concat, const std::vector<bool>& needs_copy) {
  for (std::size_t i = 0; i < concat.inputs.size(); ++i) {
    NodeId& part = concat.inputs[i];
    if (needs_copy[i])
      part = b.append({.op = Op::reshape,
                       .inputs = {part},
                       .attrs = {{"shape", b.shape(part)}, {"copy", 1}},
                       .name = concat.name,
                       .sources = concat.sources});
  }
  return b.append(std::move(concat));
}

/// A sliding window may drop its oldest rows before it appends or after. Only the second spelling
/// leaves the old rows in their places.
Graph with_windows_as_slices(const Graph& graph) {
  std::set<NodeId> windows;
  for (const State& state : graph.states) {
    const NodeId id = graph.outputs[state.output].node;
    if (graph[id].op != Op::concat || graph[id].on_host) continue;
    const Node& kept = graph[graph[id].inputs[0]];
    if (drops_first_rows(graph, kept, graph[id].attrs.integer("axis")) &&
        kept.inputs[0] == graph.inputs[state.input])
      windows.insert(id);
  }
  if (windows.empty()) return graph;
  return rewrite(graph, [&](Builder& b, Node node, NodeId id) -> std::optional<NodeId> {
    if (!windows.contains(id)) return std::nullopt;
    const int64_t axis = node.attrs.integer("axis");
    const int64_t dropped = b[node.inputs[0]].attrs.integer("start");
    node.inputs[0] = b[node.inputs[0]].inputs[0];
    return b.slice(b.concat(node.inputs, axis), axis, dropped, node.shape()[axis]);
  });
}

}  // namespace

Graph rewrite_for_views(const Graph& given, Remarks& remarks) {
  const Graph graph = with_windows_as_slices(given);
  std::vector<bool> is_output(graph.nodes.size());
  for (const Output& output : graph.outputs) is_output[output.node] = true;
  std::vector<NodeId> old_state(graph.nodes.size(), -1);
  for (const State& state : graph.states) {
    old_state[all_rows_of(graph, state)] = graph.inputs[state.input];
    is_output[all_rows_of(graph, state)] = true;
  }

  return rewrite(graph, [&](Builder& b, const Node& node, NodeId id) -> std::optional<NodeId> {
    if (node.on_host) return std::nullopt;
    if (node.op != Op::concat || !is_output[id]) return share_matrices(b, node, remarks);
    std::vector<bool> needs_copy;
    for (const NodeId part : graph[id].inputs) {
      NodeId base = part;
      while (is_contiguous_view(graph, graph[base]) && !is_output[base])
        base = graph[base].inputs[0];
      const bool stored_elsewhere = graph[base].inputs.empty() || graph[base].on_host ||
                                    is_output[base] ||
                                    std::ranges::count(graph[id].inputs, part) > 1;
      // A state's old value that comes first is already where the new value will be.
      needs_copy.push_back(stored_elsewhere && (part != old_state[id] || !needs_copy.empty()));
    }
    if (old_state[id] < 0 && std::ranges::count(needs_copy, false) == 0) return std::nullopt;
    return concat_of_copies(b, node, needs_copy);
  });
}

}  // namespace anesim::compiler
