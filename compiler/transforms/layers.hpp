// Questions about one node that several passes ask. A layer is a node that runs on the engine,
// together with the operators that have been fused into it.
#pragma once

#include <optional>
#include <string>

#include "anesim/base/units.hpp"
#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler {

/// The size of the node's result as the engine stores it.
inline Bytes engine_bytes(const Node& node) {
  return Bytes(node.size() * size_of(engine_dtype(node.type.dtype)));
}

/// Whether the node does more than its bare operator: it has an epilogue or quantised operands.
inline bool has_fused_stages(const Node& node) {
  return node.epilogue != Epilogue{} || !node.dequantise.empty() || node.sums_integers();
}

/// Lists for reports the fusion stages that a layer uses, such as "remap, gain-offset, relu".
std::string describe_stages(const Graph& graph, const Node& node);

/// A layer that only copies `x` and takes the place of `node`, ready to be given fusion stages.
Node identity_layer(const Node& node, NodeId x);

/// Whether `node` is a cast to a float that the engine can skip, because it stores the input
/// either as fp16 already or as bytes that fp16 holds exactly.
bool is_exact_cast(const Graph& graph, const Node& node);

/// The scale and zero point of a quantise or dequantise node, if a descriptor can hold them: the
/// integers have 8 bits, and the whole tensor shares one known, positive scale and one zero point.
std::optional<Affine> affine_of(const Builder& b, const Node& node);

/// The format whose rate and energy a product has, which is that of its wider operand.
NumberFormat arithmetic_of(const Graph& graph, const Node& product);

/// The attributes of a copy that is not of fp16, which is all that overflows in the engine's
/// slices.
Attrs without_slice_hazard(const Attrs& attrs);

/// The axis of the output channels in the weights of a convolution or a matrix product.
int64_t weight_channel_axis(const Builder& b, const Node& product);

/// The axis of the output channels in the result of a convolution or a matrix product.
int64_t result_channel_axis(const Node& product);

}  // namespace anesim::compiler
