// Cuts the steps into partitions by peak live SRAM, and so decides which tensors stay on chip.
#pragma once

#include "anesim/compiler/schedule/schedule.hpp"

namespace anesim::compiler {

/// The SRAM that tensors may not take from a step's workspace.
Bytes reserved_workspace(const Step& step, const isa::Target& target);

/// A tensor made and used within one partition is resident. One that crosses a cut is streamed.
void partition(const Network& network, Schedule& schedule, Remarks& remarks);

}  // namespace anesim::compiler
