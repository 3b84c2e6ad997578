// Core ML models: ML programs in an `.mlpackage` or a zip of one, and the older `.mlmodel`.
#pragma once

#include "anesim/compiler/frontend/front_end.hpp"

namespace anesim::compiler {

extern const FrontEnd kCoreMlFrontEnd;

/// The operators of MIL that are imported, in order.
std::vector<std::string> core_ml_operators();

}  // namespace anesim::compiler
