#include "anesim/simulator/datapath/planar_engine.hpp"

#include <cmath>

namespace anesim::simulator {
namespace {

using isa::Dims;
using isa::kC;
using isa::kG;
using isa::kH;
using isa::kN;
using isa::kW;
using isa::Opcode;
using isa::Role;

void start_fold(Opcode op, const Dims& extent, TileValues& result) {
  Dims folded = extent;
  folded[kC] = 1;
  result.resize(folded);
  const float extreme = op == Opcode::max ? -INFINITY : INFINITY;
  std::ranges::fill(result.values(), op == Opcode::add ? 0.0F : extreme);
}

/// Folds the channel axis of `values` into `result`, one channel after the other.
void fold(const Alu& alu, Opcode op, const TileValues& values, TileValues& result) {
  const Dims& extent = values.extent();
  const int64_t plane = extent[kH] * extent[kW];
  for (int64_t outer = 0; outer < extent[kN] * extent[kG]; ++outer) {
    for (int64_t channel = 0; channel < extent[kC]; ++channel) {
      alu.combine(op, result.values().subspan(outer * plane, plane),
                  values.values().subspan((outer * extent[kC] + channel) * plane, plane));
    }
  }
}

void fold_whole(const Alu& alu, Opcode op, const TileValues& values, TileValues& result) {
  start_fold(op, values.extent(), result);
  fold(alu, op, values, result);
}

void find_extremes(bool largest, const TileValues& values, TileValues& result) {
  const Dims& extent = values.extent();
  const int64_t plane = extent[kH] * extent[kW];
  for (int64_t i = 0; i < std::ssize(result.values()); ++i) {
    const float* row = &values.values()[i / plane * extent[kC] * plane + i % plane];
    int64_t best = 0;
    for (int64_t c = 1; c < extent[kC]; ++c) {
      const float value = row[c * plane];
      if ((largest ? value > row[best * plane] : value < row[best * plane]) || std::isnan(value))
        best = c;
    }
    result.values()[i] = static_cast<float>(best);
  }
}

/// The taps along one side that an average counts, for output index `at`.
int64_t counted_taps(const isa::Window& window, int side, int64_t at, int64_t input_size) {
  int64_t count = 0;
  for (int64_t tap = 0; tap < window.kernel[side]; ++tap) {
    const int64_t index = at * window.stride[side] - window.pad[side] + tap * window.dilation[side];
    if (index >= -window.counted_before[side] && index < input_size + window.counted_after[side])
      ++count;
  }
  return count;
}

}  // namespace

void PlanarEngine::run(const Step& step, Memories& memories, TileValues& result) {
  switch (step.task.form()) {
    case isa::Form::pool: return pool(step, memories, result);
    case isa::Form::reduce: return reduce(step, memories, result);
    case isa::Form::row: return row(step, memories, result);
    case isa::Form::gather: return gather(step, memories, result);
    default: return elementwise(step, memories, result);
  }
}

void PlanarEngine::read_broadcast(const Step& step, Memories& memories, Role role,
                                  TileValues& values, const Dims& extent) {
  memories.read(step, role, values);
  if (values.extent() == extent) return;
  std::swap(values, spare_);
  values.broadcast_from(spare_, extent);
}

void PlanarEngine::elementwise(const Step& step, Memories& memories, TileValues& result) {
  read_broadcast(step, memories, Role::in0, result, step.tile.out.extent);
  if (step.task.op == Opcode::identity) return;
  if (step.task.op != Opcode::select) {
    memories.read(step, Role::in1, first_);
    return alu_.combine(step.task.op, result, first_);
  }
  read_broadcast(step, memories, Role::in1, first_, step.tile.out.extent);
  read_broadcast(step, memories, Role::in2, second_, step.tile.out.extent);
  const std::span<float> chosen = result.values();
  for (std::size_t i = 0; i < chosen.size(); ++i)
    chosen[i] = (chosen[i] != 0 ? first_ : second_).values()[i];
}

void PlanarEngine::pool(const Step& step, Memories& memories, TileValues& result) {
  const bool average = step.task.op == Opcode::avg_pool;
  const float neutral = average ? 0.0F : -INFINITY;
  const isa::Window& window = step.task.window;
  const auto& [origin, out] = step.tile.out;
  memories.read(step, Role::in0, first_, neutral);
  const Dims in = first_.extent();
  std::ranges::fill(result.values(), neutral);

  second_.resize(out);
  for (int64_t tap = 0; tap < window.taps(); ++tap) {
    const int64_t offset = tap / window.kernel[1] * window.dilation[0] * in[kW] +
                           tap % window.kernel[1] * window.dilation[1];
    float* to = second_.values().data();
    for (int64_t plane = 0; plane < out[kN] * out[kG] * out[kC]; ++plane) {
      for (int64_t y = 0; y < out[kH]; ++y) {
        const float* from =
            &first_.values()[(plane * in[kH] + y * window.stride[0]) * in[kW] + offset];
        for (int64_t x = 0; x < out[kW]; ++x) *to++ = from[x * window.stride[1]];
      }
    }
    alu_.combine(average ? Opcode::add : Opcode::max, result, second_);
  }
  if (!average) return;

  const Dims& shape = step.task.find(Role::in0)->shape;
  second_.resize({1, 1, 1, out[kH], out[kW]});
  for (int64_t i = 0; i < out[kH] * out[kW]; ++i) {
    second_.values()[i] =
        static_cast<float>(counted_taps(window, 0, origin[kH] + i / out[kW], shape[kH]) *
                           counted_taps(window, 1, origin[kW] + i % out[kW], shape[kW]));
  }
  alu_.combine(Opcode::div, result, second_);
}

void PlanarEngine::reduce(const Step& step, Memories& memories, TileValues& result) {
  const Opcode op = step.task.op;
  Dims extent = step.tile.out.extent;
  extent[kC] = step.tile.depth_extent;
  read_broadcast(step, memories, Role::in0, first_, extent);
  if (op == Opcode::arg_max || op == Opcode::arg_min)
    return find_extremes(op == Opcode::arg_max, first_, result);

  if (step.task.find(Role::in1) != nullptr) {
    memories.read(step, Role::in1, second_);
    alu_.combine(Opcode::sub, first_, second_);
  }
  if (op == Opcode::reduce_mean_square) alu_.combine(Opcode::mul, first_, first_);
  if (op == Opcode::reduce_sum_exp) alu_.activate(step.task.function, first_.values());

  Opcode folding = Opcode::add;
  if (op == Opcode::reduce_max) folding = Opcode::max;
  if (op == Opcode::reduce_min) folding = Opcode::min;
  if (isa::starts_sum(step.tile)) start_fold(folding, extent, result);
  fold(alu_, folding, first_, result);
  if (isa::ends_sum(step.task, step.tile) &&
      (op == Opcode::reduce_mean || op == Opcode::reduce_mean_square)) {
    alu_.combine(Opcode::div, result, static_cast<float>(step.task.depth));
  }
}

void PlanarEngine::gather(const Step& step, Memories& memories, TileValues& result) {
  const Dims& out = step.tile.out.extent;
  const int64_t depth = step.task.depth;
  const int64_t plane = out[kH] * out[kW];
  read_broadcast(step, memories, Role::in0, first_, {out[kN], out[kG], depth, out[kH], out[kW]});
  read_broadcast(step, memories, Role::in1, second_, out);
  for (int64_t i = 0; i < isa::volume(out); ++i) {
    const auto index = convert<int64_t>(second_.values()[i]);
    if (index < -depth || index >= depth)
      refuse("a gather's index {} is outside an axis of {}", second_.values()[i], depth);
    result.values()[i] =
        first_.values()[(i / (out[kC] * plane) * depth + (index + depth) % depth) * plane +
                        i % plane];
  }
}

void PlanarEngine::row(const Step& step, Memories& memories, TileValues& result) {
  const isa::Task& task = step.task;
  read_broadcast(step, memories, Role::in0, result, step.tile.out.extent);
  const bool given = task.find(Role::in1) != nullptr;
  const auto mean_of = [&](const TileValues& values) {
    fold_whole(alu_, Opcode::add, values, first_);
    alu_.combine(Opcode::div, first_, static_cast<float>(values.extent()[kC]));
  };

  if (task.op == Opcode::softmax) {
    given ? memories.read(step, Role::in1, first_) : fold_whole(alu_, Opcode::max, result, first_);
    alu_.combine(Opcode::sub, result, first_);
    alu_.activate(task.function, result.values());
    given ? memories.read(step, Role::in2, first_) : fold_whole(alu_, Opcode::add, result, first_);
    return alu_.combine(Opcode::div, result, first_);
  }

  const bool centred = task.op == Opcode::layer_norm;
  if (centred) {
    given ? memories.read(step, Role::in1, first_) : mean_of(result);
    alu_.combine(Opcode::sub, result, first_);
  }
  if (given) {
    memories.read(step, centred ? Role::in2 : Role::in1, first_);
  } else {
    second_.broadcast_from(result, result.extent());
    alu_.combine(Opcode::mul, second_, result);
    mean_of(second_);
  }
  alu_.combine(Opcode::add, first_, task.epsilon);
  alu_.activate(task.function, first_.values());
  alu_.combine(Opcode::mul, result, first_);
}

}  // namespace anesim::simulator
