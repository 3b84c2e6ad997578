#include "anesim/compiler/ir/functions.hpp"

#include <cmath>
#include <numbers>

namespace anesim::compiler {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

/// NaN passes through, and an empty interval gives `high`.
double clip(double x, double low, double high) { return std::min(std::max(x, low), high); }

}  // namespace

double Unary::operator()(double x) const {
  using std::numbers::sqrt2;
  switch (fn) {
    case UnaryFn::identity: return x;
    case UnaryFn::relu: return std::max(x, 0.0);
    case UnaryFn::clip: return clip(x, alpha, beta);
    case UnaryFn::leaky_relu: return x < 0 ? alpha * x : x;
    case UnaryFn::abs: return std::abs(x);
    case UnaryFn::neg: return -x;
    case UnaryFn::sign: return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x);
    case UnaryFn::floor: return std::floor(x);
    case UnaryFn::ceil: return std::ceil(x);
    case UnaryFn::round: return std::nearbyint(x);
    case UnaryFn::square: return x * x;
    case UnaryFn::sigmoid: return sigmoid(x);
    case UnaryFn::tanh: return std::tanh(x);
    case UnaryFn::gelu: return x / 2 * std::erfc(-x / sqrt2);
    case UnaryFn::gelu_tanh:
      return x / 2 * (1 + std::tanh(sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * x * x * x)));
    case UnaryFn::silu: return x * sigmoid(x);
    case UnaryFn::mish: return x * std::tanh(softplus(x));
    case UnaryFn::softplus: return softplus(x);
    case UnaryFn::log_sigmoid: return -softplus(-x);
    case UnaryFn::elu: return x < 0 ? alpha * std::expm1(x) : x;
    case UnaryFn::celu: return x < 0 ? alpha * std::expm1(x / alpha) : x;
    case UnaryFn::hard_sigmoid: return clip(alpha * x + beta, 0, 1);
    case UnaryFn::hard_swish: return x * clip(x / 6 + 0.5, 0, 1);
    case UnaryFn::erf: return std::erf(x);
    case UnaryFn::exp: return std::exp(x);
    case UnaryFn::log: return std::log(x);
    case UnaryFn::reciprocal: return 1 / x;
    case UnaryFn::sqrt: return std::sqrt(x);
    case UnaryFn::rsqrt: return 1 / std::sqrt(x);
    case UnaryFn::sin: return std::sin(x);
    case UnaryFn::cos: return std::cos(x);
    case UnaryFn::log1p: return std::log1p(x);
    case UnaryFn::expm1: return std::expm1(x);
    case UnaryFn::tan: return std::tan(x);
    case UnaryFn::asin: return std::asin(x);
    case UnaryFn::acos: return std::acos(x);
    case UnaryFn::atan: return std::atan(x);
    case UnaryFn::sinh: return std::sinh(x);
    case UnaryFn::cosh: return std::cosh(x);
    case UnaryFn::asinh: return std::asinh(x);
    case UnaryFn::acosh: return std::acosh(x);
    case UnaryFn::atanh: return std::atanh(x);
    case UnaryFn::is_nan: return std::isnan(x) ? 1 : 0;
    case UnaryFn::is_inf: return std::isinf(x) ? (x < 0 ? alpha : beta) : 0;
  }
  return x;
}

}  // namespace anesim::compiler
