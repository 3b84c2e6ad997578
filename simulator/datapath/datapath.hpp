// Computes a run's values. It does each job's data movement or arithmetic at the simulated time at
// which the job ends, so a job that overtakes one that it depends on reads stale data.
#pragma once

#include <deque>

#include "anesim/simulator/datapath/thread_pool.hpp"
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
  std::vector<std::string> warnings() const { return overflows_.warnings(); }

 private:
  void transfer(const TaskTile& tile, const isa::Operand& operand, isa::Stage stage);
  void work(const TaskTile& tile);
  void work_by_experts(const TaskTile& tile);
  std::vector<Tensor> read(const std::vector<isa::Binding>& bindings);
  /// `layer` names the host operator that gave the tensors. It is empty for the inputs.
  void write(const std::vector<isa::Binding>& bindings, const std::vector<Tensor>& tensors,
             const std::string& layer);

  const isa::Program& program_;
  const Values& values_;
  int threads_;
  MemoryImage image_;
  Alu alu_;
  OverflowLog overflows_;
  std::deque<Worker> workers_;  ///< One for each thread of the pool.
  ThreadPool pool_;
};

}  // namespace anesim::simulator
