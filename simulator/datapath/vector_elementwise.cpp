// The elementwise loops of vector.hpp. Highway compiles this file once for each instruction set.
#include <bit>
#include <cmath>
#include <numbers>

#include "anesim/simulator/datapath/highway.hpp"
#include "anesim/simulator/datapath/vector.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "anesim/simulator/datapath/vector_elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace anesim::simulator::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr hn::RebindToSigned<Tag> kIntegers;
constexpr std::size_t kLanes = hn::MaxLanes(kTag);

// Highway's own fp16 conversion is wrong below AVX2.
#define ANESIM_HARDWARE_HALF (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

constexpr hn::Rebind<std::int16_t, Tag> kHalfBits;
using HalfBits = hn::Vec<decltype(kHalfBits)>;

HWY_INLINE Vector to_floats(HalfBits bits) {
#if ANESIM_HARDWARE_HALF
  return hn::PromoteTo(kTag, hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), bits));
#else
  std::array<std::int16_t, kLanes> lanes{};
  std::array<float, kLanes> wide{};
  hn::StoreU(bits, kHalfBits, lanes.data());
  for (std::size_t i = 0; i < kLanes; ++i)
    wide[i] = static_cast<float>(std::bit_cast<Half>(lanes[i]));
  return hn::LoadU(kTag, wide.data());
#endif
}

void replace_nan(std::span<float> values, float replacement);

/// The rules are applied to the bits of the fp16 values, whose vectors are half as wide. As
/// integers, magnitudes keep their order and a NaN is the largest.
float widen_and_measure(const std::byte* halves, std::span<float> values, InputRules rules) {
  constexpr std::int16_t kLargestSubnormal = 0x03ff;
  constexpr std::int16_t kInfinity = 0x7c00;
  const HalfBits flushed = hn::Set(kHalfBits, rules.keeps_subnormals ? -1 : kLargestSubnormal);
  HalfBits largest = hn::Zero(kHalfBits);
  const auto take = [&](const std::byte* from, float* to) HWY_ATTR {
    const HalfBits bits = hn::LoadU(kHalfBits, reinterpret_cast<const std::int16_t*>(from));
    const HalfBits magnitude = hn::And(bits, hn::Set(kHalfBits, INT16_MAX));
    largest = hn::Max(largest, magnitude);
    hn::StoreU(to_floats(hn::IfThenElseZero(hn::Gt(magnitude, flushed), bits)), kTag, to);
  };
  std::size_t i = 0;
  HWY_UNROLL(4)
  for (; i + kLanes <= values.size(); i += kLanes) take(halves + 2 * i, &values[i]);
  if (i < values.size()) {
    std::array<std::byte, 2 * kLanes> tail{};
    std::array<float, kLanes> wide{};
    std::copy_n(halves + 2 * i, 2 * (values.size() - i), tail.begin());
    take(tail.data(), wide.data());
    std::copy_n(wide.begin(), values.size() - i, &values[i]);
  }
  const std::int16_t bits = hn::GetLane(hn::MaxOfLanes(kHalfBits, largest));
  if (bits > kInfinity && !rules.keeps_nan) replace_nan(values, INFINITY);
  return static_cast<float>(std::bit_cast<Half>(std::min(bits, kInfinity)));
}

void narrow(std::span<const float> values, std::byte* halves) {
  std::size_t i = 0;
#if ANESIM_HARDWARE_HALF
  const hn::Rebind<hwy::float16_t, Tag> narrow_tag;
  for (; i + kLanes <= values.size(); i += kLanes) {
    auto* to = reinterpret_cast<hwy::float16_t*>(halves + 2 * i);
    hn::StoreU(hn::DemoteTo(narrow_tag, hn::LoadU(kTag, &values[i])), narrow_tag, to);
  }
#endif
  for (; i < values.size(); ++i) {
    const Half half(values[i]);
    std::memcpy(halves + 2 * i, &half, 2);
  }
}

#undef ANESIM_HARDWARE_HALF

/// `x = function(x, y)` for at least one vector. `operand` loads `y`.
template <class Operand, class Function>
HWY_INLINE void transform_vectors(std::span<float> x, Operand operand, Function function) {
  // The last vector may overlap the one before it, so it is computed before that one changes.
  const std::size_t last = x.size() - kLanes;
  const Vector end = function(hn::LoadU(kTag, &x[last]), operand(last));
  HWY_UNROLL(2)
  for (std::size_t i = 0; i < last; i += kLanes)
    hn::StoreU(function(hn::LoadU(kTag, &x[i]), operand(i)), kTag, &x[i]);
  hn::StoreU(end, kTag, &x[last]);
}

