#include "anesim/compiler/transforms/fuse/epilogue_op.hpp"

namespace anesim::compiler {
namespace {

/// Matches arithmetic between a tensor and a constant that varies along at most one axis. A weight
/// that is trained counts as a constant, since it does not change during a step.
std::optional<EpilogueOp> as_gain_offset(Builder& b, const Node& node,
                                         const std::vector<bool>& is_trained) {
  const auto is_fixed = [&](std::size_t i) {
    return b.is_constant(node.inputs[i]) ||
           (is_trained[node.inputs[i]] && b[node.inputs[i]].size() < node.size());
  };
  const bool constant_first = b.is_constant(node.inputs[0]) || !is_fixed(1);
  const NodeId constant = node.inputs[constant_first ? 0 : 1];
  EpilogueOp op{EpilogueStage::gain_offset, node.inputs[constant_first ? 1 : 0]};
  if (!is_fixed(constant_first ? 0 : 1) || b[op.input].shape() != node.shape() ||
      !varying_axis(b[constant].shape(), node.rank())) {
    return std::nullopt;
  }
  const auto fp32 = [&] { return b.cast(constant, DType::f32); };
  if (node.is(BinaryFn::add)) {
    op.offset = fp32();
  } else if (node.is(BinaryFn::mul)) {
    op.gain = fp32();
  } else if (node.is(BinaryFn::sub) && constant_first) {
    op.offset = fp32();
    op.gain = b.scalar(-1, DType::f32);
  } else if (node.is(BinaryFn::sub)) {
    op.offset = b.unary(UnaryFn::neg, fp32());
  } else if (node.is(BinaryFn::div) && !constant_first) {
    op.gain = b.unary(UnaryFn::reciprocal, fp32());
  } else {
    return std::nullopt;
  }
  return op;
}

}  // namespace

std::optional<EpilogueOp> as_epilogue_op(Builder& b, const Node& node,
                                         const std::vector<bool>& is_trained) {
  using enum EpilogueStage;
  // Of the nodes that have an epilogue, only the identity layers that `quantise` makes can move.
  if (node.on_host || node.epilogue != Epilogue{.requantise = node.epilogue.requantise})
    return std::nullopt;
  const NodeId x = node.inputs[0];
  if (node.epilogue.requantise) {
    if (!node.is(UnaryFn::identity)) return std::nullopt;
    return EpilogueOp{.stage = requantise, .input = x, .requantise = node.epilogue.requantise};
  }
  if (node.op == Op::transpose)
    return EpilogueOp{.stage = transpose, .input = x, .transpose = node.attrs.list("order")};
  if (!is_float(node.type.dtype)) return std::nullopt;
  if (node.is(UnaryFn::neg))
    return EpilogueOp{.stage = gain_offset, .input = x, .gain = b.scalar(-1, DType::f32)};
  // A step function must read an input that has been rounded to fp16, as in a layer of its own.
  // Inside an epilogue, 41 * (1 / 41) is just under 1, and would floor to 0.
  if (node.is(UnaryFn::floor) || node.is(UnaryFn::ceil) || node.is(UnaryFn::round) ||
      node.is(UnaryFn::sign))
    return std::nullopt;
  if (node.op == Op::unary) return EpilogueOp{activation, x, node.unary()};
  if (node.op == Op::binary) return as_gain_offset(b, node, is_trained);
  return std::nullopt;
}

std::optional<int64_t> varying_axis(const Shape& shape, int64_t rank) {
  const auto varying = std::ranges::count_if(shape, [](int64_t size) { return size > 1; });
  if (varying > 1) return std::nullopt;
  return varying == 0 ? -1 : std::ranges::max_element(shape) - shape.end() + rank;
}

void add_gain_offset(Builder& b, Node& layer, const EpilogueOp& op) {
  std::optional<NodeId> gain;
  std::optional<NodeId> offset;
  if (layer.epilogue.has_gain) gain = layer.gain();
  if (layer.epilogue.has_offset) offset = layer.offset();
  if (op.gain) {
    gain = gain ? b.binary(BinaryFn::mul, *gain, *op.gain) : *op.gain;
    if (offset) offset = b.binary(BinaryFn::mul, *offset, *op.gain);
  }
  if (op.offset) offset = offset ? b.binary(BinaryFn::add, *offset, *op.offset) : *op.offset;

  layer.inputs.resize(layer.arguments().size());
  if (gain) layer.inputs.push_back(*gain);
  if (offset) layer.inputs.push_back(*offset);
  layer.epilogue.has_gain = gain.has_value();
  layer.epilogue.has_offset = offset.has_value();
}

}  // namespace anesim::compiler
