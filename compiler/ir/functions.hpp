// The scalar functions that the unary, binary and reduce primitives apply.
#pragma once

#include "anesim/base/enum.hpp"

namespace anesim::compiler {

// clang-format off
enum class UnaryFn : std::uint8_t {
  identity, relu, clip, leaky_relu, abs, neg, sign, floor, ceil, round, square,
  sigmoid, tanh, gelu, gelu_tanh, silu, mish, softplus, elu, celu, hard_sigmoid, hard_swish, erf,
  exp, log, reciprocal, sqrt, rsqrt, sin, cos,
  tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh, is_nan, is_inf, log_sigmoid,
  log1p, expm1
};
constexpr auto enum_names(UnaryFn /*tag*/) {
  return names(
    "identity", "relu", "clip", "leaky_relu", "abs", "neg", "sign", "floor", "ceil", "round", "square",
    "sigmoid", "tanh", "gelu", "gelu_tanh", "silu", "mish", "softplus", "elu", "celu", "hard_sigmoid", "hard_swish", "erf",
    "exp", "log", "reciprocal", "sqrt", "rsqrt", "sin", "cos",
    "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "is_nan", "is_inf", "log_sigmoid",
    "log1p", "expm1");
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

enum class UnaryClass : std::uint8_t {
  activation,  ///< An activation stage of the engine computes it.
  curve,       ///< An activation stage only approximates it, with one table for the whole real line.
  host_only,
  predicate,   ///< It gives a boolean, and only the host computes it.
};

constexpr UnaryClass class_of(UnaryFn fn) {
  using enum UnaryFn;
  switch (fn) {
    case identity: case relu: case clip: case leaky_relu: case abs: case neg: case sign: case floor:
    case ceil: case round: case square:
    case exp: case log: case reciprocal: case sqrt: case rsqrt: case sin: case cos:
      return UnaryClass::activation;
    case sigmoid: case tanh: case gelu: case gelu_tanh: case silu: case mish: case softplus: case elu:
    case celu: case hard_sigmoid: case hard_swish: case erf: case log_sigmoid:
      return UnaryClass::curve;
    case tan: case asin: case acos: case atan: case sinh: case cosh: case asinh: case acosh: case atanh:
    case log1p: case expm1:
      return UnaryClass::host_only;
    case is_nan: case is_inf:
      return UnaryClass::predicate;
  }
  return UnaryClass::host_only;
}

enum class BinaryClass : std::uint8_t { arithmetic, extremum, comparison, power, remainder, bitwise };

constexpr BinaryClass class_of(BinaryFn fn) {
  using enum BinaryFn;
  switch (fn) {
    case add: case sub: case mul: case div: return BinaryClass::arithmetic;
    case max: case min: return BinaryClass::extremum;
    case equal: case less: case less_equal: return BinaryClass::comparison;
    case pow: return BinaryClass::power;
    case mod: case fmod: return BinaryClass::remainder;
    case bit_and: case bit_or: case bit_xor: case shift_left: case shift_right: return BinaryClass::bitwise;
  }
  return BinaryClass::bitwise;
}
// clang-format on

/// Whether `fn` adds, subtracts, multiplies or divides.
constexpr bool is_arithmetic(BinaryFn fn) { return class_of(fn) == BinaryClass::arithmetic; }
constexpr bool is_comparison(BinaryFn fn) { return class_of(fn) == BinaryClass::comparison; }

/// Whether the planar engine has an opcode for `fn`.
constexpr bool engine_has(BinaryFn fn) {
  return is_arithmetic(fn) || is_comparison(fn) || class_of(fn) == BinaryClass::extremum;
}

/// Whether the reduction gives the index of an element rather than a value.
constexpr bool is_arg(ReduceFn fn) { return fn == ReduceFn::arg_max || fn == ReduceFn::arg_min; }

/// The steps of an optimizer, which op_update.cpp explains.
enum class UpdateFn : std::uint8_t { sgd, mean, square, adam, running, round };
constexpr auto enum_names(UpdateFn /*tag*/) {
  return names("sgd", "mean", "square", "adam", "running", "round");
}

/// These are PyTorch's defaults.
inline constexpr double kAdamBeta1 = 0.9;
inline constexpr double kAdamBeta2 = 0.999;
inline constexpr double kAdamEpsilon = 1e-8;

/// The state that holds a batch norm's running statistic has the statistic's name and this ending.
inline constexpr const char* kRunning = ".running";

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
