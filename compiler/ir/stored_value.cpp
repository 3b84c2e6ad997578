#include "anesim/compiler/ir/stored_value.hpp"

namespace anesim::compiler {

DType stored_dtype(const Node& node) {
  if (node.attrs.has("wide")) return DType::f32;
  return node.stored == StoredAs{} ? engine_dtype(node.type.dtype)
                                   : traits_of(node.stored.format).dtype;
}

Shape stored_shape(const Node& node) {
  Shape shape = node.shape();
  if (const auto& [format, axis] = node.stored; node.stored.in_blocks())
    shape.at(axis) = packed_length(format, shape.at(axis));
  return shape;
}

Tensor stored_elements(const Node& node, const Tensor& value) {
  if (!node.stored.in_blocks() || node.attrs.has("wide")) return value.cast(stored_dtype(node));
  // A layer rounds its result to fp16 before it makes blocks, and the compiler need not.
  return pack_blocks(node.stored.format, node.op == Op::constant ? value : value.cast(DType::f16),
                     node.stored.axis);
}

Tensor as_stored(const Node& node, const Tensor& value) {
  Tensor elements = stored_elements(node, value);
  if (!node.stored.in_blocks() || node.attrs.has("wide")) return elements;
  const auto& [format, axis] = node.stored;
  return unpack_blocks(format, elements, axis, value.shape()[axis]);
}

}  // namespace anesim::compiler
