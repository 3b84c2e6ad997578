#include "anesim/compiler/frontend/ops/reductions.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "anesim/compiler/frontend/ops/axes.hpp"

namespace anesim::compiler::ops {
namespace {

/// For floats this is a mean times the count. The factor fuses into the reduction as its gain, so
/// the squares and their sum stay in fp32.
NodeId sum_of_squares(Builder& b, NodeId x, const Shape& axes) {
  const int64_t count = element_count(permuted(b.shape(x), axes));
  if (!is_float(b.dtype(x)) || count == 0)
    return b.reduce(ReduceFn::sum, b.unary(UnaryFn::square, x), axes);
  return b.with_scalar(BinaryFn::mul, b.reduce(ReduceFn::mean_square, x, axes),
                       static_cast<double>(count));
}

/// `log(sum(exp(x - largest)))`. Subtracting the largest element keeps the exponentials in range.
NodeId shifted_log_sum_exp(Builder& b, NodeId x, NodeId largest, const Shape& axes) {
  const NodeId sum =
      b.add(Op::reduce, {x, largest}, {{"fn", std::string("sum_exp")}, {"axes", axes}});
  return b.unary(UnaryFn::log, sum);
}

}  // namespace

NodeId reduce(Builder& b, Reduction reduction, NodeId x, const Shape& axes) {
  const auto primitive = [&](ReduceFn fn) { return axes.empty() ? x : b.reduce(fn, x, axes); };
  switch (reduction) {
    case Reduction::sum: return primitive(ReduceFn::sum);
    case Reduction::mean: return primitive(ReduceFn::mean);
    case Reduction::max: return primitive(ReduceFn::max);
    case Reduction::min: return primitive(ReduceFn::min);
    case Reduction::product: return primitive(ReduceFn::product);
    case Reduction::sum_of_squares: return sum_of_squares(b, x, axes);
    case Reduction::l1_norm: return b.reduce(ReduceFn::sum, b.unary(UnaryFn::abs, x), axes);
    case Reduction::l2_norm: return b.unary(UnaryFn::sqrt, sum_of_squares(b, x, axes));
    case Reduction::log_sum: return b.unary(UnaryFn::log, b.reduce(ReduceFn::sum, x, axes));
    case Reduction::log_sum_exp: {
      const NodeId largest = b.reduce(ReduceFn::max, x, axes);
      return b.binary(BinaryFn::add, shifted_log_sum_exp(b, x, largest, axes), largest);
    }
  }
  throw std::logic_error("a reduction is out of range");
}

NodeId drop_axes(Builder& b, NodeId x, const Shape& axes) {
  Shape kept = axis_range(0, b.rank(x));
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  return b.reshape(x, permuted(b.shape(x), kept));
}

NodeId last_arg_reduce(Builder& b, ReduceFn fn, NodeId x, int64_t axis) {
  const NodeId from_end = b.reduce(fn, b.flip(x, axis), {axis});
  const NodeId last = b.scalar(static_cast<double>(b.shape(x)[axis] - 1), DType::i64);
  return b.binary(BinaryFn::sub, last, from_end);
}

NodeId softmax(Builder& b, NodeId x, const Shape& axes) {
  return b.add(Op::softmax, {x}, {{"axes", axes}});
}

NodeId log_softmax(Builder& b, NodeId x, const Shape& axes) {
  const NodeId largest = b.reduce(ReduceFn::max, x, axes);
  const NodeId logarithm = shifted_log_sum_exp(b, x, largest, axes);
  return b.binary(BinaryFn::sub, b.binary(BinaryFn::sub, x, largest), logarithm);
}

NodeId hardmax(Builder& b, NodeId x, const Shape& axes) {
  const Shape shape = b.shape(x);
  const int64_t axis = axes.front();
  Shape flat = shape;
  flat.erase(flat.begin() + axis + 1, flat.begin() + axes.back() + 1);
  flat[axis] = element_count(permuted(shape, axes));
  const NodeId best = b.reduce(ReduceFn::arg_max, b.reshape(x, flat), {axis});
  const NodeId chosen =
      b.binary(BinaryFn::equal, best, iota(b, flat[axis], axis, std::ssize(flat)));
  return b.reshape(b.cast(chosen, b.dtype(x)), shape);
}

TopKResult top_k(Builder& b, NodeId x, const TopKOptions& options) {
  const NodeId indices = b.add(
      Op::top_k, {x},
      {{"axis", options.axis}, {"count", options.count}, {"largest", options.largest ? 1 : 0}});
  return {b.add(Op::gather_elements, {x, indices}, {{"axis", options.axis}}), indices};
}

NodeId cumulative_sum(Builder& b, NodeId x, const CumulativeSumOptions& options) {
  const int64_t axis = options.axis;
  if (options.reverse) x = b.flip(x, axis);
  if (options.exclusive) {
    const int64_t size = b.shape(x)[axis];
    x = b.slice(b.pad_axis(x, axis, 1, 0), axis, 0, size);
  }
  x = b.add(Op::cumsum, {x}, {{"axis", axis}});
  return options.reverse ? b.flip(x, axis) : x;
}

namespace {

/// Each round combines an element with the one that is twice as far before it as in the last round.
NodeId doubling_scan(Builder& b, NodeId x, const CumulativeSumOptions& options, double neutral,
                     const std::function<NodeId(NodeId, NodeId)>& combine) {
  const int64_t axis = options.axis;
  const int64_t size = b.shape(x)[axis];
  const auto shifted = [&](NodeId y, int64_t by) {
    Shape pads(2 * b.rank(y));
    pads[axis] = by;
    return b.slice(b.pad(y, pads, b.scalar(neutral, b.dtype(y))), axis, 0, size);
  };
  if (options.reverse) x = b.flip(x, axis);
  if (options.exclusive) x = shifted(x, 1);
  for (int64_t by = 1; by < size; by *= 2) x = combine(x, shifted(x, by));
  return options.reverse ? b.flip(x, axis) : x;
}

}  // namespace

NodeId cumulative_product(Builder& b, NodeId x, const CumulativeSumOptions& options) {
  return doubling_scan(b, x, options, 1,
                       [&](NodeId p, NodeId q) { return b.binary(BinaryFn::mul, p, q); });
}

NodeId cumulative_log_sum_exp(Builder& b, NodeId x, const CumulativeSumOptions& options) {
  using enum BinaryFn;
  return doubling_scan(b, x, options, -HUGE_VAL, [&](NodeId p, NodeId q) {
    const NodeId high = b.binary(max, p, q);
    // The difference of two equal infinities would not be 0.
    const NodeId gap = b.select(b.binary(equal, p, q), b.scalar(0, b.dtype(p)),
                                b.binary(sub, b.binary(min, p, q), high));
    return b.binary(add, high, b.unary(UnaryFn::softplus, gap));
  });
}

}  // namespace anesim::compiler::ops
