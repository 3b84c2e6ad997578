// Computes real values, by doing each job's data movement or arithmetic when the engine ends it.
#pragma once

#include "anesim/simulator/datapath/mac_array.hpp"
#include "anesim/simulator/datapath/planar_engine.hpp"
#include "anesim/simulator/observer.hpp"
#include "anesim/simulator/simulate.hpp"

namespace anesim::simulator {

class Datapath final : public Observer {
 public:
  Datapath(const isa::Program& program, const Values& values);

  void job_finished(const isa::Task& task, const isa::Grid& grid, isa::Job job) override;
  void host_finished(const isa::Task& task) override;

  std::vector<Tensor> outputs() const { return read(program_.outputs); }

 private:
  void compute(const Step& step);
  void apply_epilogue(const Step& step);
  std::vector<Tensor> read(const std::vector<isa::Binding>& bindings) const;
  void write(const std::vector<isa::Binding>& bindings, const std::vector<Tensor>& tensors);

  const isa::Program& program_;
  const Values& values_;
  Memories memories_;
  Alu alu_;
  MacArray mac_;
  PlanarEngine planar_;
  TileValues result_;
  TileValues coefficients_;
};

}  // namespace anesim::simulator
