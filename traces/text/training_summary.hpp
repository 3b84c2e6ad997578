// A training run as text for a terminal.
#pragma once

#include "anesim/traces/result/training.hpp"

namespace anesim::traces {

std::string format_summary(const Training& training);

}  // namespace anesim::traces