/// `x = function(x, y)`. A short `x` goes through a full vector, so it is rounded as a long one is.
template <class Function>
HWY_INLINE void transform(std::span<float> x, std::span<const float> y, Function function) {
  const bool broadcast = y.size() != x.size();
  const Vector same = hn::Set(kTag, y.empty() ? 0.0F : y[0]);
  if (x.size() >= kLanes && broadcast)
    return transform_vectors(
        x, [&](std::size_t) HWY_ATTR { return same; }, function);
  if (x.size() >= kLanes)
    return transform_vectors(
        x, [&](std::size_t i) HWY_ATTR { return hn::LoadU(kTag, &y[i]); }, function);
  std::array<float, kLanes> left{};
  std::array<float, kLanes> right{};
  std::ranges::copy(x, left.begin());
  if (!broadcast) std::ranges::copy(y, right.begin());
  hn::StoreU(
      function(hn::LoadU(kTag, left.data()), broadcast ? same : hn::LoadU(kTag, right.data())),
      kTag, left.data());
  std::copy_n(left.begin(), x.size(), x.begin());
}

HWY_INLINE Vector one_where(hn::Mask<Tag> mask) {
  return hn::IfThenElseZero(mask, hn::Set(kTag, 1.0F));
}

void combine(isa::Opcode op, std::span<float> x, std::span<const float> y, bool has_nan) {
  using enum isa::Opcode;
  const auto apply_nan_rule = [=](Vector result) HWY_ATTR {
    return has_nan ? result : hn::IfThenZeroElse(hn::IsNaN(result), result);
  };
  switch (op) {
    case add:
      return transform(x, y,
                       [&](Vector a, Vector b) HWY_ATTR { return apply_nan_rule(hn::Add(a, b)); });
    case sub:
      return transform(x, y,
                       [&](Vector a, Vector b) HWY_ATTR { return apply_nan_rule(hn::Sub(a, b)); });
    case mul:
      return transform(x, y,
                       [&](Vector a, Vector b) HWY_ATTR { return apply_nan_rule(hn::Mul(a, b)); });
    case div:
      return transform(x, y,
                       [&](Vector a, Vector b) HWY_ATTR { return apply_nan_rule(hn::Div(a, b)); });
    case max:
      return transform(x, y, [](Vector a, Vector b) HWY_ATTR {
        return hn::IfThenElse(hn::Or(hn::Gt(b, a), hn::IsNaN(b)), b, a);
      });
    case min:
      return transform(x, y, [](Vector a, Vector b) HWY_ATTR {
        return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a);
      });
    case equal:
      return transform(x, y, [](Vector a, Vector b) HWY_ATTR { return one_where(hn::Eq(a, b)); });
    case less:
      return transform(x, y, [](Vector a, Vector b) HWY_ATTR { return one_where(hn::Lt(a, b)); });
    case less_equal:
      return transform(x, y, [](Vector a, Vector b) HWY_ATTR { return one_where(hn::Le(a, b)); });
    default: expect(false, "not a binary opcode");
  }
}

void replace_nan(std::span<float> values, float replacement) {
  transform(values, {&replacement, 1},
            [](Vector x, Vector y) HWY_ATTR { return hn::IfThenElse(hn::IsNaN(x), y, x); });
}

void flush_subnormals(std::span<float> values) {
  transform(values, {&kHalfMinNormal, 1}, [](Vector x, Vector least) HWY_ATTR {
    return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), least), x);
  });
}

/// Several totals at once hide the latency of `function`.
template <class Function>
HWY_INLINE Vector fold_magnitudes(std::span<const float> values, Function function) {
  const auto magnitude = [](const float* at) HWY_ATTR { return hn::Abs(hn::LoadU(kTag, at)); };
  std::array<float, kLanes> tail{};
  std::ranges::copy(values.last(values.size() % kLanes), tail.begin());
  Vector even = magnitude(tail.data());
  Vector odd = hn::Zero(kTag);
  std::size_t i = 0;
  for (; i + 2 * kLanes <= values.size(); i += 2 * kLanes) {
    even = function(even, magnitude(&values[i]));
    odd = function(odd, magnitude(&values[i + kLanes]));
  }
  if (i + kLanes <= values.size()) odd = function(odd, magnitude(&values[i]));
  return function(even, odd);
}

float largest_magnitude(std::span<const float> values) {
  // As integers, magnitudes keep their order and a NaN is the largest.
  const Vector largest = fold_magnitudes(values, [](Vector a, Vector b) HWY_ATTR {
    return hn::BitCast(kTag, hn::Max(hn::BitCast(kIntegers, a), hn::BitCast(kIntegers, b)));
  });
  const std::uint32_t bits =
      hn::GetLane(hn::MaxOfLanes(kIntegers, hn::BitCast(kIntegers, largest)));
  return float_from_bits(std::min(bits, bits_of(INFINITY)));
}

