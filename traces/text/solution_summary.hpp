// What `anesim solve` prints.
#pragma once

#include "anesim/traces/result/solution.hpp"

namespace anesim::traces {

std::string format_summary(const Solution& solution);

}  // namespace anesim::traces
