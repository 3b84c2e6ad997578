// The gradients of the elementwise operators. Where a derivative follows from the result as well as
// from the argument, they use the result, which the next layer's gradient needs anyway.
#include <numbers>

#include "anesim/compiler/transforms/autodiff/backward.hpp"

namespace anesim::compiler {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

/// The derivative of `x * gate(x)`.
NodeId gated_slope(const Backward& at, NodeId gate, NodeId slope_of_gate) {
  return at.b.binary(BinaryFn::add, gate, at.times(at.in(), slope_of_gate));
}

NodeId derivative(const Backward& at, const Unary& function) {
  using enum UnaryFn;
  Builder& b = at.b;
  const NodeId x = at.in();
  const NodeId y = at.result;
  const auto of_square = [&](NodeId value, double gain, double offset) {
    return at.affine(b.unary(square, value), gain, offset);
  };
  const auto if_negative = [&](NodeId slope) {
    return b.select(b.with_scalar(BinaryFn::less, x, 0), slope, at.number(1));
  };
  // It is 1 strictly between the bounds, and 0 elsewhere.
  const auto between = [&](NodeId value, double low, double high) {
    return b.select(b.with_scalar(BinaryFn::less_equal, value, low), at.number(0),
                    b.cast(b.with_scalar(BinaryFn::less, value, high), at.node.type.dtype));
  };
  switch (function.fn) {
    case identity: return at.number(1);
    case neg: return at.number(-1);
    case relu: return b.unary(sign, y);
    case clip: return between(y, function.alpha, function.beta);
    case leaky_relu: return if_negative(at.number(function.alpha));
    case abs: return b.unary(sign, x);
    case sign:
    case floor:
    case ceil:
    case round:
    case is_nan:
    case is_inf: return at.number(0);
    case square: return at.affine(x, 2);
    case sigmoid: return at.times(y, at.affine(y, -1, 1));
    case tanh: return of_square(y, -1, 1);
    case gelu:
      return gated_slope(at, at.affine(b.unary(erf, at.affine(x, 1 / sqrt2)), 0.5, 0.5),
                         at.affine(b.unary(exp, of_square(x, -0.5, 0)), inv_sqrtpi / sqrt2));
    case gelu_tanh: {
      constexpr double kLinear = sqrt2 * inv_sqrtpi;
      constexpr double kCubic = 0.044715 * kLinear;
      // The gate is flat beyond this, where the cube could overflow fp16.
      const NodeId near = b.unary({clip, -10, 10}, x);
      const NodeId curve = b.unary(tanh, at.times(near, of_square(near, kCubic, kLinear)));
      return gated_slope(
          at, at.affine(curve, 0.5, 0.5),
          at.times(of_square(curve, -0.5, 0.5), of_square(near, 3 * kCubic, kLinear)));
    }
    case silu: {
      const NodeId gate = b.unary(sigmoid, x);
      return gated_slope(at, gate, at.times(gate, at.affine(gate, -1, 1)));
    }
    case mish: {
      const NodeId gate = b.unary(tanh, b.unary(softplus, x));
      return gated_slope(at, gate, at.times(of_square(gate, -1, 1), b.unary(sigmoid, x)));
    }
    case softplus: return b.unary(sigmoid, x);
    case log_sigmoid: return b.unary(sigmoid, at.affine(x, -1));
    case elu: return if_negative(at.affine(y, 1, function.alpha));
    case celu: return if_negative(at.affine(y, 1 / function.alpha, 1));
    case hard_sigmoid: return at.affine(between(y, 0, 1), function.alpha);
    case hard_swish:
      return gated_slope(at, b.unary({clip, 0, 1}, at.affine(x, 1.0 / 6, 0.5)),
                         at.affine(between(x, -3, 3), 1.0 / 6));
    case erf: return at.affine(b.unary(exp, of_square(x, -1, 0)), 2 * inv_sqrtpi);
    case exp: return y;
    case log: return b.unary(reciprocal, x);
    case reciprocal: return of_square(y, -1, 0);
    case sqrt: return at.affine(b.unary(reciprocal, y), 0.5);
    case rsqrt: return at.times(y, of_square(y, -0.5, 0));
    case sin: return b.unary(cos, x);
    case cos: return at.affine(b.unary(sin, x), -1);
    case log1p: return b.unary(reciprocal, b.with_scalar(BinaryFn::add, x, 1));
    case expm1: return b.unary(exp, x);
    case tan: return of_square(y, 1, 1);
    case asin: return b.unary(rsqrt, of_square(x, -1, 1));
    case acos: return at.affine(b.unary(rsqrt, of_square(x, -1, 1)), -1);
    case atan: return b.unary(reciprocal, of_square(x, 1, 1));
    case sinh: return b.unary(cosh, x);
    case cosh: return b.unary(sinh, x);
    case asinh: return b.unary(rsqrt, of_square(x, 1, 1));
    case acosh: return b.unary(rsqrt, of_square(x, 1, -1));
    case atanh: return b.unary(reciprocal, of_square(x, -1, 1));
  }
  throw std::logic_error("a unary function is out of range");
}

}  // namespace

NodeId gradient::unary(const Backward& at, std::size_t /*argument*/) {
  // This takes one layer, and a product with the derivative would take two.
  if (at.node.is(UnaryFn::relu)) return at.where(at.result);
  return at.times(at.gradient, derivative(at, at.node.unary()));
}

NodeId gradient::binary(const Backward& at, std::size_t argument) {
  using enum BinaryFn;
  Builder& b = at.b;
  const bool is_left = argument == 0;
  const NodeId g = at.gradient;
  switch (at.node.fn<BinaryFn>()) {
    case add: return g;
    case sub: return is_left ? g : at.affine(g, -1);
    case mul: return at.times(g, at.in(1 - argument));
    case div: return b.binary(div, is_left ? g : at.affine(at.times(g, at.result), -1), at.in(1));
    case max:
    case min: {
      const NodeId left_wins = b.binary(equal, at.in(0), at.result);
      return is_left ? at.where(left_wins) : b.select(left_wins, at.number(0), g);
    }
    case pow:
      if (!is_left) return at.times(at.times(g, at.result), b.unary(UnaryFn::log, at.in(0)));
      return at.times(at.times(g, at.in(1)),
                      b.binary(pow, at.in(0), b.with_scalar(sub, at.in(1), 1)));
    case mod:
    case fmod:
      return is_left ? g : at.times(g, b.binary(div, at.minus(at.result, at.in(0)), at.in(1)));
    case equal:
    case less:
    case less_equal:
    case bit_and:
    case bit_or:
    case bit_xor:
    case shift_left:
    case shift_right: break;
  }
  throw std::logic_error("a result that is no float has no gradient");
}

NodeId gradient::select(const Backward& at, std::size_t argument) {
  if (argument == 0) return at.b.expand(at.number(0), at.b.shape(at.in(0)));
  return argument == 1 ? at.where(at.in(0)) : at.b.select(at.in(0), at.number(0), at.gradient);
}

NodeId gradient::cast(const Backward& at, std::size_t /*argument*/) {
  return at.b.cast(at.gradient, at.b.dtype(at.in()));
}

}  // namespace anesim::compiler
