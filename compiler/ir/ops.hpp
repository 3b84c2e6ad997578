// What the operators' rules say of a node: its type, its work, its window and its integer range.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

/// The type of `node`, epilogue included, given its inputs in `graph`. Refuses a malformed node.
Type infer_type(const Graph& graph, const Node& node);

/// The multiply-accumulates of a convolution or a matrix product, counting those with padding.
/// Every other operator has none.
int64_t macs_of(const Graph& graph, const Node& node);

/// Those, or the operations of an operator that only the host runs and that does more than one for
/// each element.
int64_t work_of(const Graph& graph, const Node& node);

/// The geometry that convolutions and pools share, with an entry for each spatial axis.
struct WindowAttrs {
  WindowAttrs(const Node& node, Shape kernel_shape);

  Shape kernel;  ///< The window's size, without dilation.
  Shape strides;
  Shape dilations;
  Shape before;  ///< The padding at the start of each axis.
  Shape after;   ///< The padding at the end.

  /// The attributes that say all of this except `kernel`. Those that have their default value are
  /// left out, to keep the text IR short.
  Attrs to_attrs(int64_t groups = 1) const;

  /// How many input elements the window spans along `axis`, with its dilation.
  int64_t reach(std::size_t axis) const {
    return checked_mul(kernel[axis] - 1, dilations[axis]) + 1;
  }
};

struct QuantisedRange {
  int64_t low = 0;
  int64_t high = 0;
};

/// The range to which the result of a quantise node, or of a requantise stage, saturates.
QuantisedRange quantised_range(const Node& node);

/// Whether this argument, of `dtype`, holds quantised values, which the operator reads as the real
/// numbers that they stand for. If not, an integer argument is just an integer.
inline bool reads_quantised(const Node& node, std::size_t argument, DType dtype) {
  return is_8_bit(dtype) && (argument < node.dequantise.size() || node.sums_integers());
}

/// Whether the node is a product whose third argument chooses the weights of each row.
inline bool is_routed(const Node& node) {
  return node.op == Op::matmul && node.arguments().size() > 2;
}

/// The same sums as a plain product and its two operands, in which each row is a matrix of its own.
std::pair<Node, std::vector<Tensor>> without_routing(const Node& product, Tensors in);

inline bool is_channels_last(const Node& conv) { return conv.attrs.has("channels_last"); }

/// Whether the node is a matrix product, or the convolution that `matmul-to-conv` made of one.
inline bool is_matrix_product(const Node& node) {
  return node.op == Op::matmul || (node.op == Op::conv && is_channels_last(node));
}

}  // namespace anesim::compiler
