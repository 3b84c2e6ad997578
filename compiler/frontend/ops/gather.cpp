#include "anesim/compiler/frontend/ops/gather.hpp"

#include <algorithm>
#include <string>

#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler::ops {
namespace {

/// Evenly spaced indices.
struct IndexRun {
  int64_t start = 0;
  int64_t count = 0;
  int64_t step = 0;
};

/// The n for which the indices come in groups of n equal ones, judging n by the first group; or 1.
int64_t repeats_of_each(const Shape& indices) {
  const int64_t count = std::ssize(indices);
  const int64_t repeats =
      std::ranges::find_if(indices, [&](int64_t index) { return index != indices[0]; }) -
      indices.begin();
  if (repeats == 1 || count % repeats != 0) return 1;
  for (int64_t i = 0; i < count; ++i) {
    if (indices[i] != indices[i - i % repeats]) return 1;
  }
  return repeats;
}

/// Cuts every `stride`th index into runs, each as long as it can be.
std::vector<IndexRun> index_runs(const Shape& indices, int64_t stride) {
  std::vector<IndexRun> runs;
  for (int64_t i = 0; i < std::ssize(indices); i += stride) {
    if (!runs.empty() && runs.back().count == 1) runs.back().step = indices[i] - runs.back().start;
    if (runs.empty() || indices[i] != runs.back().start + runs.back().count * runs.back().step)
      runs.push_back({indices[i]});
    ++runs.back().count;
  }
  return runs;
}

/// The start that every item of the batch has, if it is known.
std::optional<int64_t> affordable_starts(const Builder& b, NodeId starts) {
  const auto all = b[starts].constant.is_known() ? affordable_indices(b[starts]) : std::nullopt;
  if (!all || std::ranges::min(*all) != std::ranges::max(*all)) return std::nullopt;
  return all->front();
}

}  // namespace

NodeId gather(Builder& b, NodeId x, NodeId indices, int64_t axis) {
  const NodeId gathered = b.add(Op::gather, {x, indices}, {{"axis", axis}});
  if (b.is_constant(gathered) || !b[indices].constant.is_known()) return gathered;
  std::optional<Shape> known = affordable_indices(b[indices]);
  if (!known) return gathered;
  // Exporters write even `x[:, 0]` as a gather.
  const auto sliced = take_by_slices(b, x, axis, std::move(*known), 1);
  return sliced ? b.reshape(*sliced, b.shape(gathered)) : gathered;
}

std::optional<NodeId> take_by_slices(Builder& b, NodeId x, int64_t axis, Shape indices,
                                     std::size_t most_slices) {
  const int64_t size = b.shape(x)[axis];
  for (int64_t& index : indices) {
    if (index < -size || index >= size) refuse("index {} is outside an axis of {}", index, size);
    if (index < 0) index += size;
  }
  if (indices.empty()) return b.slice(x, axis, 0, 0);
  const int64_t repeats = repeats_of_each(indices);
  const std::vector<IndexRun> runs = index_runs(indices, repeats);
  if (runs.size() > most_slices) return std::nullopt;

  Shape shape = b.shape(x);
  std::vector<NodeId> parts;
  for (const IndexRun& run : runs) {
    // A run whose step is 0 is one element, broadcast.
    shape[axis] = run.count;
    parts.push_back(
        b.expand(b.slice(x, axis, run.start, run.step == 0 ? 1 : run.count, run.step), shape));
  }
  const NodeId once = b.concat(parts, axis);
  if (repeats == 1) return once;
  Shape repeated = b.shape(once);
  repeated.insert(repeated.begin() + axis + 1, repeats);
  shape[axis] = std::ssize(indices);
  return b.reshape(b.expand(b.unsqueeze(once, axis + 1), repeated), shape);
}

NodeId scatter_nd(Builder& b, const ScatterInputs& inputs) {
  Attrs attrs;
  if (inputs.combine) attrs.set({"fn", std::string(name_of(*inputs.combine))});
  const NodeId result = b.add(Op::scatter_nd, {inputs.data, inputs.indices, inputs.updates}, attrs);
  if (!inputs.averages) return result;
  const auto ones = [&](NodeId like) {
    return b.expand(b.scalar(1, b.dtype(like)), b.shape(like));
  };
  const NodeId terms =
      b.add(Op::scatter_nd, {ones(inputs.data), inputs.indices, ones(inputs.updates)}, attrs);
  if (is_float(b.dtype(result))) return b.binary(BinaryFn::div, result, terms);
  // An integer mean is rounded down.
  return b.binary(BinaryFn::div,
                  b.binary(BinaryFn::sub, result, b.binary(BinaryFn::mod, result, terms)), terms);
}

NodeId write_rows(Builder& b, NodeId cache, NodeId rows, NodeId starts, const RowOptions& options) {
  const int64_t axis = options.axis;
  Shape shape = b.shape(cache);
  const int64_t size = shape[axis];
  if (b.rank(rows) == b.rank(cache)) shape[axis] = b.shape(rows)[axis];
  if (axis == 0 || shape != b.shape(rows) || shape[axis] > size || b[starts].size() == 0)
    refuse("{} rows do not fit a {} cache", format_shape(b.shape(rows)),
           format_shape(b.shape(cache)));
  const int64_t count = shape[axis];
  if (const auto known = affordable_starts(b, starts);
      known && *known >= 0 && *known <= size - count) {
    const int64_t end = *known + count;
    return b.concat({b.slice(cache, axis, 0, *known), rows, b.slice(cache, axis, end, size - end)},
                    axis);
  }
  const int64_t rank = axis + 1;
  shape.resize(rank);
  NodeId row = b.binary(BinaryFn::add, along_axis(b, b.cast(starts, DType::i64), 0, rank),
                        iota(b, count, axis, rank));
  if (options.wraps) row = b.with_scalar(BinaryFn::mod, row, static_cast<double>(size));
  std::vector<NodeId> coordinates;
  coordinates.reserve(rank);
  for (int64_t i = 0; i < rank; ++i)
    coordinates.push_back(
        b.unsqueeze(b.expand(i == axis ? row : iota(b, shape[i], i, rank), shape), rank));
  return scatter_nd(b, {cache, b.concat(coordinates, rank), rows});
}

NodeId scatter_elements(Builder& b, ScatterInputs inputs, int64_t axis) {
  const Shape shape = b.shape(inputs.indices);
  const int64_t rank = std::ssize(shape);
  std::vector<NodeId> coordinates;
  for (int64_t i = 0; i < rank; ++i) {
    const NodeId coordinate = i == axis ? b.cast(inputs.indices, DType::i64)
                                        : b.expand(iota(b, shape[i], i, rank), shape);
    coordinates.push_back(b.unsqueeze(coordinate, rank));
  }
  inputs.indices = b.concat(coordinates, rank);
  return scatter_nd(b, inputs);
}

}  // namespace anesim::compiler::ops
