// The types of a tensor's elements, the table of their traits, and conversions between them.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "anesim/base/enum.hpp"
#include "anesim/base/half.hpp"
#include "anesim/base/minifloat.hpp"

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
  boolean,
  f8e4m3,
  f8e5m2
};

enum class DTypeClass : std::uint8_t { floating, signed_integer, unsigned_integer, boolean };

struct DTypeTraits {
  std::string_view name;
  int bits = 0;  ///< The bits that one element takes in a tensor.
  DTypeClass dtype_class = DTypeClass::floating;
  /// The number that stands for the dtype in a stored program. It never changes, and a new dtype
  /// takes the next one that is free.
  std::uint8_t wire_code = 0;
};

/// The table is written as a switch, so that a dtype without a row does not compile.
constexpr DTypeTraits dtype_row(DType dtype) {
  using enum DTypeClass;
  // clang-format off
  switch (dtype) {
    case DType::f16:     return {"f16",  16, floating,         0};
    case DType::f32:     return {"f32",  32, floating,         1};
    case DType::f64:     return {"f64",  64, floating,         2};
    case DType::bf16:    return {"bf16", 16, floating,         3};
    case DType::i8:      return {"i8",    8, signed_integer,   4};
    case DType::i16:     return {"i16",  16, signed_integer,   5};
    case DType::i32:     return {"i32",  32, signed_integer,   6};
    case DType::i64:     return {"i64",  64, signed_integer,   7};
    case DType::u8:      return {"u8",    8, unsigned_integer, 8};
    case DType::u16:     return {"u16",  16, unsigned_integer, 9};
    case DType::u32:     return {"u32",  32, unsigned_integer, 10};
    case DType::u64:     return {"u64",  64, unsigned_integer, 11};
    case DType::boolean: return {"bool",  8, boolean,          12};
    case DType::f8e4m3:  return {"f8e4m3", 8, floating,       13};
    case DType::f8e5m2:  return {"f8e5m2", 8, floating,       14};
  }
  // clang-format on
  return {};
}

inline constexpr auto kDTypeTraits = tabulate<DType, dtype_row>();

constexpr auto enum_names(DType /*tag*/) { return row_names(kDTypeTraits); }
constexpr const DTypeTraits& traits_of(DType dtype) {
  return kDTypeTraits[static_cast<std::size_t>(dtype)];
}

/// The bytes of one element.
constexpr std::int64_t size_of(DType dtype) { return traits_of(dtype).bits / 8; }

constexpr DTypeClass class_of(DType dtype) { return traits_of(dtype).dtype_class; }
constexpr bool is_float(DType dtype) { return class_of(dtype) == DTypeClass::floating; }
constexpr bool is_integer(DType dtype) {
  return class_of(dtype) == DTypeClass::signed_integer ||
         class_of(dtype) == DTypeClass::unsigned_integer;
}

/// Whether the dtype has negative values, as a float does.
constexpr bool is_signed(DType dtype) {
  return is_float(dtype) || class_of(dtype) == DTypeClass::signed_integer;
}

/// Whether the dtype is an 8-bit integer, which is how quantised values are stored.
constexpr bool is_8_bit(DType dtype) { return is_integer(dtype) && traits_of(dtype).bits == 8; }

constexpr bool is_fp8(DType dtype) { return is_float(dtype) && traits_of(dtype).bits == 8; }

/// Whether NumPy has the dtype. Files and arrays hold the others as f32.
constexpr bool is_in_numpy(DType dtype) { return dtype != DType::bf16 && !is_fp8(dtype); }

constexpr std::uint8_t wire_code(DType dtype) { return traits_of(dtype).wire_code; }

/// The dtype that each wire code stands for.
inline constexpr auto kDTypeByWireCode = [] {
  std::array<DType, kCount<DType>> dtypes{};
  std::array<bool, kCount<DType>> taken{};
  for (const DType dtype : all_of<DType>()) {
    if (taken.at(wire_code(dtype))) throw "two dtypes have the same wire code";
    taken.at(wire_code(dtype)) = true;
    dtypes.at(wire_code(dtype)) = dtype;
  }
  return dtypes;
}();

/// The dtypes' names, in the order of their wire codes.
inline constexpr auto kDTypeWireNames = [] {
  std::array<std::string_view, kCount<DType>> each{};
  for (const DType dtype : all_of<DType>()) each.at(wire_code(dtype)) = name_of(dtype);
  return each;
}();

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
    case DType::f8e4m3: return action(Float8E4M3{});
    case DType::f8e5m2: return action(Float8E5M2{});
    case DType::boolean: break;
  }
  return action(bool{});
}

/// The dtype whose elements are of the C++ type `T`.
template <class T>
inline constexpr DType kDTypeOf = [] {
  for (const DType dtype : all_of<DType>()) {
    if (visit_dtype(dtype, [](auto v) { return std::is_same_v<decltype(v), T>; })) return dtype;
  }
  throw "no dtype stores this type";
}();

/// Like static_cast, but defined for every value. On the way to an integer, a float that does not
/// fit in 64 bits saturates and NaN becomes 0.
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
