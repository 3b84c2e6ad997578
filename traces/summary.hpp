// The result as text for a terminal.
#pragma once

#include <span>
#include <string>

#include "anesim/traces/result.hpp"

namespace anesim::traces {

std::string format_layers(const Result& result);
std::string format_summary(const Result& result);
std::string format_remarks(std::span<const isa::Remark> remarks);

}  // namespace anesim::traces
