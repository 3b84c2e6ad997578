// The greedy list scheduler.
#pragma once

#include "anesim/compiler/schedule/network.hpp"

namespace anesim::compiler {

/// Follows a branch as far as it goes, and takes the larger branch of a fork first while it fits
/// in SRAM. The host and the engine each run all that they can, so segments are fewest.
std::vector<int> order_layers(const Network& network);

}  // namespace anesim::compiler
