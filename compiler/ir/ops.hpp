// The table of primitive operators.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

using Types = std::span<const Type* const>;
using Tensors = std::span<const Tensor>;

struct OpInfo {
  std::size_t min_arguments;
  std::size_t max_arguments;
  Type (*infer)(const Node&, Types);
  Tensor (*evaluate)(const Node&, Tensors);
};

const OpInfo& info(Op op);

/// The type of `node`, epilogue included, given its inputs in `graph`. Refuses a malformed node.
Type infer_type(const Graph& graph, const Node& node);

/// Multiply-accumulates of a convolution or a matrix product, padding taps included; else 0.
int64_t macs_of(const Graph& graph, const Node& node);

/// The geometry that convolutions and pools share, with an entry for each spatial axis.
struct WindowAttrs {
  WindowAttrs(const Node& node, Shape kernel_shape);

  Shape kernel;
  Shape strides;
  Shape dilations;
  Shape before;
  Shape after;

  /// All but the kernel. What holds its default is left out, which keeps the text form short.
  Attrs to_attrs(int64_t groups = 1) const;

  int64_t reach(std::size_t axis) const {
    return checked_mul(kernel[axis] - 1, dilations[axis]) + 1;
  }
};

struct CodeRange {
  int64_t low = 0;
  int64_t high = 0;
};

/// Where the integer result of a quantise or of a requantise slot saturates.
CodeRange code_range(const Node& node);

/// Whether the operator sees this argument, of `dtype`, as a real value and not as an integer.
inline bool reads_codes(const Node& node, std::size_t argument, DType dtype) {
  return is_8_bit(dtype) && (argument < node.dequantise.size() || node.sums_integers());
}

inline bool is_channels_last(const Node& conv) { return conv.attrs.has("channels_last"); }

}  // namespace anesim::compiler
