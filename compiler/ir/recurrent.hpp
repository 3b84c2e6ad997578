// The steps of a recurrent cell, as other primitives.
#pragma once

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler {

/// What a node of `Op::recurrent` computes, with a product and its gates for each step.
NodeId unroll_recurrent(Builder& b, const Node& node);

}  // namespace anesim::compiler
