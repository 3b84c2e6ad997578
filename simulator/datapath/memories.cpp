#include "anesim/simulator/datapath/memories.hpp"

#include "anesim/base/strided_copy.hpp"
#include "anesim/isa/block.hpp"
#include "anesim/simulator/datapath/vector.hpp"

namespace anesim::simulator {

using isa::Box;
using isa::kAxes;
using isa::Operand;
using isa::Role;

namespace {

/// The crop path scales by 16 on its way, so 4094 is the last value to survive it.
void overflow_in_crop(std::byte* first, std::span<const CopyLoop> loops) {
  if (loops.empty()) {
    auto& value = *reinterpret_cast<Half*>(first);
    if (std::abs(static_cast<float>(value)) > kHalfMax / 16)
      value = Half(static_cast<float>(value) * INFINITY);
    return;
  }
  for (int64_t i = 0; i < loops[0].count; ++i)
    overflow_in_crop(first + i * loops[0].to_stride, loops.subspan(1));
}

}  // namespace

Memories::Memories(const isa::Program& program) : numerics_(program.target.numerics) {
  for (const isa::Space space : all_of<isa::Space>())
    spaces_[space] = Storage::zeros(program.capacity(space).count);
  for (const isa::Constant& constant : program.constants) {
    if (constant.data.size() != constant.size.count) {
      refuse(
          "the program has no values for the weight '{}', so it can be timed but not evaluated; "
          "compile a model that has its weights, or add --random SEED",
          constant.name);
    }
    std::copy_n(constant.data.data(), constant.data.size(),
                spaces_[isa::Space::dram].data() + constant.address.value);
  }
}

Tensor Memories::view(const isa::Binding& binding) const {
  return {spaces_[isa::Space::dram], binding.stored, binding.shape, binding.strides,
          binding.address.value / size_of(binding.stored)};
}

Memories::Transit Memories::prepare(const Box& box, DType dtype) {
  const int64_t size = isa::volume(box.extent) * size_of(dtype);
  if (size > std::ssize(transit_)) transit_.resize(size);
  return {box.origin, dense_dims(box.extent, size_of(dtype)), size_of(dtype)};
}

void Memories::move(Direction direction, const isa::Piece& piece, const Box& box,
                    const Transit& transit) {
  isa::for_each_block(piece, box, [&](const isa::Block& block) {
    std::byte* memory = spaces_[piece.space].data() + block.address.value;
    std::byte* buffer = transit_.data();
    for (int axis = 0; axis < kAxes; ++axis)
      buffer += (block.origin[axis] - transit.origin[axis]) * transit.strides[axis];
    const bool reading = direction == Direction::from_memory;
    std::array<CopyLoop, std::size_t{2} * kAxes> loops{};
    std::ranges::transform(block.active(), loops.begin(), [&](const isa::BlockLoop& loop) {
      const int64_t stride = loop.step * transit.strides[loop.axis];
      return reading ? CopyLoop{loop.count, stride, loop.stride}
                     : CopyLoop{loop.count, loop.stride, stride};
    });
    const auto unmerged = loops;
    strided_copy(reading ? buffer : memory, reading ? memory : buffer,
                 std::span(loops).first(block.rank), transit.element);
    if (reading && piece.path == isa::Path::crop && numerics_.slice_hazard &&
        transit.element == sizeof(Half)) {
      overflow_in_crop(buffer, std::span(unmerged).first(block.rank));
    }
  });
}

void Memories::move_local(Direction direction, const Step& step, const Operand& operand,
                          const Transit& transit) {
  const Box box = isa::stored_box(step.task, operand, step.tile);
  if (!operand.staged()) {
    for (const isa::Piece& piece : operand.pieces) move(direction, piece, box, transit);
    return;
  }
  isa::Piece slot = step.grid.slot(operand, step.index);
  slot.box.origin = box.origin;
  move(direction, slot, box, transit);
}

void Memories::transfer(const Step& step, const Operand& operand) {
  if (operand.staging.space == isa::Space::kernel && !isa::is_used(step.task, operand, step.tile))
    return;
  const Box box = isa::stored_box(step.task, operand, step.tile);
  Transit transit = prepare(box, operand.dtype);

  // In the slot's own order of axes, both halves of the move are long runs.
  std::array<int, kAxes> order{4, 3, 2, 1, 0};
  std::ranges::stable_sort(order, {},
                           [&](int axis) { return std::abs(operand.staging.stride[axis]); });
  int64_t stride = transit.element;
  for (const int axis : order) stride = (transit.strides[axis] = stride) * box.extent[axis];

  if (operand.written()) move_local(Direction::from_memory, step, operand, transit);
  for (const isa::Piece& piece : operand.pieces) {
    move(operand.written() ? Direction::to_memory : Direction::from_memory, piece, box, transit);
  }
  if (!operand.written()) move_local(Direction::to_memory, step, operand, transit);
}

void Memories::copy(const Step& step) {
  const Operand& in = *step.task.find(Role::in0);
  const Transit whole = prepare(step.tile.out, in.dtype);
  const Box box = isa::stored_box(step.task, in, step.tile);
  move_local(Direction::from_memory, step, in, {box.origin, whole.strides, whole.element});
  Transit repeated = whole;
  for (int axis = 0; axis < kAxes; ++axis) {
    if (box.extent[axis] == 1) repeated.strides[axis] = 0;
  }
  const Operand& out = *step.task.find(Role::out);
  move_local(Direction::to_memory, step, out, repeated);
  if (box.extent != step.tile.out.extent) move_local(Direction::from_memory, step, out, whole);
}

void Memories::read(const Step& step, Role role, TileValues& values, float padding) {
  const Operand& operand = *step.task.find(role);
  const Box box = isa::padded_box(step.task, operand, step.tile);
  const Transit transit = prepare(box, operand.dtype);
  const bool half = operand.dtype == DType::f16;
  values.resize(box.extent);
  const std::size_t count = values.values().size();
  if (box != isa::stored_box(step.task, operand, step.tile)) {
    if (half) {
      std::fill_n(reinterpret_cast<Half*>(transit_.data()), count, Half(padding));
    } else {
      std::fill_n(reinterpret_cast<float*>(transit_.data()), count, padding);
    }
  }
  move_local(Direction::from_memory, step, operand, transit);
  if (half) {
    widen(transit_.data(), values.values());
  } else {
    std::memcpy(values.values().data(), transit_.data(), count * sizeof(float));
  }
  if (!numerics_.nan) replace_nan(values.values(), INFINITY);
}

void Memories::write(const Step& step, Role role, const TileValues& values) {
  const Operand& operand = *step.task.find(role);
  const Transit transit = prepare(step.tile.out, operand.dtype);
  if (operand.dtype == DType::f16) {
    narrow(values.values(), transit_.data());
  } else {
    std::memcpy(transit_.data(), values.values().data(), values.values().size_bytes());
  }
  move_local(Direction::to_memory, step, operand, transit);
}

Tensor Memories::last_written(const Step& step) {
  const isa::Dims& extent = step.tile.out.extent;
  return Tensor::over(Storage(transit_, nullptr), step.task.find(Role::out)->dtype,
                      {extent.begin(), extent.end()});
}

}  // namespace anesim::simulator
