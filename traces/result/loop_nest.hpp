// A layer's mapping as a nest of loops, in the notation of Timeloop's map files. For example:
//
//   DRAM
//   for K in [0:4)
//   for P in [0:7)
//   On chip
//   for CRS in [0:18)
//   for NPQ in [0:448)
//   for CRS in [0:32) (Spatial-Y)
//   for K in [0:32) (Spatial-X)
#pragma once

#include <string>
#include <vector>

#include "anesim/isa/descriptor/task.hpp"
#include "anesim/isa/target/target.hpp"

namespace anesim::traces {

/// The nest of a layer that has `tasks` tasks like `task`. Loops of one iteration are left out.
std::vector<std::string> describe_loop_nest(const isa::Task& task, int64_t tasks,
                                            const isa::Target& target);

/// The lines, with each loop indented inside the one before it.
std::string format_loop_nest(const std::vector<std::string>& lines);

}  // namespace anesim::traces
