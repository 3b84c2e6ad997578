// Chooses each layer's tile over batch, groups, channels, height, width and depth, by cost.
#pragma once

#include "anesim/compiler/schedule/schedule.hpp"

namespace anesim::compiler {

/// The SRAM for two of the task's smallest tiles. Refuses a task for which the target has too
/// little SRAM or kernel memory even for one.
Bytes least_workspace(isa::Task task, const isa::Target& target);

/// The tiling with the best estimate among those that fit `workspace` and kernel memory.
/// With `weights_stay`, each weight is loaded once wherever a whole filter fits.
Tiling choose_tiling(isa::Task task, Bytes workspace, bool weights_stay, const isa::Target& target);

void tile_layers(const Network& network, Schedule& schedule, Remarks& remarks);

}  // namespace anesim::compiler
