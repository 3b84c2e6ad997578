// The scalar functions that the unary, binary and reduce primitives apply.
#pragma once

#include "anesim/base/enum.hpp"

namespace anesim::compiler {

// clang-format off
enum class UnaryFn : std::uint8_t {
  identity, relu, clip, leaky_relu, abs, neg, sign, floor, ceil, round, square,
  sigmoid, tanh, gelu, gelu_tanh, silu, mish, softplus, elu, celu, hard_sigmoid, hard_swish, erf,
  exp, log, reciprocal, sqrt, rsqrt, sin, cos,
  tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh, is_nan, is_inf
};
constexpr auto enum_names(UnaryFn /*tag*/) {
  return names(
    "identity", "relu", "clip", "leaky_relu", "abs", "neg", "sign", "floor", "ceil", "round", "square",
    "sigmoid", "tanh", "gelu", "gelu_tanh", "silu", "mish", "softplus", "elu", "celu", "hard_sigmoid", "hard_swish", "erf",
    "exp", "log", "reciprocal", "sqrt", "rsqrt", "sin", "cos",
    "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "is_nan", "is_inf");
}

enum class BinaryFn : std::uint8_t {
  add, sub, mul, div, max, min, equal, less, less_equal,
  pow, mod, fmod, bit_and, bit_or, bit_xor, shift_left, shift_right
};
constexpr auto enum_names(BinaryFn /*tag*/) {
  return names("add", "sub", "mul", "div", "max", "min", "equal", "less", "less_equal",
               "pow", "mod", "fmod", "bit_and", "bit_or", "bit_xor", "shift_left", "shift_right");
}

enum class ReduceFn : std::uint8_t { sum, mean, max, min, mean_square, sum_exp, arg_max, arg_min, product };
constexpr auto enum_names(ReduceFn /*tag*/) {
  return names("sum", "mean", "max", "min", "mean_square", "sum_exp", "arg_max", "arg_min", "product");
}
// clang-format on

constexpr bool is_comparison(BinaryFn fn) {
  return fn >= BinaryFn::equal && fn <= BinaryFn::less_equal;
}
constexpr bool is_arg(ReduceFn fn) { return fn == ReduceFn::arg_max || fn == ReduceFn::arg_min; }

/// `clip` takes its bounds in `alpha` and `beta`, and `is_inf` its results for each sign, minus
/// first. The others take ONNX's parameters of those names.
struct Unary {
  UnaryFn fn = UnaryFn::identity;
  float alpha = 0;
  float beta = 0;

  bool is_identity() const { return fn == UnaryFn::identity; }
  double operator()(double x) const;
  auto operator<=>(const Unary&) const = default;
};

}  // namespace anesim::compiler
