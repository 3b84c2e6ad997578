#include "anesim/simulator/datapath/memories.hpp"

#include "anesim/base/strided_copy.hpp"
#include "anesim/isa/block.hpp"
#include "anesim/isa/formats/codec.hpp"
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

template <class Code>
void dequantise(const std::byte* codes, const isa::Affine& reading, std::span<float> values) {
  const auto zero = static_cast<int>(reading.zero);
  std::transform(reinterpret_cast<const Code*>(codes),
                 reinterpret_cast<const Code*>(codes) + values.size(), values.begin(),
                 [&](Code code) { return static_cast<float>(code - zero) * reading.scale; });
}

template <class Code>
void quantise(std::span<const float> values, const isa::Requantise& slot, std::byte* codes) {
  const auto zero = static_cast<float>(slot.zero);
  constexpr auto kLow = static_cast<float>(std::numeric_limits<Code>::min());
  constexpr auto kHigh = static_cast<float>(std::numeric_limits<Code>::max());
  std::ranges::transform(values, reinterpret_cast<Code*>(codes), [&](float value) {
    if (slot.scale == 0) return convert<Code>(value);
    const float steps = std::rint(value / slot.scale);
    return static_cast<Code>(std::clamp(std::isnan(steps) ? zero : steps + zero, kLow, kHigh));
  });
}

/// Sets the elements of `values`, which cover `padded`, that lie outside `stored`.
void fill_border(TileValues& values, const Box& padded, const Box& stored, float padding) {
  const int64_t width = padded.extent[isa::kW];
  const int64_t left =
      std::clamp<int64_t>(stored.origin[isa::kW] - padded.origin[isa::kW], 0, width);
  const int64_t top = stored.origin[isa::kH] - padded.origin[isa::kH];
  for (int64_t row = 0; row * width < std::ssize(values.values()); ++row) {
    const int64_t y = row % padded.extent[isa::kH] - top;
    const int64_t kept = y >= 0 && y < stored.extent[isa::kH] ? stored.extent[isa::kW] : 0;
    const std::span<float> line = values.values().subspan(row * width, width);
    std::ranges::fill(line.first(left), padding);
    std::ranges::fill(line.subspan(left + kept), padding);
  }
}

}  // namespace

Memories::Memories(const isa::Program& program) : numerics_(program.target.numerics) {
  for (const isa::Space space : all_of<isa::Space>())
    spaces_[space] = Storage::zeros(program.capacity(space).count);
  for (const isa::Constant& constant : program.constants) {
    if (constant.data.size() != constant.size.count) {
      refuse(
          "the program has no values for the weight '{}', so it can be timed but not evaluated; "
          "compile it again from a model that has its weights or with --random SEED, and without "
          "--activation-format int8",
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

void Memories::decode(const Step& step, const Operand& kernel, const Box& box) {
  const isa::Chunk& chunk = isa::chunk_of(step.task, kernel, step.tile);
  const int64_t taps = step.task.window.taps();
  const Shape matrix{box.extent[0] * box.extent[1], box.extent[2] * taps};
  within(fmt::format("the chunk at {:#x}", chunk.address.value), [&] {
    isa::decode_tile(isa::WeightFormat::parse(kernel.format),
                     {spaces_[isa::Space::dram].data() + chunk.address.value,
                      static_cast<std::size_t>(chunk.size.count)},
                     box.origin[2] * taps,
                     Tensor::over(Storage(transit_, nullptr), kernel.dtype, matrix));
  });
}

void Memories::transfer(const Step& step, const Operand& operand) {
  if (operand.staging.space == isa::Space::kernel && !isa::is_used(step.task, operand, step.tile))
    return;
  const Box box = isa::stored_box(step.task, operand, step.tile);
  Transit transit = prepare(box, operand.dtype);
  if (!operand.chunks.empty()) {
    decode(step, operand, box);
    return move_local(Direction::to_memory, step, operand, transit);
  }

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
  values.resize(box.extent);
  move_local(Direction::from_memory, step, operand, transit);
  switch (operand.dtype) {
    case DType::f16: widen(transit_.data(), values.values()); break;
    case DType::i8:
      dequantise<std::int8_t>(transit_.data(), operand.reading, values.values());
      break;
    case DType::u8:
      dequantise<std::uint8_t>(transit_.data(), operand.reading, values.values());
      break;
    default: std::memcpy(values.values().data(), transit_.data(), values.values().size_bytes());
  }
  if (const Box stored = isa::stored_box(step.task, operand, step.tile); stored != box)
    fill_border(values, box, stored, padding);
  if (!numerics_.nan && is_float(operand.dtype)) replace_nan(values.values(), INFINITY);
}

void Memories::write(const Step& step, Role role, const TileValues& values) {
  const Operand& operand = *step.task.find(role);
  const Transit transit = prepare(step.tile.out, operand.dtype);
  const isa::Requantise& slot = step.task.epilogue.requantise;
  switch (operand.dtype) {
    case DType::f16: narrow(values.values(), transit_.data()); break;
    case DType::i8: quantise<std::int8_t>(values.values(), slot, transit_.data()); break;
    case DType::u8: quantise<std::uint8_t>(values.values(), slot, transit_.data()); break;
    default: std::memcpy(transit_.data(), values.values().data(), values.values().size_bytes());
  }
  move_local(Direction::to_memory, step, operand, transit);
}

Tensor Memories::last_written(const Step& step) {
  const isa::Dims& extent = step.tile.out.extent;
  return Tensor::over(Storage(transit_, nullptr), step.task.find(Role::out)->dtype,
                      {extent.begin(), extent.end()});
}

}  // namespace anesim::simulator
