#include "anesim/compiler/transforms/autodiff/differentiate.hpp"

#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/transforms/autodiff/backward.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

/// Sums `gradient` over the axes along which a value of `shape` was broadcast.
NodeId summed_to(Builder& b, NodeId gradient, const Shape& shape) {
  gradient = b.with_rank(gradient, std::ssize(shape));
  const int64_t added = b.rank(gradient) - std::ssize(shape);
  Shape axes;
  for (int64_t axis = 0; axis < b.rank(gradient); ++axis) {
    if (b.shape(gradient)[axis] > 1 && (axis < added || shape[axis - added] == 1))
      axes.push_back(axis);
  }
  return b.reshape(axes.empty() ? gradient : b.reduce(ReduceFn::sum, gradient, axes), shape);
}

/// A layer works in the order in which its first input is stored, so a view goes second.
NodeId sum_of(Builder& b, NodeId x, NodeId y) {
  return is_movement(b[x].op) ? b.binary(BinaryFn::add, y, x) : b.binary(BinaryFn::add, x, y);
}

/// A quantised value counts, so that the gradient's way back is refused there and does not end in
/// silence.
std::vector<bool> depending_on(const Graph& graph, std::span<const NodeId> wanted) {
  std::vector<bool> depends(graph.size());
  for (const NodeId id : wanted) depends[id] = true;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if ((is_float(node.type.dtype) || node.op == Op::quantise) &&
        std::ranges::any_of(node.inputs, [&](NodeId input) { return depends[input]; }))
      depends[id] = true;
  }
  return depends;
}

}  // namespace

int add_later_source(Graph& graph, isa::StepPhase phase, const std::string& name) {
  const int index = static_cast<int>(graph.sources.size());
  graph.sources.push_back(
      {.name = fmt::format("{}/{}", name_of(phase), name), .phase = phase, .turn = index + 1});
  return index;
}

std::vector<std::optional<NodeId>> differentiate(Graph& graph, NodeId result, NodeId gradient,
                                                 std::span<const NodeId> wanted) {
  const std::vector<bool> depends = depending_on(graph, wanted);
  std::vector<std::optional<NodeId>> gradients(graph.size());
  if (depends[result]) gradients[result] = gradient;
  Builder b(graph);
  const NodeId first_new = graph.size();
  for (NodeId id = result; id >= 0; --id) {
    if (!gradients[id] || graph[id].inputs.empty()) continue;
    const Backward at{b, graph[id], id, gradients[id].value_or(0)};
    const std::string label = graph.label(at.node);
    within(fmt::format("node '{}'", label), [&] {
      const auto rule = traits_of(at.node.op).gradient;
      if (rule == nullptr || has_fused_stages(at.node))
        refuse("its {} has no gradient; train only the weights after it, with --trainable",
               name_of(at.node.op));
      // The weights come first, so that the gradient for the layer before is the last to be made.
      for (std::size_t i = at.node.inputs.size(); i-- > 0;) {
        const NodeId input = at.in(i);
        if (!depends[input]) continue;
        const int source =
            add_later_source(graph, isa::StepPhase::backward, fmt::format("{}:{}", label, i));
        b.set_origin(graph.sources[source].name, {source});
        const NodeId own = summed_to(b, rule(at, i), b.shape(input));
        gradients[input] = gradients[input] ? sum_of(b, gradients[input].value_or(0), own) : own;
      }
    });
  }
  for (NodeId id = first_new; id < graph.size(); ++id)
    graph.macs = checked_add(graph.macs, macs_of(graph, graph[id]));
  std::vector<std::optional<NodeId>> found;
  for (const NodeId id : wanted) found.push_back(gradients[id]);
  return found;
}

}  // namespace anesim::compiler
