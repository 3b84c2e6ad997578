// Turns a schedule into a program.
#pragma once

#include "anesim/compiler/schedule/schedule.hpp"

namespace anesim::compiler {

/// Without `weights`, the constants have their addresses and sizes but no data.
isa::Program emit(const Network& network, const Schedule& schedule, bool weights);

/// Fills in the tasks with their waits, their encoded kernels and the staging allocations. Each
/// task's `layer` is the layer's place in the schedule. Returns the first task of each step, and
/// then the task count.
std::vector<int64_t> emit_tasks(const Network& network, const Schedule& schedule,
                                isa::Program& program, bool weights);

/// The constants that the engine reads. This and the next leave out encoded kernels.
Bytes weight_bytes(const Network& network);

/// The unique bytes that must cross between DRAM and the engine.
Bytes compulsory_bytes(const Network& network);

/// What the driver gives the simulator to run a host call that `emit` wrote.
std::vector<Tensor> run_host_call(const isa::HostCall& call, const std::vector<Tensor>& inputs);

}  // namespace anesim::compiler
