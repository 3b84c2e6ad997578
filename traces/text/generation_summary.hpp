// A generation as text for a terminal.
#pragma once

#include "anesim/traces/result/generation.hpp"

namespace anesim::traces {

std::string format_summary(const Generation& generation);

}  // namespace anesim::traces
