#include "anesim/compiler/lower/channels_last.hpp"

#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/ir/stored_value.hpp"

namespace anesim::compiler {
namespace {

/// The axis of the buffer's own shape that should be innermost for this use of it, if any.
std::optional<int64_t> wanted_axis(const Network& network, const Layer& layer, isa::Role role,
                                   const Buffer& buffer) {
  const isa::Target::Layout& keys = network.target.layout;
  const Node& node = network.graph[layer.node];
  if (role == isa::Role::kernel) {
    const bool are_filters = node.op == Op::conv && buffer.kind == Buffer::Kind::constant;
    return keys.filters_last && are_filters ? std::optional(0) : std::nullopt;
  }
  const bool is_image = layer.task.has_window() && !isa::is_coefficient(role) &&
                        node.op != Op::matmul && !is_channels_last(node);
  return keys.channels_last && is_image && network.graph[buffer.node].rank() > 2 ? std::optional(1)
                                                                                 : std::nullopt;
}

template <class Visit>
void for_each_patch(Network& network, Visit visit) {
  for (const Layer& layer : network.layers) {
    for (const LayerOperand& operand : layer.operands) {
      for (const Patch& patch : operand.map.patches())
        visit(layer, operand.role, patch, network.buffers[patch.buffer]);
    }
  }
}

void keep_rows(Buffer& buffer) { buffer.shape.channels = buffer.shape.positions = 0; }

}  // namespace

void choose_channels_last(Network& network) {
  for_each_patch(network, [&](const Layer& layer, isa::Role role, const Patch&, Buffer& buffer) {
    const std::optional<int64_t> axis = wanted_axis(network, layer, role, buffer);
    const Shape shape = stored_shape(network.graph[buffer.node]);
    if (!axis || *axis >= std::ssize(shape)) return;
    const int64_t positions = element_count(std::span(shape).subspan(*axis + 1));
    if (shape[*axis] == 1 || positions == 1) return;
    buffer.shape.channels = shape[*axis];
    buffer.shape.positions = positions;
  });
  for_each_patch(network, [](const Layer&, isa::Role, const Patch& patch, Buffer& buffer) {
    if (buffer.shape.channels > 0 && !allows_channels_last(patch, buffer.shape)) keep_rows(buffer);
  });

  const auto check = [&](const std::vector<Binding>& bindings) {
    for (const Binding& binding : bindings) {
      Buffer& buffer = network.buffers[binding.buffer];
      if (network.graph[binding.laid_out_as].shape() != network.graph[buffer.node].shape())
        keep_rows(buffer);
    }
  };
  check(network.inputs);
  check(network.outputs);
  for (const Layer& layer : network.layers) check(layer.bindings);
}

}  // namespace anesim::compiler
