// IEEE binary16 and bfloat16, with conversions that round to nearest even on every platform.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define ANESIM_PORTABLE __host__ __device__
#else
#define ANESIM_PORTABLE
#endif

namespace anesim {

ANESIM_PORTABLE inline std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

ANESIM_PORTABLE inline float float_from_bits(std::uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

inline constexpr float kHalfMax = 65504.0F;
inline constexpr float kHalfMinNormal = 0x1p-14F;

struct Half {
  std::uint16_t bits;

  Half() = default;
  ANESIM_PORTABLE explicit Half(float value) : bits(encode(value)) {}

  ANESIM_PORTABLE explicit operator float() const {
    const std::uint32_t sign = (bits & 0x8000U) << 16U;
    const std::uint32_t magnitude = bits & 0x7fffU;
    if (magnitude >= 0x7c00U) return float_from_bits(sign | 0x7f800000U | magnitude << 13U);
    if (magnitude >= 0x0400U) return float_from_bits(sign | ((magnitude << 13U) + (112U << 23U)));
    return float_from_bits(sign | bits_of(static_cast<float>(magnitude) * 0x1p-24F));
  }

 private:
  ANESIM_PORTABLE static std::uint16_t encode(float value) {
    const std::uint32_t sign = bits_of(value) >> 16U & 0x8000U;
    const std::uint32_t magnitude = bits_of(value) & 0x7fffffffU;
    std::uint32_t result = 0;
    if (magnitude > 0x7f800000U) {
      result = 0x7e00U;
    } else if (magnitude >= 143U << 23U) {
      result = 0x7c00U;
    } else if (magnitude < 113U << 23U) {
      // Adding 0.5 lines the subnormal's bits up at the bottom, and the adder does the rounding.
      result = bits_of(float_from_bits(magnitude) + 0.5F) - bits_of(0.5F);
    } else {
      result = (magnitude - (112U << 23U) + 0xfffU + (magnitude >> 13U & 1U)) >> 13U;
    }
    return static_cast<std::uint16_t>(sign | result);
  }
};

struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) : bits(encode(bits_of(value))) {}
  explicit operator float() const { return float_from_bits(std::uint32_t{bits} << 16U); }

 private:
  static std::uint16_t encode(std::uint32_t wide) {
    if ((wide & 0x7fffffffU) > 0x7f800000U) return 0x7fc0U;
    return static_cast<std::uint16_t>((wide + 0x7fffU + (wide >> 16U & 1U)) >> 16U);
  }
};

ANESIM_PORTABLE inline float round_to_half(float value) { return static_cast<float>(Half(value)); }

}  // namespace anesim
