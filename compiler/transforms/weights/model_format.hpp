// The weight format that holds a model's own compressed weights, code for code.
#pragma once

#include "anesim/compiler/ir/stored_weights.hpp"

namespace anesim::compiler {

/// There is none if the weights that share a scale or a table are not laid out as a format's are.
std::optional<StoredWeights> stored_as_in_model(const Constant& weight, const WeightLayout& layout);

}  // namespace anesim::compiler
