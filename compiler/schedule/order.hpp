// The greedy list scheduler.
#pragma once

#include "anesim/compiler/schedule/schedule.hpp"

namespace anesim::compiler {

/// Follows a branch as far as it goes. The larger branch of a fork goes first only while it fits
/// in SRAM. The host and the engine each run all that they can, so segments are fewest.
std::vector<int> order_layers(const Network& network, BranchOrder preference);

/// Refuses an order that misses or repeats a layer, or has one before another that it reads.
void check_order(const Network& network, const std::vector<int>& order);

}  // namespace anesim::compiler
