#include "anesim/isa/units/transposes.hpp"

#include "anesim/isa/descriptor/limits.hpp"

namespace anesim::isa {
namespace {

/// Whether `axis` takes its elements from a few contiguous rows in turn. The result of a transposed
/// convolution is read in this way, although the real engine writes it in order.
bool interleaves_rows(const Operand& operand, int axis) {
  constexpr int64_t kMostRows = 4;
  return std::ranges::all_of(operand.pieces, [&](const Piece& piece) {
    return piece.wrap.period[axis] > 0 && piece.wrap.period[axis] <= kMostRows &&
           piece.wrap.jump[axis] == size_of(operand.dtype);
  });
}

/// A window slides along the rows of an image, so its input must be stored in rows. The MAC cores
/// can write any one axis contiguously, which makes a transpose in their epilogue free.
int64_t transposed_under_window(const Task& task, const Tile& tile, const Operand& in,
                                const Operand& out) {
  // A matrix product has no width. Its staging task has put its operand in order.
  if (out.shape[kW] == 1) return 0;
  const std::optional<int> written = contiguous_axis(out);
  const bool writes_runs = task.form() == Form::conv ? written.has_value() : written == kW;
  const bool reads_runs = in.shape[kW] == 1 || contiguous_axis(in) == kW;
  return (reads_runs ? 0 : volume(stored_box(task, in, tile).extent)) +
         (writes_runs || !ends_sum(task, tile) ? 0 : volume(tile.out.extent));
}

/// A task can write its output in any order for free, unless that is all it does. Its inputs must
/// agree with each other, but for those that are broadcast, since they are small.
bool changes_order(const Task& task, const Operand& out) {
  if (volume(out.shape) == 1) return false;
  const std::optional<int> written = contiguous_axis(out);
  const Operand& first = *task.find(Role::in0);
  const bool is_binary = task.find(Role::in1) != nullptr && first.shape == out.shape;
  const std::optional<int> order = is_binary ? contiguous_axis(first) : written;
  return !written || std::ranges::any_of(kInputRoles, [&](Role role) {
    const Operand* in = task.find(role);
    return in != nullptr && in->shape == out.shape && contiguous_axis(*in) != order &&
           !interleaves_rows(*in, *written);
  });
}

}  // namespace

std::optional<int> contiguous_axis(const Operand& operand) {
  // The largest piece speaks for the operand, and not some padding at its edge.
  const auto piece = std::ranges::max_element(
      operand.pieces, {}, [](const Piece& each) { return volume(each.box.extent); });
  if (piece == operand.pieces.end()) return std::nullopt;
  std::optional<int> repeated;
  for (int axis = kAxes - 1; axis >= 0; --axis) {
    if (operand.shape[axis] == 1) continue;
    // An axis that repeats each element, as upsampling does, advances by its jump.
    const int64_t stride = piece->stride[axis] != 0 ? piece->stride[axis] : piece->wrap.jump[axis];
    if (std::abs(stride) == size_of(operand.dtype)) return axis;
    if (stride == 0 && !repeated) repeated = axis;
  }
  return repeated;
}

int64_t transposed_elements(const Task& task, const Tile& tile) {
  const Operand* in = task.find(Role::in0);
  const Operand* out = task.find(Role::out);
  // The compiler also asks about a task that has no operands yet.
  if (in == nullptr || out == nullptr) return 0;
  switch (task.form()) {
    case Form::conv:
    case Form::pool: return transposed_under_window(task, tile, *in, *out);
    case Form::elementwise: return changes_order(task, *out) ? volume(tile.out.extent) : 0;
    // These run along any axis, and the planar engine's model prices each.
    case Form::reduce:
    case Form::row:
    case Form::gather:
    case Form::sparse: return 0;
  }
  throw std::logic_error("a form is out of range");
}

Cycles transpose_cycles(const Task& task, const Tile& tile, const Target& target) {
  if (target.engine.transpose_cycles == 0) return Cycles(0);
  const int64_t elements = transposed_elements(task, tile);
  if (elements == 0) return Cycles(0);
  // The key is for elements of fp16.
  const double width = static_cast<double>(size_of(task.find(Role::in0)->dtype)) / 2;
  return Cycles(scaled_up(elements, width * target.engine.transpose_cycles));
}

}  // namespace anesim::isa
