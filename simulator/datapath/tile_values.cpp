#include "anesim/simulator/datapath/tile_values.hpp"

#include "anesim/base/shape.hpp"
#include "anesim/base/strided_copy.hpp"
#include "anesim/simulator/datapath/vector.hpp"

namespace anesim::simulator {

using isa::Dims;
using isa::kAxes;

Dims dense_dims(const Dims& extent, int64_t element) {
  Dims strides{};
  for (int axis = kAxes - 1; axis >= 0; --axis) {
    strides[axis] = element;
    element *= extent[axis];
  }
  return strides;
}

void TileValues::resize(const Dims& extent) {
  extent_ = extent;
  if (isa::volume(extent) > std::ssize(values_)) values_.resize(isa::volume(extent));
}

void TileValues::broadcast_from(const TileValues& source, const Dims& extent) {
  resize(extent);
  const Dims to = dense_dims(extent, sizeof(float));
  const Dims from = dense_dims(source.extent_, sizeof(float));
  std::array<CopyLoop, kAxes> loops{};
  for (int axis = 0; axis < kAxes; ++axis) {
    loops[axis] = {extent[axis], to[axis], source.extent_[axis] == 1 ? 0 : from[axis]};
  }
  strided_copy(std::as_writable_bytes(values()).data(), std::as_bytes(source.values()).data(),
               loops, sizeof(float));
}

void TileValues::combine_with(isa::Opcode op, const TileValues& other) {
  // The inner axes along which `other` is all repeated, or all present, make one vector run.
  int outer = kAxes;
  int64_t run = 1;
  int64_t other_run = 1;
  for (; outer > 0; --outer) {
    const int64_t longer = run * extent_[outer - 1];
    const int64_t other_longer = other_run * other.extent_[outer - 1];
    if (other_longer != 1 && other_longer != longer) break;
    run = longer;
    other_run = other_longer;
  }
  const Dims strides = dense_dims(other.extent_, 1);
  Dims index{};
  int64_t at = 0;
  do {
    int64_t from = 0;
    for (int axis = 0; axis < outer; ++axis)
      from += other.extent_[axis] == 1 ? 0 : index[axis] * strides[axis];
    combine(op, values().subspan(at, run), other.values().subspan(from, other_run));
    at += run;
  } while (next_index(std::span(index).first(outer), extent_));
}

}  // namespace anesim::simulator
