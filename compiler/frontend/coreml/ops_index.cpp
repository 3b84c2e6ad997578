// Operators that slice, gather and scatter.
#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/gather.hpp"
#include "anesim/compiler/frontend/ops/positions.hpp"
#include "anesim/compiler/frontend/ops/reshape.hpp"
#include "anesim/compiler/frontend/ops/slice.hpp"

namespace anesim::compiler::coreml {
namespace {

NodeId slice_by_index(Call& call) {
  NodeId x = call.in();
  Shape kept;
  const std::vector<Span> spans = spans_of(call);
  for (int64_t axis = 0; axis < std::ssize(spans); ++axis) {
    const auto [start, count, step, squeezed] = spans[axis];
    x = step == 1 ? take(call.b, x, axis, start, count) : call.b.slice(x, axis, start, count, step);
    if (!squeezed) kept.push_back(count);
  }
  return call.b.reshape(x, kept);
}

NodeId slice_by_size(Call& call) {
  Builder& b = call.b;
  NodeId x = call.in();
  const Shape shape = b.shape(x);
  const Shape sizes = call.ints("size");
  const NodeId begin = call.in("begin");
  if (sizes.size() != shape.size() || b.shape(begin) != Shape{std::ssize(shape)})
    refuse("it needs a start and a size for each axis");
  if (!b.is_constant(begin) && std::ranges::min(sizes) >= 0) {
    const NodeId starts = b.cast(begin, DType::i64);
    return ops::dynamic_slice(b, x, axis_range(0, b.rank(x)), starts,
                              b.binary(BinaryFn::add, starts, b.indices(sizes)), sizes);
  }
  const Shape starts = call.ints("begin");
  for (int64_t axis = 0; axis < b.rank(x); ++axis) {
    const int64_t start = std::clamp(starts[axis] < 0 ? starts[axis] + shape[axis] : starts[axis],
                                     int64_t{0}, shape[axis]);
    x = take(b, x, axis, start,
             sizes[axis] < 0 ? shape[axis] - start : std::min(sizes[axis], shape[axis] - start));
  }
  return x;
}

/// Joins what lies before the update, the update and what lies after it, one axis at a time.
NodeId replace_box(Builder& b, NodeId x, NodeId update, std::span<const Span> spans, int64_t axis) {
  if (axis == std::ssize(spans)) return update;
  const int64_t start = spans[axis].start;
  const int64_t end = start + spans[axis].count;
  const int64_t size = b.shape(x)[axis];
  const NodeId inner =
      replace_box(b, take(b, x, axis, start, end - start), update, spans, axis + 1);
  std::vector<NodeId> parts;
  for (const NodeId part : {take(b, x, axis, 0, start), inner, take(b, x, axis, end, size - end)}) {
    const bool is_joined =
        b[part].op == Op::concat && b[part].attrs.integer("axis") == axis && part != update;
    const std::vector<NodeId> own = is_joined ? b[part].inputs : std::vector{part};
    parts.insert(parts.end(), own.begin(), own.end());
  }
  return b.concat(parts, axis);
}

NodeId slice_update(Call& call) {
  Builder& b = call.b;
  const std::vector<Span> spans = spans_of(call);
  Shape box;
  for (const Span& span : spans) box.push_back(span.count);
  const NodeId given = call.in("update");
  const NodeId update =
      b[given].size() == element_count(box) ? b.reshape(given, box) : b.expand(given, box);
  if (std::ranges::all_of(spans,
                          [](const Span& span) { return span.step == 1 || span.count <= 1; }))
    return element_count(box) == 0 ? call.in() : replace_box(b, call.in(), update, spans, 0);
  std::vector<NodeId> coordinates;
  for (int64_t axis = 0; axis < std::ssize(spans); ++axis) {
    const NodeId line =
        ops::range(b, b.scalar(static_cast<double>(spans[axis].start), DType::i64),
                   b.scalar(static_cast<double>(spans[axis].step), DType::i64), box[axis]);
    coordinates.push_back(b.unsqueeze(
        b.expand(ops::along_axis(b, line, axis, std::ssize(box)), box), std::ssize(box)));
  }
  return ops::scatter_nd(b, {call.in(), b.concat(coordinates, std::ssize(box)), update});
}

NodeId gather_slices(Call& call) {
  Builder& b = call.b;
  const int64_t axis = call.axis(b.rank(call.in()), 0);
  const int64_t batch_axes = call.integer("batch_dims", 0);
  // The older format holds indices as floats.
  const NodeId indices = is_float(b.dtype(call.in("indices")))
                             ? b.cast(call.in("indices"), DType::i32)
                             : call.in("indices");
  if (batch_axes == 0) return ops::gather(b, call.in(), indices, axis);
  if (batch_axes != axis)
    refuse("with batch_dims, it must gather along the axis that follows them");
  return b.add(Op::gather_nd, {call.in(), b.unsqueeze(indices, b.rank(indices))},
               {{"batch_axes", batch_axes}});
}

ops::ScatterInputs scatter_inputs(const Call& call) {
  using enum BinaryFn;
  return {call.in("data"), call.in("indices"), call.in("updates"),
          call.choice<std::optional<BinaryFn>>("mode", "add",
                                               {{"update", std::nullopt},
                                                {"add", add},
                                                {"sub", sub},
                                                {"mul", mul},
                                                {"div", div},
                                                {"max", max},
                                                {"min", min}})};
}

NodeId scatter_slices(Call& call) {
  Builder& b = call.b;
  ops::ScatterInputs inputs = scatter_inputs(call);
  Shape order = axis_range(0, b.rank(inputs.data));
  const int64_t axis = call.axis(std::ssize(order), 0);
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  inputs.data = b.transpose(inputs.data, order);
  inputs.updates = b.transpose(inputs.updates, order);
  inputs.indices = b.reshape(inputs.indices, {b[inputs.indices].size(), 1});
  return b.transpose(ops::scatter_nd(b, inputs), inverse_permutation(order));
}

}  // namespace

NodeId take(Builder& b, NodeId x, int64_t axis, int64_t start, int64_t count) {
  const Node node = b[x];
  if (count == node.shape()[axis] || count == 0) return b.slice(x, axis, start, count);
  if (node.op != Op::concat || node.attrs.integer("axis") != axis)
    return b.slice(x, axis, start, count);
  std::vector<NodeId> parts;
  int64_t at = 0;
  int64_t taken = 0;
  for (const NodeId part : node.inputs) {
    const int64_t size = b.shape(part)[axis];
    if (at >= start && at + size <= start + count) {
      parts.push_back(part);
      taken += size;
    }
    at += size;
  }
  // Any other slice must read the joined value, so that a state's old value is dead once updated.
  return taken == count && axis == 0 ? b.concat(parts, axis) : b.slice(x, axis, start, count);
}

std::vector<Span> spans_of(const Call& call) {
  const Shape shape = call.b.shape(call.in());
  const auto list = [&](const char* name, int64_t absent) {
    Shape values = call.ints(name, Shape(shape.size(), absent));
    // The older format's slice knows only the last axes, and takes all of the others.
    if (call.flag("last_axes") && values.size() < shape.size())
      values.insert(values.begin(), shape.size() - values.size(),
                    name == std::string_view("end") ? kLargestAxis : absent);
    if (values.size() != shape.size()) refuse("its '{}' needs an element for each axis", name);
    for (int64_t& value : values) value = std::clamp(value, -kLargestAxis, kLargestAxis);
    return values;
  };
  const Shape begins = list("begin", 0);
  const Shape ends = list("end", 0);
  const Shape steps = list("stride", 1);
  const Shape open_begins = list("begin_mask", 0);
  const Shape open_ends = list("end_mask", 0);
  const Shape squeezes = list("squeeze_mask", 0);
  std::vector<Span> spans;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = shape[axis];
    const int64_t step = squeezes[axis] != 0 ? 1 : steps[axis];
    if (step == 0) refuse("it has a stride of 0");
    // Python's rules: a bound counts from the end if it is negative, and is clamped.
    const int64_t low = step > 0 ? 0 : -1;
    const auto bound = [&](int64_t at) {
      return std::clamp(at < 0 ? at + size : at, low, size + low);
    };
    const int64_t start = open_begins[axis] != 0 ? (step > 0 ? 0 : size - 1) : bound(begins[axis]);
    const int64_t end = open_ends[axis] != 0 ? (step > 0 ? size : -1) : bound(ends[axis]);
    const int64_t length = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
    spans.push_back({std::max<int64_t>(start, 0),
                     squeezes[axis] != 0 ? 1 : ceil_div(length, std::abs(step)), step,
                     squeezes[axis] != 0});
  }
  return spans;
}

