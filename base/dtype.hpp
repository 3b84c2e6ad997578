// Element types, and the bridge from a run-time type to a template argument.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "anesim/base/enum.hpp"
#include "anesim/base/half.hpp"

namespace anesim {

enum class DType : std::uint8_t {
  f16,
  f32,
  f64,
  bf16,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  boolean
};
constexpr auto enum_names(DType /*tag*/) {
  return names("f16", "f32", "f64", "bf16", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64",
               "bool");
}

/// Calls `action` with a value of the C++ type that stores `dtype`.
template <class Action>
constexpr decltype(auto) visit_dtype(DType dtype, Action&& action) {
  switch (dtype) {
    case DType::f16: return action(Half{});
    case DType::f32: return action(float{});
    case DType::f64: return action(double{});
    case DType::bf16: return action(BFloat16{});
    case DType::i8: return action(std::int8_t{});
    case DType::i16: return action(std::int16_t{});
    case DType::i32: return action(std::int32_t{});
    case DType::i64: return action(std::int64_t{});
    case DType::u8: return action(std::uint8_t{});
    case DType::u16: return action(std::uint16_t{});
    case DType::u32: return action(std::uint32_t{});
    case DType::u64: return action(std::uint64_t{});
    case DType::boolean: break;
  }
  return action(bool{});
}

constexpr std::int64_t size_of(DType dtype) {
  return visit_dtype(dtype, [](auto value) { return static_cast<std::int64_t>(sizeof value); });
}

constexpr bool is_float(DType dtype) { return dtype <= DType::bf16; }
constexpr bool is_integer(DType dtype) { return !is_float(dtype) && dtype != DType::boolean; }

template <class T>
inline constexpr DType kDTypeOf = [] {
  for (const DType dtype : all_of<DType>()) {
    if (visit_dtype(dtype, [](auto v) { return std::is_same_v<decltype(v), T>; })) return dtype;
  }
  throw "no dtype stores this type";
}();

/// Like static_cast, but defined for every value: a float beyond 64 bits saturates, NaN gives 0.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                       !std::is_same_v<To, bool>) {
    if (std::isnan(value)) return 0;
    if (value >= From{0x1p63}) return std::numeric_limits<To>::max();
    if (value < From{-0x1p63}) return std::numeric_limits<To>::min();
    return static_cast<To>(static_cast<std::int64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace anesim
