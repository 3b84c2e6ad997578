// Follows a constant's integer codes through folding, so that a weight can stay compressed.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

/// The codes behind the result of `node`, whose inputs are all constants. Nothing where it has
/// none, or where the operator breaks up the blocks that share a scale. Reads no codes.
std::optional<Quantised> stored_form(const Graph& graph, const Node& node);

/// The shape of the scales of a tensor of `shape`.
Shape block_counts(const Shape& shape, const Shape& block);

}  // namespace anesim::compiler