void add_index_operators(OperatorTable& table) {
  add_one(table, "slice_by_index", slice_by_index);
  add_one(table, "slice_by_size", slice_by_size);
  add_one(table, "slice_update", slice_update);
  add_one(table, "gather", gather_slices);
  add_one(table, "gather_along_axis", [](Call& c) {
    return c.b.add(Op::gather_elements, {c.in(), c.in("indices")},
                   {{"axis", c.axis(c.b.rank(c.in()), 0)}});
  });
  add_one(table, "gather_nd", [](Call& c) {
    return c.b.add(Op::gather_nd, {c.in(), c.in("indices")},
                   {{"batch_axes", c.integer("batch_dims", 0)}});
  });
  add_one(table, "scatter", scatter_slices);
  add_one(table, "scatter_nd", [](Call& c) { return ops::scatter_nd(c.b, scatter_inputs(c)); });
  add_one(table, "scatter_along_axis", [](Call& c) {
    return ops::scatter_elements(c.b, scatter_inputs(c), c.axis(c.b.rank(c.in("data")), 0));
  });
  add_one(table, "one_hot", [](Call& c) {
    const NodeId indices = c.in("indices");
    const NodeId mask = ops::one_hot_mask(c.b, indices, c.axis(c.b.rank(indices) + 1, -1),
                                          c.integer("one_hot_vector_size"));
    return c.b.select(mask, c.has("on_value") ? c.in("on_value") : c.b.scalar(1, DType::i32),
                      c.has("off_value") ? c.in("off_value") : c.b.scalar(0, DType::i32));
  });
}

}  // namespace anesim::compiler::coreml
