#include "anesim/compiler/transforms/legalize/experts.hpp"

#include <cmath>
#include <map>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

/// The right operand of a product, as matrices that a gather picks from a constant stack.
struct PickedMatrices {
  NodeId gather = 0;
  bool transposed = false;
};

bool swaps_last_axes(const Node& node) {
  Shape order = axis_range(0, node.rank());
  std::swap(order.back(), order[order.size() - 2]);
  return node.op == Op::transpose && node.attrs.list("order") == order;
}

/// Looks through the reshapes and transposes that leave the matrices whole and in their order.
std::optional<PickedMatrices> picked_matrices(const Builder& b, NodeId id) {
  const auto matrix_of = [&](NodeId each) {
    return Shape(b[each].shape().end() - 2, b[each].shape().end());
  };
  for (bool transposed = false;; id = b[id].inputs[0]) {
    const Node& node = b[id];
    if (node.inputs.empty() || b.rank(node.inputs[0]) < 2) return std::nullopt;
    if (node.op == Op::gather) {
      const bool picks = b.is_constant(node.inputs[0]) && b.rank(node.inputs[0]) == 3 &&
                         node.attrs.integer("axis") == 0 && is_float(node.type.dtype);
      return picks ? std::optional(PickedMatrices{id, transposed}) : std::nullopt;
    }
    if (swaps_last_axes(node)) {
      transposed = !transposed;
    } else if (node.op != Op::reshape || matrix_of(id) != matrix_of(node.inputs[0])) {
      return std::nullopt;
    }
  }
}

/// The last axis of the indices holds the choices of one token, which differ from each other.
int64_t expected_experts(const Node& indices, int64_t experts) {
  const int64_t each =
      indices.rank() > 0 && indices.shape().back() <= experts ? indices.shape().back() : 1;
  const auto all = static_cast<double>(experts);
  const int64_t tokens = indices.size() / each;
  return std::llround(all * (1 - std::pow(1 - static_cast<double>(each) / all, tokens)));
}

/// The host sets a routed product's addresses, so the indices must be the host's.
NodeId on_the_host(Builder& b, NodeId indices) {
  const Node node = b[indices];
  if (node.op == Op::input || !engine_has(node.op)) return indices;
  const DType other = node.type.dtype == DType::i32 ? DType::i64 : DType::i32;
  return b.append({.op = Op::cast,
                   .inputs = {indices},
                   .attrs = {{"to", std::string(name_of(other))}},
                   .on_host = true,
                   .name = node.name + ".host",
                   .sources = node.sources});
}

}  // namespace

Graph transforms::route_experts(const Graph& graph, Remarks& remarks) {
  std::map<NodeId, NodeId> hosted;
  return rewrite(graph, [&](Builder& b, const Node& node, NodeId /*id*/) -> std::optional<NodeId> {
    if (node.op != Op::matmul || node.inputs.size() > 2 || has_fused_stages(node))
      return std::nullopt;
    const std::optional<PickedMatrices> picked = picked_matrices(b, node.inputs[1]);
    if (!picked) return std::nullopt;
    NodeId stack = b[picked->gather].inputs[0];
    NodeId indices = b[picked->gather].inputs[1];
    while (b[indices].op == Op::reshape) indices = b[indices].inputs[0];
    const int64_t rows = node.shape()[node.rank() - 2];
    const int64_t columns = node.shape().back();
    const int64_t choices = b[indices].size();
    // The choices must not be broadcast against other rows.
    if (node.size() != choices * rows * columns) return std::nullopt;

    const int64_t experts = b.shape(stack)[0];
    const int64_t groups = expected_experts(b[indices], experts);
    const int64_t group_rows = ceil_div(choices, groups) * rows;
    remarks.applied(
        "routed", {graph.label(node)},
        {fmt::format(
             "its {} choices are expected to reach {} of its {} experts, and it reads only those",
             choices, groups, experts),
         "", engine_bytes(b[stack])});
    if (!hosted.contains(indices)) hosted[indices] = on_the_host(b, indices);
    if (picked->transposed) stack = b.swap_last_axes(stack);
    Shape shape = node.shape();
    const int64_t depth = shape.back() = b.shape(node.inputs[0]).back();
    NodeId x = b.reshape(b.expand(node.inputs[0], shape), {choices * rows, depth});
    x = b.reshape(b.pad_axis(x, 0, 0, groups * group_rows - choices * rows),
                  {groups, group_rows, depth});
    b.absorb(picked->gather);
    const NodeId y = b.add(Op::matmul, {x, stack, hosted[indices]}, {{"rows_per_choice", rows}});
    return b.reshape(b.slice(b.reshape(y, {groups * group_rows, columns}), 0, 0, choices * rows),
                     node.shape());
  });
}

}  // namespace anesim::compiler
