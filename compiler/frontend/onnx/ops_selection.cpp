// Operators whose outputs have sizes that depend on values. Without the values, each gives
// stand-ins at its bound.
#include <bit>

#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/selection.hpp"

namespace anesim::compiler {
namespace {

NodeId flattened(Builder& b, NodeId x) { return b.reshape(x, {b[x].size()}); }

/// Where `x` is not zero, as [axes, count].
NodeId nonzero_of(const Call& call, NodeId x) {
  if (const auto values = call.run_time_value(x)) {
    const Tensor found = ops::nonzero(*values);
    call.has_found(found.shape()[1]);
    return call.b.constant(found);
  }
  const int64_t size = call.b[x].size();
  const Shape shape{std::max<int64_t>(call.b.rank(x), 1), call.bound(size)};
  return call.stand_ins({x}, {{DType::i64, shape}}, {"operations", size})[0];
}

Outputs compress_along(Call& call) {
  Builder& b = call.b;
  const NodeId x = call.attrs.has("axis") ? call.in() : flattened(b, call.in());
  const int64_t axis = call.attrs.has("axis") ? call.axis(0) : 0;
  const NodeId kept = flattened(b, nonzero_of(call, flattened(b, call.in(1))));
  return {b.add(Op::gather, {x, kept}, {{"axis", axis}})};
}

Outputs unique(Call& call) {
  Builder& b = call.b;
  const bool has_axis = call.attrs.has("axis");
  const NodeId x = has_axis ? call.in() : flattened(b, call.in());
  const int64_t axis = has_axis ? call.axis(0) : 0;
  const int64_t rows = b.shape(x)[axis];
  Outputs outputs;
  if (const auto values = call.run_time_value(call.in())) {
    Shape order = axis_range(0, b.rank(x));
    std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
    const Shape matrix{rows, rows == 0 ? 0 : values->size() / rows};
    const auto found = ops::distinct_rows(
        values->reshape(b.shape(x)).transpose(order).reshape(matrix), call.flag("sorted", true));
    call.has_found(std::ssize(found.firsts));
    outputs = {b.indices(found.firsts), b.indices(found.inverse), b.indices(found.counts)};
    outputs.insert(outputs.begin(),
                   b.add(Op::gather, {b.reshape(b.constant(*values), b.shape(x)), outputs[0]},
                         {{"axis", axis}}));
    return outputs;
  }
  const Type each{DType::i64, {call.bound(rows)}};
  Type distinct = b[x].type;
  distinct.shape[axis] = each.shape[0];
  const int64_t sorting =
      b[x].size() * static_cast<int64_t>(std::bit_width(static_cast<std::uint64_t>(rows)));
  return call.stand_ins({x}, {distinct, each, {DType::i64, {rows}}, each}, {"operations", sorting});
}

Outputs non_max_suppression(Call& call) {
  Builder& b = call.b;
  const Shape shape = b.shape(call.in(1));
  if (shape.size() != 3 || b.shape(call.in()) != Shape{shape[0], shape[2], 4})
    refuse("{} scores do not fit {} boxes", format_shape(shape), format_shape(b.shape(call.in())));
  std::array<std::optional<Tensor>, 5> values;
  Outputs read;
  bool has_all = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!call.has(i)) continue;
    read.push_back(call.in(i));
    has_all &= (values.at(i) = call.run_time_value(call.in(i))).has_value();
  }
  const auto number = [&](std::size_t i) {
    const std::optional<Tensor>& value = values.at(i);
    return value ? std::optional(value->reshape({}).to_vector<float>()[0]) : std::nullopt;
  };
  const float asked = number(2).value_or(call.has(2) ? INFINITY : 0);
  const int64_t most =
      asked < static_cast<float>(shape[2]) ? static_cast<int64_t>(std::max(asked, 0.0F)) : shape[2];
  if (const auto& [boxes, scores] = std::tie(values[0], values[1]); has_all && boxes && scores) {
    const Tensor kept = ops::suppress_non_maxima(
        *boxes, *scores, {most, number(3).value_or(0), number(4), call.flag("center_point_box")});
    call.has_found(kept.shape()[0]);
    return {b.constant(kept)};
  }
  // At worst, every box of a class is compared with each one that is kept.
  const int64_t kept = call.bound(checked_mul(shape[0] * shape[1], most));
  return call.stand_ins(read, {{DType::i64, {kept, 3}}},
                        {"operations", checked_mul(kept, shape[2])});
}

}  // namespace

void add_selection_operators(OperatorTable& table) {
  table["NonZero"] = [](Call& call) { return Outputs{nonzero_of(call, call.in())}; };
  table["Compress"] = compress_along;
  table["Unique"] = unique;
  table["NonMaxSuppression"] = non_max_suppression;
}

}  // namespace anesim::compiler
