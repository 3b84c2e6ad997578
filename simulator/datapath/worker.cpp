#include "anesim/simulator/datapath/worker.hpp"

#include "anesim/simulator/datapath/sparse_arithmetic.hpp"

namespace anesim::simulator {

using isa::Opcode;
using isa::Role;

void Worker::work(const TaskTile& tile) {
  if (tile.task.operation() == Opcode::copy) return access_.copy(tile);
  result_.resize(tile.part.out.extent);
  if (!isa::starts_sum(tile.part)) access_.read(tile, Role::partial, result_);
  compute(tile);
  if (!isa::ends_sum(tile.task, tile.part)) return access_.write(tile, Role::partial, result_);
  const bool was_finite = std::isfinite(largest_magnitude(result_.values()));
  if (!was_finite && tile.task.has_weights()) overflow_ = Overflow::sum;
  apply_epilogue(tile);
  overflow_ = std::max(overflow_, overflow_of_result(tile, was_finite));
  access_.write(tile, Role::out, result_);
}

Overflow Worker::take_overflow() {
  const Overflow seen = std::exchange(overflow_, Overflow::none);
  return access_.take_crop_overflow() ? Overflow::crop : seen;
}

/// `was_finite` is of the result before the epilogue.
Overflow Worker::overflow_of_result(const TaskTile& tile, bool was_finite) {
  const isa::Task& task = tile.task;
  const isa::Operand& out = *task.find(Role::out);
  if (is_fp8(out.dtype))
    return largest_magnitude(result_.values()) > largest_fp8(out.dtype) ? Overflow::clamped
                                                                        : Overflow::none;
  const bool rounds_to_fp16 = out.dtype == DType::f16 || out.blocks.present();
  if (!rounds_to_fp16 || largest_magnitude(result_.values()) <= kHalfMax) return Overflow::none;

  // An infinity that the layer was given is not its fault. Nor is it harmful that a mask, which is
  // at the lowest fp16 already, goes lower still.
  const bool is_elementwise = task.form() == isa::Form::elementwise;
  bool given_infinity = std::isinf(task.epilogue.offset) || (!is_elementwise && !was_finite);
  bool given_mask = task.epilogue.offset <= -kHalfMax;
  for (const isa::Operand& operand : task.operands) {
    if (operand.written() || (!is_elementwise && !isa::is_coefficient(operand.role))) continue;
    access_.read(tile, operand.role, coefficients_);
    given_infinity = given_infinity || !std::isfinite(largest_magnitude(coefficients_.values()));
    given_mask = given_mask || std::ranges::min(coefficients_.values()) <= -kHalfMax;
  }
  Overflow found = Overflow::none;
  for (const float value : result_.values()) {
    if (overflows_fp16(value) && (value > 0 || !given_mask)) return Overflow::result;
    if (std::isinf(value) && !given_infinity) found = Overflow::pole;
  }
  return found;
}

/// The opcode's form chooses the arithmetic, whichever unit runs the task.
void Worker::compute(const TaskTile& tile) {
  switch (tile.task.form()) {
    case isa::Form::conv: return conv_.run(tile, access_, result_);
    case isa::Form::elementwise: return planar_.elementwise(tile, access_, result_);
    case isa::Form::pool: return planar_.pool(tile, access_, result_);
    case isa::Form::reduce: return planar_.reduce(tile, access_, result_);
    case isa::Form::row: return planar_.row(tile, access_, result_);
    case isa::Form::gather: return planar_.gather(tile, access_, result_);
    case isa::Form::sparse: return multiply_sparse(tile, access_, coefficients_, result_);
  }
}

void Worker::apply_epilogue(const TaskTile& tile) {
  const isa::Epilogue& epilogue = tile.task.epilogue;
  const auto apply = [&](Role role, Opcode op, float scalar, float neutral) {
    if (tile.task.find(role) != nullptr) {
      access_.read(tile, role, coefficients_);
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
