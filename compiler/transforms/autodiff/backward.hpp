// What the gradient of a primitive is built from. The gradients_*.cpp files define those gradients.
#pragma once

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler {

struct Backward {
  Builder& b;
  Node node;
  NodeId result = 0;    ///< The node's own id.
  NodeId gradient = 0;  ///< That of the loss with respect to the result.

  NodeId in(std::size_t argument = 0) const { return node.inputs.at(argument); }
  NodeId number(double value) const { return b.scalar(value, node.type.dtype); }
  NodeId times(NodeId x, NodeId y) const { return b.binary(BinaryFn::mul, x, y); }
  NodeId minus(NodeId x, NodeId y) const { return b.binary(BinaryFn::sub, x, y); }
  /// `gain * x + offset`.
  NodeId affine(NodeId x, double gain, double offset = 0) const {
    return b.with_scalar(BinaryFn::add, b.with_scalar(BinaryFn::mul, x, gain), offset);
  }
  /// The gradient where `condition` is not 0, and 0 elsewhere.
  NodeId where(NodeId condition) const { return b.select(condition, gradient, number(0)); }
  /// 1 where the two are equal, and 0 elsewhere.
  NodeId matches(NodeId x, NodeId y) const {
    return b.cast(b.binary(BinaryFn::equal, x, y), node.type.dtype);
  }
};

/// A tensor of `length` along `axis` that has the elements of `x` at `first`, `first + step` and so
/// on, and zeros between them.
NodeId spread_out(Builder& b, NodeId x, int64_t axis, int64_t first, int64_t step, int64_t length);

}  // namespace anesim::compiler
