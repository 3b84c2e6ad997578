#include "anesim/compiler/transforms/legalize/matmul_to_conv.hpp"

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {

Graph transforms::matmul_to_conv(const Graph& graph, Bytes sram_size, Remarks& remarks) {
  // The steps of a recurrent cell come from one node of the model, and share one transposed weight.
  std::map<std::pair<NodeId, std::vector<int>>, NodeId> transposed;
  return rewrite(graph, [&](Builder& b, const Node& node, NodeId /*id*/) -> std::optional<NodeId> {
    if (node.op != Op::matmul || node.on_host || is_routed(node) || !b.is_constant(node.inputs[1]))
      return std::nullopt;
    const Shape weight = b.shape(node.inputs[1]);
    const Shape matrix(weight.end() - 2, weight.end());
    if (element_count(weight) != element_count(matrix) || b.rank(node.inputs[0]) != node.rank())
      return std::nullopt;

    const Bytes size = engine_bytes(b[node.inputs[1]]);
    const std::vector<std::string> nodes{graph.label(node)};
    if (size >= sram_size) {
      remarks.missed(
          "resident-weight", nodes,
          {fmt::format("its {} weight is not under the {} working set, so it is a tiled matmul",
                       size, sram_size),
           "", size});
      return std::nullopt;
    }
    remarks.applied(
        "resident-weight", nodes,
        {fmt::format("its {} weight is under the {} working set, so it is a 1x1 convolution", size,
                     sram_size),
         "", size});
    Node conv = node;
    conv.op = Op::conv;
    conv.attrs = {{"channels_last", 1}};
    if (node.sums_integers()) conv.attrs.set({"integer", 1});
    b.set_origin(b[node.inputs[1]].name, {});
    const auto [entry, is_new] = transposed.try_emplace({node.inputs[1], node.sources});
    if (is_new) entry->second = b.swap_last_axes(b.reshape(node.inputs[1], matrix));
    conv.inputs[1] = entry->second;
    return b.append(std::move(conv));
  });
}

}  // namespace anesim::compiler
