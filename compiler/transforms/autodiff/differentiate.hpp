// Reverse-mode differentiation. It walks the nodes from the last to the first, and appends for each
// what its row of op_traits.hpp says. Only the paths from the wanted values to the result get
// gradients.
//
// For `%y = binary %x %w fn=mul` with a `%w` that is broadcast, and the gradient `%g` of `%y`, the
// gradient of `%w` is the sum of `%g * %x` over the axes along which `%w` repeats.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

/// Appends a source for a part of a training step, which runs after those that were appended before
/// it.
int add_later_source(Graph& graph, isa::StepPhase phase, const std::string& name);

/// The gradient of each of `wanted`, given that of `result`. It is empty for a value on which the
/// result does not depend. Refuses an operator on the way that has no gradient.
std::vector<std::optional<NodeId>> differentiate(Graph& graph, NodeId result, NodeId gradient,
                                                 std::span<const NodeId> wanted);

}  // namespace anesim::compiler