float magnitude_sum(std::span<const float> values) {
  const float sum = hn::GetLane(hn::SumOfLanes(
      kTag, fold_magnitudes(values, [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); })));
  return std::isnan(sum) ? INFINITY : sum;
}

HWY_INLINE Vector clamped(Vector x, float low, float high) {
  const Vector raised = hn::IfThenElse(hn::Lt(x, hn::Set(kTag, low)), hn::Set(kTag, low), x);
  return hn::IfThenElse(hn::Gt(raised, hn::Set(kTag, high)), hn::Set(kTag, high), raised);
}

void clamp(std::span<float> values, float low, float high) {
  transform(values, {}, [=](Vector x, Vector) HWY_ATTR { return clamped(x, low, high); });
}

HWY_INLINE Vector interpolate(Vector x, const PiecewiseLinear& table) {
  auto index = hn::Zero(kIntegers);
  for (std::size_t i = 1; i < table.start.size(); ++i) {
    const auto passed = hn::VecFromMask(kTag, hn::Ge(x, hn::Set(kTag, table.start[i])));
    index = hn::Sub(index, hn::BitCast(kIntegers, passed));
  }
  const Vector slope = hn::GatherIndex(kTag, table.slope.data(), index);
  // A flat end segment holds at infinity too, where the product would be NaN.
  const Vector rise = hn::IfThenZeroElse(hn::AndNot(hn::IsNaN(x), hn::Eq(slope, hn::Zero(kTag))),
                                         hn::Mul(slope, x));
  return hn::Add(rise, hn::GatherIndex(kTag, table.intercept.data(), index));
}

void look_up(std::span<float> values, const PiecewiseLinear& table) {
  transform(values, {}, [&](Vector x, Vector) HWY_ATTR { return interpolate(x, table); });
}

void exponential(std::span<float> values, const PiecewiseLinear& table) {
  transform(values, {}, [&](Vector x, Vector) HWY_ATTR {
    // At these bounds the exponent field below encodes zero and infinity.
    const Vector t = clamped(hn::Mul(x, hn::Set(kTag, std::numbers::log2e_v<float>)), -127, 128);
    const Vector whole = hn::Floor(hn::IfThenZeroElse(hn::IsNaN(t), t));
    const auto exponent = hn::Add(hn::ConvertTo(kIntegers, whole), hn::Set(kIntegers, 127));
    return hn::Mul(interpolate(hn::Sub(t, whole), table),
                   hn::BitCast(kTag, hn::ShiftLeft<23>(exponent)));
  });
}

}  // namespace anesim::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anesim::simulator {

void widen_halves(const std::byte* halves, std::span<float> values, InputRules rules) {
  widen_and_measure(halves, values, rules);
}
float widen_and_measure(const std::byte* halves, std::span<float> values, InputRules rules) {
  return ANESIM_DISPATCH(widen_and_measure)(halves, values, rules);
}
void narrow(std::span<const float> values, std::byte* halves) {
  ANESIM_DISPATCH(narrow)(values, halves);
}
void combine(isa::Opcode op, std::span<float> x, std::span<const float> y, bool has_nan) {
  ANESIM_DISPATCH(combine)(op, x, y, has_nan);
}
void replace_nan(std::span<float> values, float replacement) {
  ANESIM_DISPATCH(replace_nan)(values, replacement);
}
void flush_subnormals(std::span<float> values) { ANESIM_DISPATCH(flush_subnormals)(values); }
float largest_magnitude(std::span<const float> values) {
  return ANESIM_DISPATCH(largest_magnitude)(values);
}
float magnitude_sum(std::span<const float> values) {
  return ANESIM_DISPATCH(magnitude_sum)(values);
}
void clamp(std::span<float> values, float low, float high) {
  ANESIM_DISPATCH(clamp)(values, low, high);
}
void look_up(std::span<float> values, const PiecewiseLinear& table) {
  ANESIM_DISPATCH(look_up)(values, table);
}
void exponential(std::span<float> values, const PiecewiseLinear& table) {
  ANESIM_DISPATCH(exponential)(values, table);
}

PiecewiseLinear::PiecewiseLinear(const isa::Table& table) {
  for (std::size_t i = 0; i < start.size(); ++i) {
    start[i] = table.x[i];
    slope[i] = (table.y[i + 1] - table.y[i]) / (table.x[i + 1] - table.x[i]);
    intercept[i] = table.y[i] - slope[i] * table.x[i];
  }
}

}  // namespace anesim::simulator
#endif
