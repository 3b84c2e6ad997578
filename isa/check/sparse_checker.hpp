// The rules for the operands of a sparse product, which has a gathered input and an encoded matrix.
#pragma once

#include "anesim/isa/descriptor/program.hpp"

namespace anesim::isa {

/// The task has the operands that its opcode takes. Other tasks may have neither runs nor loads.
void check_sparse_parts(const Program& program, const Task& task);

}  // namespace anesim::isa
