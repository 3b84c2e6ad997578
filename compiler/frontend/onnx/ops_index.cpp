// Operators that pick, place or mask elements by their index.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/gather.hpp"
#include "anesim/compiler/frontend/ops/pad.hpp"
#include "anesim/compiler/frontend/ops/positions.hpp"
#include "anesim/compiler/frontend/ops/slice.hpp"

namespace anesim::compiler {
namespace {

/// The lengths of a slice whose bounds are known only at run time. Such a slice can be compiled if
/// its lengths are constant, or if the model declares its shape.
std::optional<Shape> dynamic_lengths(const Call& call, const Shape& axes) {
  if (!call.has(1) || (call.b.is_constant(call.in(1)) && call.b.is_constant(call.in(2))))
    return std::nullopt;
  if (call.b[call.in(2)].size() != std::ssize(axes)) return std::nullopt;
  if (call.has(4) && call.ints(4) != Shape(axes.size(), 1)) return std::nullopt;
  if (auto lengths = ops::constant_slice_lengths(call.b, call.in(1), call.in(2));
      lengths && lengths->size() == axes.size())
    return lengths;
  const std::optional<Shape>& declared = call.declared_shape;
  if ((call.can_be_constant(1) && call.can_be_constant(2)) || !declared ||
      std::ssize(*declared) != call.b.rank(call.in()))
    return std::nullopt;
  const Shape lengths = permuted(*declared, axes);
  return std::ranges::count(lengths, -1) == 0 ? std::optional(lengths) : std::nullopt;
}

Outputs slice(Call& call) {
  Builder& b = call.b;
  NodeId x = call.in();
  const int64_t count =
      call.attrs.has("starts") ? std::ssize(call.attrs.list("starts")) : b[call.in(1)].size();
  if (count > b.rank(x)) refuse("it has {} starts for a tensor of {} axes", count, b.rank(x));
  const Shape axes =
      ops::resolve_axes(call.list("axes", 3).value_or(axis_range(0, count)), b.rank(x));
  if (const auto lengths = dynamic_lengths(call, axes))
    return {ops::dynamic_slice(b, x, axes, call.in(1), call.in(2), *lengths)};
  Shape starts = call.list("starts", 1).value_or(Shape{});
  // A slice whose start depends on values is longest if it starts at 0.
  if (call.has(1) && !call.can_be_constant(1)) std::ranges::fill(starts, 0);
  const Shape ends = call.list("ends", 2).value_or(Shape{});
  const Shape steps = call.has(4) ? call.ints(4) : Shape(axes.size(), 1);
  if (starts.size() != axes.size() || ends.size() != axes.size() || steps.size() != axes.size())
    refuse("its starts, ends, axes and steps differ in length");
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = ops::slice(b, x, axes[i], starts[i], ends[i], steps[i]);
  return {x};
}

Outputs pad(Call& call) {
  using enum ops::PadMode;
  const int64_t rank = call.b.rank(call.in());
  const ops::PadOptions options{
      .axes = ops::resolve_axes(call.has(3) ? call.ints(3) : axis_range(0, rank), rank),
      .pads = call.list("pads", 1).value_or(Shape{}),
      .mode = call.choice<ops::PadMode>(
          "mode", "constant",
          {{"constant", constant}, {"reflect", reflect}, {"edge", edge}, {"wrap", wrap}}),
      .fill = call.has(2) ? ops::Parameter(call.in(2))
                          : ops::Parameter(call.attrs.real("value", 0), call.b.dtype(call.in()))};
  return {ops::pad(call.b, call.in(), options)};
}

Outputs gather(Call& call) { return {ops::gather(call.b, call.in(0), call.in(1), call.axis(0))}; }

ops::ScatterInputs scatter_inputs(const Call& call) {
  const std::string reduction = call.attrs.word("reduction", "none");
  if (std::ranges::count(names("none", "add", "mul", "max", "min", "mean"), reduction) == 0)
    refuse("the reduction '{}' is not supported", reduction);
  if (reduction == "mean") return {call.in(0), call.in(1), call.in(2), BinaryFn::add, true};
  return {call.in(0), call.in(1), call.in(2),
          reduction == "none" ? std::nullopt : std::optional(parse_enum<BinaryFn>(reduction))};
}

Outputs scatter_nd(Call& call) {
  // A descriptor needs the address of a cache's new rows, so asking for the indices' value compiles
  // them in as a constant.
  const bool is_cache = call.options.has_states && call.b[call.in()].op == Op::input;
  if (is_cache && !call.b.is_constant(call.in(1)) && call.can_be_constant(1)) call.value(1);
  return {ops::scatter_nd(call.b, scatter_inputs(call))};
}

Outputs scatter_elements(Call& call) {
  if (call.b.rank(call.in(1)) == 0) refuse("its indices need an axis");
  return {ops::scatter_elements(call.b, scatter_inputs(call), call.axis(0))};
}

Outputs trilu(Call& call) {
  const auto triangle = call.flag("upper", true) ? ops::Triangle::upper : ops::Triangle::lower;
  return {ops::keep_triangle(call.b, call.in(), triangle, call.optional_in(1))};
}

Outputs eye_like(Call& call) {
  const DType dtype = call.attrs.has("dtype") ? dtype_from_onnx(call.attrs.integer("dtype"))
                                              : call.b.dtype(call.in());
  return {ops::eye(call.b, call.b.shape(call.in()), call.attrs.real("k", 0), dtype)};
}

Outputs one_hot(Call& call) {
  Builder& b = call.b;
  const int64_t axis = ops::resolve_axis(call.attrs.integer("axis", -1), b.rank(call.in()) + 1);
  const NodeId hot = ops::one_hot_mask(b, call.in(), axis, call.integer(1));
  const NodeId values = b.reshape(call.in(2), {2});
  const NodeId on = b.slice(values, 0, 1, 1);
  return {b.select(hot, on, b.slice(values, 0, 0, 1))};
}

}  // namespace

void add_index_operators(OperatorTable& table) {
  table["Slice"] = slice;
  table["Pad"] = pad;
  table["Gather"] = gather;
  table["GatherElements"] = [](Call& call) {
    return Outputs{call.b.add(Op::gather_elements, call.all_inputs(), {{"axis", call.axis(0)}})};
  };
  table["GatherND"] = [](Call& call) {
    return Outputs{call.b.add(Op::gather_nd, call.all_inputs(),
                              {{"batch_axes", call.attrs.integer("batch_dims", 0)}})};
  };
  table["ScatterND"] = scatter_nd;
  table["ScatterElements"] = table["Scatter"] = scatter_elements;
  table["Trilu"] = trilu;
  table["EyeLike"] = eye_like;
  table["OneHot"] = one_hot;
}

}  // namespace anesim::compiler
