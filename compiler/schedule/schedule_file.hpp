// Schedules as YAML files. docs/scheduling.md gives the format.
#pragma once

#include "anesim/compiler/schedule/schedule.hpp"

namespace anesim::compiler {

/// Pins everything, so that reading it back gives the same tasks.
std::string format_schedule(const Network& network, const Schedule& schedule);

/// Refuses an unknown layer or key with the nearest known one.
Pins parse_pins(const Network& network, const std::string& yaml);

}  // namespace anesim::compiler
