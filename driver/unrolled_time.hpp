#pragma once

#include "anesim/driver/steps.hpp"

namespace anesim {

/// For each recurrent cell that the target keeps off the engine, remarks on the time that its steps
/// would take there.
void remark_on_unrolling(Imported& imported, const isa::Target& target);

}  // namespace anesim
