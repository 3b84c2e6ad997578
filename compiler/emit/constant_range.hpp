// Finds the constants that fp16 cannot hold.
#pragma once

#include <optional>

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

/// What goes wrong with a constant that is stored as `stored`, if anything does. `flushes` says
/// that its reader takes subnormals for zero.
std::optional<std::string> range_problem(const Node& constant, const Tensor& stored, bool flushes);

}  // namespace anesim::compiler
