// Each layer's loop nest and its accesses to each memory, as text.
#pragma once

#include "anesim/traces/result/result.hpp"

namespace anesim::traces {

std::string format_mappings(const Result& result);

}  // namespace anesim::traces
