#include "anesim/compiler/ir/ops.hpp"

#include <cmath>
#include <list>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::compiler {
namespace {

void check_affine(const Affine& affine, DType dtype) {
  if (!(affine.scale > 0) || std::isinf(affine.scale))
    refuse("the scale {} is not positive and finite", affine.scale);
  const QuantisedRange range = quantised_range({.type = {dtype}});
  if (affine.zero < range.low || affine.zero > range.high)
    refuse("the zero point {} is outside {}", affine.zero, name_of(dtype));
}

void check_quantisation(const Graph& graph, const Node& node) {
  const int64_t bits = node.attrs.integer("bits", 8);
  if (bits < 2 || bits > 8) refuse("narrow codes have 2 to 8 bits, not {}", bits);
  const bool product = is_product(node.op);
  if (node.dequantise.size() > (is_compute(node.op) ? node.arguments().size() : 0))
    refuse("{} cannot dequantise {} arguments", name_of(node.op), node.dequantise.size());
  for (std::size_t i = 0; i < node.dequantise.size(); ++i) {
    const DType dtype = graph[node.inputs[i]].type.dtype;
    if (is_8_bit(dtype)) check_affine(node.dequantise[i], dtype);
    if (product && node.dequantise[i].scale != 1 && (i == 0 || node.sums_integers()))
      refuse("a product reads codes with a scale of 1; its gain holds the scales");
  }
  if (node.sums_integers() && !(product && is_8_bit(graph[node.inputs[0]].type.dtype)))
    refuse("only a product of 8-bit codes sums integers");
  if (!node.epilogue.requantise) return;
  if (!is_8_bit(node.type.dtype))
    refuse("it requantises to i8 or u8, not {}", name_of(node.type.dtype));
  check_affine(*node.epilogue.requantise, node.type.dtype);
}

}  // namespace

Type infer_type(const Graph& graph, const Node& node) {
  const OpTraits& op = traits_of(node.op);
  const std::size_t count = node.arguments().size();
  if (count < op.min_arguments || count > op.max_arguments)
    refuse("{} cannot take {} inputs", name_of(node.op), count);
  std::vector<const Type*> types;
  types.reserve(count);
  check_quantisation(graph, node);
  std::list<Type> dequantised;
  for (const NodeId argument : node.arguments()) {
    const Type& own = graph[argument].type;
    types.push_back(reads_quantised(node, types.size(), own.dtype)
                        ? &dequantised.emplace_back(Type{DType::f32, own.shape})
                        : &own);
  }
  Type type = op.infer(node, types);
  if (node.epilogue.requantise) type.dtype = node.type.dtype;
  check_tensor_size(type.shape);

  if (node.epilogue != Epilogue{} && !is_compute(node.op))
    refuse("{} has no epilogue", name_of(node.op));
  for (const NodeId coefficient : std::span(node.inputs).subspan(count)) {
    if (broadcast_shapes(type.shape, graph[coefficient].shape()) != type.shape) {
      refuse("its gain and offset must broadcast to {}", format_shape(type.shape));
    }
  }
  if (!node.epilogue.transpose.empty()) {
    infer::need_permutation(node.epilogue.transpose, type);
    type.shape = permuted(type.shape, node.epilogue.transpose);
  }
  if (node.stored.in_blocks() &&
      (node.stored.axis < 0 || node.stored.axis >= std::ssize(type.shape)))
    refuse("it has no axis {} to cut into blocks", node.stored.axis);
  return type;
}

}  // namespace anesim::compiler
