// Restates an operator in the terms of an epilogue. `x - c`, for example, is an offset of `-c`, and
// `x / c` is a gain of `1 / c`.
#pragma once

#include <optional>

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler {

enum class EpilogueStage : std::uint8_t { activation, gain_offset, transpose, requantise };
constexpr auto enum_names(EpilogueStage /*tag*/) {
  return names("activation", "gain-offset", "transpose", "requantise");
}

/// An operator that one epilogue stage can compute. Only the members for that stage are set.
struct EpilogueOp {
  EpilogueStage stage;
  NodeId input = 0;  ///< The value that it is applied to.
  Unary activation;
  std::optional<NodeId> gain;    ///< An fp32 constant that varies along at most one axis.
  std::optional<NodeId> offset;  ///< The same.
  Shape transpose;
  std::optional<Affine> requantise;
};

/// Returns nothing if no epilogue stage can compute `node`. `is_trained` marks the nodes whose
/// values follow from weights that are trained, and from no other input.
std::optional<EpilogueOp> as_epilogue_op(Builder& b, const Node& node,
                                         const std::vector<bool>& is_trained);

/// The one axis along which a constant of `shape` varies when it is broadcast to `rank`. It is -1
/// for a single number, and nothing if there are several such axes.
std::optional<int64_t> varying_axis(const Shape& shape, int64_t rank);

/// Applies the gain and offset of `op` after those that `layer` has, by combining the constants:
/// `g2 * (g1 * x + o1) + o2` is `(g2 * g1) * x + (g2 * o1 + o2)`.
void add_gain_offset(Builder& b, Node& layer, const EpilogueOp& op);

}  // namespace anesim::compiler
