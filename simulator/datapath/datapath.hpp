// Computes real values, by doing each job's data movement or arithmetic when the engine ends it.
#pragma once

#include <deque>

#include "anesim/simulator/datapath/crew.hpp"
#include "anesim/simulator/datapath/worker.hpp"
#include "anesim/simulator/observer.hpp"
#include "anesim/simulator/simulate.hpp"

namespace anesim::simulator {

class Datapath final : public Observer {
 public:
  Datapath(const isa::Program& program, const Values& values);

  void job_finished(const isa::Task& task, const isa::Grid& grid, isa::Job job) override;
  void host_finished(const isa::Task& task) override;

  std::vector<Tensor> outputs() { return read(program_.outputs); }

 private:
  void transfer(const Step& step, const isa::Operand& operand);
  void work(const Step& step);
  std::vector<Tensor> read(const std::vector<isa::Binding>& bindings);
  void write(const std::vector<isa::Binding>& bindings, const std::vector<Tensor>& tensors);

  const isa::Program& program_;
  const Values& values_;
  int threads_;
  Contents contents_;
  Alu alu_;
  std::deque<Worker> workers_;  ///< One for each member of the crew.
  Crew crew_;
};

}  // namespace anesim::simulator
