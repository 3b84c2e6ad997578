// The engine's modules, wired together. This is the only door into SystemC.
#pragma once

#include "anesim/simulator/observer.hpp"
#include "anesim/traces/result.hpp"

namespace anesim::simulator {

/// `observer` may be null.
traces::Result run_engine(const isa::Program& program, Observer* observer);

}  // namespace anesim::simulator
