// What the report's scripts read.
#pragma once

#include <string>

#include "anesim/traces/report/recording.hpp"

namespace anesim::traces {

/// JSON of bounded size. A list that outgrows its budget keeps what matters most, and its total.
std::string report_data(const isa::Program& program, const Result& result,
                        const Recording& recording);

}  // namespace anesim::traces
