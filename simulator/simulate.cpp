#include "anesim/simulator/simulate.hpp"

#include "anesim/simulator/datapath/datapath.hpp"
#include "anesim/simulator/engine/engine.hpp"

namespace anesim::simulator {

traces::Result simulate(const isa::Program& program) { return run_engine(program, nullptr); }

Run simulate(const isa::Program& program, const Values& values) {
  Datapath datapath(program, values);
  traces::Result result = run_engine(program, &datapath);
  return {std::move(result), datapath.outputs()};
}

}  // namespace anesim::simulator
