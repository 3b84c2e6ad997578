#include "anesim/compiler/ir/activation_tables.hpp"

#include <cmath>
#include <functional>
#include <numbers>

namespace anesim::compiler {
namespace {

using isa::kKnots;
using isa::Mode;
using isa::Table;
using Function = std::function<double(double)>;

/// Knots from `from` to `to`, both included, spaced so that each segment errs about equally.
/// A chord errs by its width squared times the curvature, so the density is the curvature's root.
class Spacing {
 public:
  Spacing(const Function& f, double from, double to) : from_(from), width_((to - from) / kCells) {
    for (int i = 0; i < kCells; ++i) {
      const double left = from + i * width_;
      const double bend = f(left) - 2 * f(left + width_ / 2) + f(left + width_);
      // The small constant spreads the knots of a straight line evenly.
      sums_[i + 1] = sums_[i] + std::sqrt(std::abs(bend)) + 1e-6;
    }
  }

  double weight() const { return sums_.back(); }

  double knot(double index, double segments) const {
    if (index == segments) return from_ + kCells * width_;
    const double wanted = weight() * index / segments;
    const auto cell = std::ranges::upper_bound(sums_, wanted) - sums_.begin() - 1;
    return from_ +
           (static_cast<double>(cell) + (wanted - sums_[cell]) / (sums_[cell + 1] - sums_[cell])) *
               width_;
  }

 private:
  static constexpr int kCells = 512;

  double from_;
  double width_;
  std::array<double, kCells + 1> sums_{};
};

/// Exact at the knots, so that exp(0), log(1) and the reciprocals of powers of two are exact.
Table over_interval(const Function& f, double from, double to) {
  const Spacing spacing(f, from, to);
  Table table;
  for (int i = 0; i < kKnots; ++i) {
    table.x[i] = static_cast<float>(spacing.knot(i, kKnots - 1));
    table.y[i] = static_cast<float>(f(table.x[i]));
  }
  return table;
}

/// The line that `f` approaches on the side of `scale`'s sign, and where it comes close to it.
struct Tail {
  Tail(const Function& f, double scale)
      : slope((f(2048 * scale) - f(1024 * scale)) / (1024 * scale)),
        intercept(f(1024 * scale) - slope * 1024 * scale) {
    constexpr double kStep = 1.0 / 64;
    constexpr double kClose = 1e-4;
    int steps = 32 * 64;
    while (steps > 1 &&
           std::abs(f((steps - 1) * kStep * scale) - line((steps - 1) * kStep * scale)) < kClose)
      --steps;
    start = steps > 1 ? steps * kStep * scale : scale;
  }

  double line(double x) const { return slope * x + intercept; }

