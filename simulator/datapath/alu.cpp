#include "anesim/simulator/datapath/alu.hpp"

#include <cmath>
#include <numbers>

namespace anesim::simulator {
namespace {

using isa::Mode;

/// `x = mantissa * 2^exponent`, with an even exponent for the roots.
int exponent_of(Mode mode, float x) {
  const int exponent = std::ilogb(x);
  return mode == Mode::sqrt || mode == Mode::rsqrt ? 2 * static_cast<int>(floor_div(exponent, 2))
                                                   : exponent;
}

bool is_reducible(Mode mode, float x) {
  return std::isfinite(x) && (mode == Mode::reciprocal ? x != 0 : x > 0);
}

/// Zeros, infinities and arguments outside the domain have exact results.
float special_case(Mode mode, float x) {
  switch (mode) {
    case Mode::log: return std::log(x);
    case Mode::sqrt: return std::sqrt(x);
    case Mode::rsqrt: return 1 / std::sqrt(x);
    default: return 1 / x;
  }
}

float restore_range(Mode mode, float x, float looked_up) {
  const int exponent = exponent_of(mode, x);
  switch (mode) {
    case Mode::log: return looked_up + static_cast<float>(exponent) * std::numbers::ln2_v<float>;
    case Mode::sqrt: return std::ldexp(looked_up, exponent / 2);
    case Mode::rsqrt: return std::ldexp(looked_up, -exponent / 2);
    default: return std::copysign(std::ldexp(looked_up, -exponent), x);
  }
}

void through_mantissa(Mode mode, std::span<float> values, const Segments& table) {
  std::vector<float> mantissas(values.size());
  std::ranges::transform(values, mantissas.begin(), [&](float x) {
    return is_reducible(mode, x) ? std::ldexp(std::abs(x), -exponent_of(mode, x)) : 1.0F;
  });
  look_up(mantissas, table);
  std::ranges::transform(values, mantissas, values.begin(), [&](float x, float looked_up) {
    return is_reducible(mode, x) ? restore_range(mode, x, looked_up) : special_case(mode, x);
  });
}

template <class Function>
void each(std::span<float> values, Function function) {
  std::ranges::transform(values, values.begin(), function);
}

}  // namespace

void Alu::combine(isa::Opcode op, std::span<float> x, std::span<const float> y) const {
  simulator::combine(op, x, y, has_nan_);
}

void Alu::combine(isa::Opcode op, TileValues& x, float y) const {
  if (!has_nan_ && std::isnan(y)) y = INFINITY;
  combine(op, x.values(), {&y, 1});
}

void Alu::combine(isa::Opcode op, TileValues& x, const TileValues& y) const {
  // The inner axes along which `y` is all repeated, or all present, make one vector run.
  int outer = isa::kAxes;
  int64_t run = 1;
  int64_t y_run = 1;
  for (; outer > 0; --outer) {
    const int64_t longer = run * x.extent()[outer - 1];
    const int64_t y_longer = y_run * y.extent()[outer - 1];
    if (y_longer != 1 && y_longer != longer) break;
    run = longer;
    y_run = y_longer;
  }
  const isa::Dims strides = dense_dims(y.extent(), 1);
  isa::Dims index{};
  int64_t at = 0;
  do {
    int64_t from = 0;
    for (int axis = 0; axis < outer; ++axis)
      from += y.extent()[axis] == 1 ? 0 : index[axis] * strides[axis];
    combine(op, x.values().subspan(at, run), y.values().subspan(from, y_run));
    at += run;
  } while (next_index(std::span(index).first(outer), x.extent()));
}

void Alu::activate(const isa::Activation& activation, std::span<float> values) const {
  apply(activation, values);
  if (!has_nan_ && activation.mode > Mode::square) replace_nan(values, 0);
}

void Alu::apply(const isa::Activation& activation, std::span<float> values) const {
  switch (activation.mode) {
    case Mode::none: return;
    case Mode::clamp: return clamp(values, activation.low, activation.high);
    case Mode::floor: return each(values, [](float x) { return std::floor(x); });
    case Mode::ceil: return each(values, [](float x) { return std::ceil(x); });
    case Mode::round: return each(values, [](float x) { return std::nearbyint(x); });
    case Mode::sign:
      return each(values,
                  [](float x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0F, x); });
    case Mode::square: return combine(isa::Opcode::mul, values, values);
    case Mode::table: return look_up(values, tables_[activation.table]);
    case Mode::exp: return exponential(values, tables_[activation.table]);
    case Mode::periodic:
      each(values, [](float x) {
        const float turns = x * (std::numbers::inv_pi_v<float> / 2);
        return turns - std::floor(turns);
      });
      return look_up(values, tables_[activation.table]);
    case Mode::log:
    case Mode::reciprocal:
    case Mode::sqrt:
    case Mode::rsqrt: return through_mantissa(activation.mode, values, tables_[activation.table]);
  }
}

}  // namespace anesim::simulator
