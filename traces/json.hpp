// The result as JSON. docs/results.md describes each key.
#pragma once

#include <string>

#include "anesim/traces/result.hpp"

namespace anesim::traces {

inline constexpr int kResultSchema = 1;

std::string format_json(const Result& result);

}  // namespace anesim::traces
