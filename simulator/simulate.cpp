#include "anesim/simulator/simulate.hpp"

#include "anesim/simulator/datapath/datapath.hpp"
#include "anesim/simulator/engine/engine.hpp"

namespace anesim::simulator {

traces::Result simulate(const isa::Program& program, Sinks sinks) {
  return run_engine(program, nullptr, sinks);
}

Run simulate(const isa::Program& program, const Values& values, Sinks sinks) {
  Datapath datapath(program, values);
  traces::Result result = run_engine(program, &datapath, sinks);
  return {std::move(result), datapath.outputs()};
}

}  // namespace anesim::simulator
