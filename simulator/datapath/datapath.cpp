#include "anesim/simulator/datapath/datapath.hpp"

namespace anesim::simulator {

using isa::Opcode;
using isa::Role;

Datapath::Datapath(const isa::Program& program, const Values& values)
    : program_(program),
      values_(values),
      memories_(program),
      alu_(program),
      mac_(program.target.numerics, std::max(values.threads, 1)),
      planar_(alu_) {
  write(program.inputs, values.inputs);
}

void Datapath::job_finished(const isa::Task& task, const isa::Grid& grid, isa::Job job) {
  const Step step{task, grid, job.step};
  if (job.stage != isa::Stage::work) {
    for (const isa::Operand& operand : task.operands) {
      if (grid.moves(operand, job)) memories_.transfer(step, operand);
    }
    return;
  }
  task.op == Opcode::copy ? memories_.copy(step) : compute(step);
  if (values_.tap && isa::ends_sum(task, step.tile))
    values_.tap(task, step.tile.out, memories_.last_written(step));
}

void Datapath::compute(const Step& step) {
  result_.resize(step.tile.out.extent);
  if (!isa::starts_sum(step.tile)) memories_.read(step, Role::partial, result_);
  if (step.task.op == Opcode::conv) {
    mac_.run(step, memories_, result_);
  } else {
    planar_.run(step, memories_, result_);
  }
  if (!isa::ends_sum(step.task, step.tile)) return memories_.write(step, Role::partial, result_);
  apply_epilogue(step);
  memories_.write(step, Role::out, result_);
}

void Datapath::apply_epilogue(const Step& step) {
  const isa::Epilogue& epilogue = step.task.epilogue;
  const auto apply = [&](Role role, Opcode op, float scalar, float neutral) {
    if (step.task.find(role) != nullptr) {
      memories_.read(step, role, coefficients_);
      alu_.combine(op, result_, coefficients_);
    } else if (scalar != neutral) {
      alu_.combine(op, result_, scalar);
    }
  };
  alu_.activate(epilogue.pre, result_.values());
  apply(Role::gain, Opcode::mul, epilogue.gain, 1);
  apply(Role::offset, Opcode::add, epilogue.offset, 0);
  alu_.activate(epilogue.post, result_.values());
}

void Datapath::host_finished(const isa::Task& task) {
  if (!values_.host)
    refuse("the program has operators on the host, and nothing was given to evaluate them");
  const isa::HostCall& call = program_.calls[task.call];
  std::vector<Tensor> inputs;
  inputs.reserve(call.inputs.size());
  for (const isa::Binding& binding : call.inputs) inputs.push_back(memories_.view(binding));
  within(program_.layers[task.layer].name,
         [&] { write(call.outputs, values_.host(call, inputs)); });
}

std::vector<Tensor> Datapath::read(const std::vector<isa::Binding>& bindings) const {
  std::vector<Tensor> tensors;
  tensors.reserve(bindings.size());
  for (const isa::Binding& binding : bindings) {
    tensors.emplace_back(binding.declared, binding.shape).assign(memories_.view(binding));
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
    memories_.view(bindings[i]).assign(tensors[i]);
  }
}

}  // namespace anesim::simulator
