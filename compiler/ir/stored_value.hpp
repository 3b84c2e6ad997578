// A node's value as the engine's memory holds it.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

/// It is u8 for blocks.
DType stored_dtype(const Node& node);

/// The node's shape, with its blocks counted in bytes.
Shape stored_shape(const Node& node);

/// The elements that memory holds for `value`, in the stored dtype and shape.
Tensor stored_elements(const Node& node, const Tensor& value);

/// What a layer reads back after `value` has been stored.
Tensor as_stored(const Node& node, const Tensor& value);

}  // namespace anesim::compiler
