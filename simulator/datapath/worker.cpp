#include "anesim/simulator/datapath/worker.hpp"

namespace anesim::simulator {

using isa::Opcode;
using isa::Role;

void Worker::work(const Step& step) {
  if (step.task.op == Opcode::copy) return memories_.copy(step);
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

void Worker::apply_epilogue(const Step& step) {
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

}  // namespace anesim::simulator
