// Floats of 8 bits and fewer, as the Open Compute Project defines them. Conversions round to the
// nearest value, with ties to even, and saturate at the largest finite one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "anesim/base/half.hpp"

namespace anesim {

/// `kLargestCode` is the code of the largest finite value. Codes above it are infinity, if the
/// mantissa is 0, and otherwise NaN.
template <unsigned kExponentBits, unsigned kMantissaBits, unsigned kLargestCode>
struct Minifloat {
  static constexpr unsigned kSign = 1U << (kExponentBits + kMantissaBits);

  std::uint8_t bits;

  Minifloat() = default;
  explicit Minifloat(float value) : bits(encode(value)) {}

  explicit operator float() const {
    const unsigned code = bits & (kSign - 1);
    const float special = code % kOne == 0 ? INFINITY : NAN;
    const float magnitude = code > kLargestCode ? special : magnitude_of(code);
    return (bits & kSign) != 0 ? -magnitude : magnitude;
  }

  static float largest() { return magnitude_of(kLargestCode); }

 private:
  static constexpr unsigned kOne = 1U << kMantissaBits;
  static constexpr int kLeastExponent = 2 - (1 << (kExponentBits - 1));

  /// The difference between neighbouring values that have this exponent.
  static float spacing(int exponent) {
    return float_from_bits(
        static_cast<std::uint32_t>(exponent - static_cast<int>(kMantissaBits) + 127) << 23U);
  }

  static float magnitude_of(unsigned code) {
    // Subnormal values have the spacing of the least exponent, and no leading one.
    const unsigned binade = std::max(code / kOne, 1U) - 1;
    return static_cast<float>(code - binade * kOne) *
           spacing(kLeastExponent + static_cast<int>(binade));
  }

  static std::uint8_t encode(float value) {
    const unsigned sign = std::signbit(value) ? kSign : 0;
    if (std::isnan(value)) return sign | (kSign - 1);
    const float magnitude = std::min(std::abs(value), largest());
    const int exponent =
        std::max(static_cast<int>(bits_of(magnitude) >> 23U) - 127, kLeastExponent);
    const auto steps = static_cast<unsigned>(std::rint(magnitude / spacing(exponent)));
    return sign | (static_cast<unsigned>(exponent - kLeastExponent) * kOne + steps);
  }
};

using Float8E4M3 = Minifloat<4, 3, 0x7e>;
using Float8E5M2 = Minifloat<5, 2, 0x7b>;
/// It has no code for NaN, so a block of them marks that in its scale.
using Float4E2M1 = Minifloat<2, 1, 0x7>;

}  // namespace anesim
