// The shapes that a function's inputs take under the user's options, and what Core ML makes of
// them.
#pragma once

#include "anesim/compiler/frontend/coreml/model.hpp"

namespace anesim::compiler::coreml {

/// The default shape, or the given one if the model allows it.
Shape input_shape(const Feature& input, const ImportOptions& options);

/// Sentences on what Core ML itself would keep off the engine.
std::vector<std::string> limits_of(const Function& function);

}  // namespace anesim::compiler::coreml
