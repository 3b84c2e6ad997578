#include "anesim/simulator/datapath/datapath.hpp"

#include "anesim/simulator/datapath/cut.hpp"

namespace anesim::simulator {

Datapath::Datapath(const isa::Program& program, const Values& values)
    : program_(program),
      values_(values),
      threads_(std::max(values.threads, 1)),
      contents_(program),
      alu_(program),
      crew_(threads_) {
  for (int member = 0; member < crew_.size(); ++member)
    workers_.emplace_back(contents_, alu_, program.target.numerics);
  write(program.inputs, values.inputs);
}

void Datapath::job_finished(const isa::Task& task, const isa::Grid& grid, isa::Job job) {
  const Step step{task, grid, job.step};
  if (job.stage == isa::Stage::work) return work(step);
  for (const isa::Operand& operand : task.operands) {
    if (grid.moves(operand, job)) transfer(step, operand);
  }
}

void Datapath::transfer(const Step& step, const isa::Operand& operand) {
  if (operand.staging.space == isa::Space::kernel && !isa::is_used(step.task, operand, step.whole))
    return;
  const isa::Box box = isa::stored_box(step.task, operand, step.whole);
  const Cut cut = cut_transfer(operand, box, threads_);
  crew_.run(cut.parts, [&](int member, int64_t part) {
    workers_[member].memories().transfer(step, operand, cut.part(box, part));
  });
}

void Datapath::work(const Step& step) {
  const Cut cut = cut_work(step.task, step.whole, threads_);
  crew_.run(cut.parts, [&](int member, int64_t index) {
    Step part = step;
    part.tile.out = cut.part(step.whole.out, index);
    workers_[member].work(part);
  });
  if (values_.tap && isa::ends_sum(step.task, step.whole))
    values_.tap(step.task, step.whole.out, workers_[0].memories().written(step));
}

void Datapath::host_finished(const isa::Task& task) {
  if (!values_.host)
    refuse("the program has operators on the host, and nothing was given to evaluate them");
  const isa::HostCall& call = program_.calls[task.call];
  std::vector<Tensor> inputs;
  inputs.reserve(call.inputs.size());
  for (const isa::Binding& binding : call.inputs) inputs.push_back(contents_.view(binding));
  within(program_.layers[task.layer].name,
         [&] { write(call.outputs, values_.host(call, inputs)); });
}

std::vector<Tensor> Datapath::read(const std::vector<isa::Binding>& bindings) {
  std::vector<Tensor> tensors;
  tensors.reserve(bindings.size());
  for (const isa::Binding& binding : bindings) {
    tensors.emplace_back(binding.declared, binding.shape).assign(contents_.view(binding));
  }
  return tensors;
}

void Datapath::write(const std::vector<isa::Binding>& bindings,
                     const std::vector<Tensor>& tensors) {
  if (tensors.size() != bindings.size())
    refuse("{} tensors were given for {} bindings", tensors.size(), bindings.size());
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    if (tensors[i].shape() != bindings[i].shape) {
      refuse("'{}' has shape {}, but the program was compiled for {}", bindings[i].name,
             format_shape(tensors[i].shape()), format_shape(bindings[i].shape));
    }
    contents_.view(bindings[i]).assign(tensors[i]);
  }
}

}  // namespace anesim::simulator
