// The gradients of the operators that move or pick elements. Each sends the gradient back to where
// its element came from, and adds up what meets there.
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/gather.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"
#include "anesim/compiler/transforms/autodiff/backward.hpp"

namespace anesim::compiler {
namespace {

/// For each index of the first argument's `axis`, a row that has a 1 wherever `indices` picks it.
NodeId picked_by(const Backward& at, NodeId indices) {
  Builder& b = at.b;
  const int64_t length = b.shape(at.in())[at.node.attrs.integer("axis")];
  const NodeId flat = b.cast(b.reshape(indices, {1, b[indices].size()}), DType::i64);
  return at.matches(ops::iota(b, length, 0, 2),
                    b.with_scalar(BinaryFn::mod, flat, static_cast<double>(length)));
}

/// The gradient times `matrix`, which has a row for each index of the first argument's `axis`. A
/// product can run on the engine, where a scatter could not.
NodeId back_along_axis(const Backward& at, NodeId matrix) {
  Builder& b = at.b;
  const Shape shape = b.shape(at.in());
  const int64_t axis = at.node.attrs.integer("axis");
  const int64_t outer = element_count(std::span(shape).first(axis));
  const int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  const int64_t picks = b.shape(matrix)[1];
  return b.reshape(inner == 1
                       ? b.matmul(b.reshape(at.gradient, {outer, picks}), b.swap_last_axes(matrix))
                       : b.matmul(matrix, b.reshape(at.gradient, {outer, picks, inner})),
                   shape);
}

NodeId zeros_like(const Backward& at, NodeId x) { return at.b.expand(at.number(0), at.b.shape(x)); }

}  // namespace

NodeId spread_out(Builder& b, NodeId x, int64_t axis, int64_t first, int64_t step, int64_t length) {
  Shape shape = b.shape(x);
  const int64_t count = shape[axis];
  if (step < 0)
    return spread_out(b, b.flip(x, axis), axis, first + (count - 1) * step, -step, length);
  if (step > 1 && count > 1) {
    shape[axis] *= step;
    x = b.reshape(b.pad_axis(b.unsqueeze(x, axis + 1), axis + 1, 0, step - 1), shape);
    x = b.slice(x, axis, 0, std::min(count * step, length - first));
  }
  return b.pad_axis(x, axis, first, length - first - b.shape(x)[axis]);
}

NodeId gradient::reshape(const Backward& at, std::size_t /*argument*/) {
  return at.b.reshape(at.gradient, at.b.shape(at.in()));
}

NodeId gradient::transpose(const Backward& at, std::size_t /*argument*/) {
  return at.b.transpose(at.gradient, inverse_permutation(at.node.attrs.list("order")));
}

NodeId gradient::slice(const Backward& at, std::size_t /*argument*/) {
  const Attrs& attrs = at.node.attrs;
  const int64_t axis = attrs.integer("axis");
  return spread_out(at.b, at.gradient, axis, attrs.integer("start"), attrs.integer("step", 1),
                    at.b.shape(at.in())[axis]);
}

NodeId gradient::concat(const Backward& at, std::size_t argument) {
  const int64_t axis = at.node.attrs.integer("axis");
  int64_t start = 0;
  for (std::size_t i = 0; i < argument; ++i) start += at.b.shape(at.in(i))[axis];
  return at.b.slice(at.gradient, axis, start, at.b.shape(at.in(argument))[axis]);
}

NodeId gradient::expand(const Backward& at, std::size_t /*argument*/) { return at.gradient; }

NodeId gradient::pad(const Backward& at, std::size_t argument) {
  Builder& b = at.b;
  const Shape& pads = at.node.attrs.list("pads");
  if (argument == 1)
    return at.times(at.gradient, b.pad(zeros_like(at, at.in()), pads, at.number(1)));
  NodeId inside = at.gradient;
  for (int64_t axis = 0; axis < at.node.rank(); ++axis)
    inside = b.slice(inside, axis, pads[axis], b.shape(at.in())[axis]);
  return inside;
}

NodeId gradient::windows(const Backward& at, std::size_t /*argument*/) {
  Builder& b = at.b;
  const Attrs& attrs = at.node.attrs;
  const int64_t axis = attrs.integer("axis");
  const auto of_tap = [&](int64_t tap) {
    const NodeId own = ops::drop_axes(b, b.slice(at.gradient, axis + 1, tap, 1), {axis + 1});
    return spread_out(b, own, axis, tap * attrs.integer("dilation"), attrs.integer("step"),
                      b.shape(at.in())[axis]);
  };
  NodeId sum = of_tap(0);
  for (int64_t tap = 1; tap < attrs.integer("size"); ++tap)
    sum = b.binary(BinaryFn::add, sum, of_tap(tap));
  return sum;
}

NodeId gradient::gather(const Backward& at, std::size_t /*argument*/) {
  return back_along_axis(at, picked_by(at, at.in(1)));
}

NodeId gradient::resample(const Backward& at, std::size_t argument) {
  Builder& b = at.b;
  if (argument != 0) refuse("the weights of a resample have no gradient");
  const NodeId picked = picked_by(at, at.in(1));
  const NodeId by_tap = b.reshape(picked, joined({b.shape(picked)[0]}, b.shape(at.in(1))));
  const NodeId weighed = at.times(by_tap, b.cast(at.in(2), at.node.type.dtype));
  const NodeId matrix = ops::drop_axes(b, b.reduce(ReduceFn::sum, weighed, {2}), {2});
  return back_along_axis(at, b.is_constant(matrix)
                                 ? b.constant(b[matrix].type, b[matrix].constant.as_generated())
                                 : matrix);
}

NodeId gradient::gather_elements(const Backward& at, std::size_t /*argument*/) {
  return ops::scatter_elements(at.b,
                               {zeros_like(at, at.in()), at.in(1), at.gradient, BinaryFn::add},
                               at.node.attrs.integer("axis"));
}

NodeId gradient::gather_nd(const Backward& at, std::size_t /*argument*/) {
  if (at.node.attrs.integer("batch_axes", 0) > 0)
    refuse("a gather by tuples with batch axes has no gradient");
  return ops::scatter_nd(at.b, {zeros_like(at, at.in()), at.in(1), at.gradient, BinaryFn::add});
}

NodeId gradient::scatter_nd(const Backward& at, std::size_t argument) {
  const bool combines = at.node.attrs.has("fn");
  if (combines && at.node.fn<BinaryFn>() != BinaryFn::add)
    refuse("a scatter has a gradient only if it replaces or adds");
  if (argument == 2) return at.b.add(Op::gather_nd, {at.gradient, at.in(1)});
  return combines ? at.gradient
                  : ops::scatter_nd(at.b, {at.gradient, at.in(1), zeros_like(at, at.in(2))});
}

}  // namespace anesim::compiler