  double slope;
  double intercept;
  double start = 0;
};

/// The end segments lie on the function's asymptotes. A function with a kink at 0 has a knot
/// there. Any other has its tangent there, which keeps small inputs accurate in relative terms.
Table over_real_line(const Function& f, double scale) {
  const Tail low(f, -scale);
  const Tail high(f, scale);
  const Spacing left(f, low.start, 0);
  const Spacing right(f, 0, high.start);
  constexpr double kNear = 1e-6;
  const double slope = (f(kNear) - f(-kNear)) / (2 * kNear);
  const bool smooth = std::abs((f(kNear) - f(0)) / kNear - slope) < 1e-4;

  // The place of 0 among the knots, which is between two of them for a tangent.
  constexpr int kInner = kKnots - 3;
  const double share = kInner * left.weight() / (left.weight() + right.weight());
  const double zero =
      1 + std::clamp(smooth ? std::floor(share) : std::round(share), 1.0, kInner - 2.0) +
      (smooth ? 0.5 : 0);

  Table table;
  table.x.front() = static_cast<float>(2 * low.start);
  table.x.back() = static_cast<float>(2 * high.start);
  for (int i = 1; i < kKnots - 1; ++i) {
    table.x[i] = static_cast<float>(i < zero ? left.knot(i - 1, zero - 1)
                                             : right.knot(i - zero, kKnots - 2 - zero));
  }
  const auto sag = [&](int i) {
    const double a = table.x[i];
    const double b = table.x[i + 1];
    return (f(a) + f(b)) / 2 - f((a + b) / 2);
  };
  for (int i = 0; i < kKnots; ++i) {
    double y = 0;
    if (i < 2 || i >= kKnots - 2) {
      y = (i < 2 ? low : high).line(table.x[i]);
    } else if (std::abs(i - zero) < 1) {
      y = f(0) + slope * table.x[i];
    } else {
      // Chords all lie on one side of a curve. Moving the knots halves the error and its bias.
      y = f(table.x[i]) - 0.3 * (sag(i - 1) + sag(i));
    }
    table.y[i] = static_cast<float>(y);
  }
  return table;
}

/// A hard sigmoid is exact if both of its corners are knots.
Table ramp(const Unary& function) {
  const double at_zero = -double{function.beta} / function.alpha;
  const double at_one = at_zero + 1.0 / function.alpha;
  constexpr int kSteps = kKnots - 3;
  Table table;
  for (int i = 0; i < kKnots; ++i) {
    const double rise = static_cast<double>(function.alpha > 0 ? i - 1 : kSteps + 1 - i) / kSteps;
    table.x[i] = static_cast<float>(std::lerp(at_zero, at_one, rise));
    table.y[i] = static_cast<float>(std::clamp(rise, 0.0, 1.0));
  }
  return table;
}

Mode mode_of(UnaryFn fn) {
  using enum UnaryFn;
  // clang-format off
  switch (fn) {
    case identity: return Mode::none;
    case relu: case clip: return Mode::clamp;
    case floor: return Mode::floor;
    case ceil: return Mode::ceil;
    case round: return Mode::round;
    case sign: return Mode::sign;
    case square: return Mode::square;
    case exp: return Mode::exp;
    case log: return Mode::log;
    case reciprocal: return Mode::reciprocal;
    case sqrt: return Mode::sqrt;
    case rsqrt: return Mode::rsqrt;
    case sin: case cos: return Mode::periodic;
    case leaky_relu: case abs: case neg: case sigmoid: case tanh: case gelu: case gelu_tanh: case silu:
    case mish: case softplus: case elu: case celu: case hard_sigmoid: case hard_swish: case erf:
    case log_sigmoid:
      return Mode::table;
    case tan: case asin: case acos: case atan: case sinh: case cosh: case asinh: case acosh: case atanh:
    case is_nan: case is_inf: case log1p: case expm1:
      break;
  }
  // clang-format on
  throw std::logic_error("the engine has no such activation");
}

Table fit(const Unary& function, Mode mode) {
  switch (mode) {
    case Mode::exp: return over_interval([](double x) { return std::exp2(x); }, 0, 1);
    case Mode::log:
    case Mode::reciprocal: return over_interval(function, 1, 2);
    case Mode::sqrt:
    case Mode::rsqrt: return over_interval(function, 1, 4);
    case Mode::periodic:
      return over_interval([&](double turns) { return function(2 * std::numbers::pi * turns); }, 0,
                           1);
    case Mode::table: break;
    case Mode::none:
    case Mode::clamp:
    case Mode::floor:
    case Mode::ceil:
    case Mode::round:
    case Mode::sign:
    case Mode::square: throw std::logic_error("this mode has no table");
  }
  const double alpha = std::abs(function.alpha);
  if (function.fn == UnaryFn::hard_sigmoid && alpha > 0) return ramp(function);
  return over_real_line(function, function.fn == UnaryFn::celu ? std::max(alpha, 1.0) : 1);
}

}  // namespace

isa::Activation TableSet::activation(const Unary& function) {
  isa::Activation activation{mode_of(function.fn)};
  if (function.fn == UnaryFn::relu) activation.high = INFINITY;
  if (function.fn == UnaryFn::clip) {
    activation.low = function.alpha;
    activation.high = function.beta;
  }
  if (activation.uses_table()) {
    const auto [entry, is_new] = indices_.try_emplace(function, std::ssize(tables_));
    if (is_new) tables_.push_back(fit(function, activation.mode));
    activation.table = entry->second;
  }
  return activation;
}

}  // namespace anesim::compiler
