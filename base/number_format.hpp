// The formats in which an array can take the operands of its products.
//
// A microscaling format cuts one axis into blocks of 32 values. A block is one byte of scale, which
// is a power of two, and then the codes of the values divided by that scale. The scale brings the
// block's largest magnitude into the top binade of the codes. In `mxfp4`, whose codes stand for 0,
// 0.5, 1, 1.5, 2, 3, 4 and 6, a block of 20, 9 and -1.2 has the scale 4 and becomes 16, 8 and -2.
#pragma once

#include "anesim/base/tensor.hpp"

namespace anesim {

/// Programs store these by value, so a new one goes last.
enum class NumberFormat : std::uint8_t {
  fp16,
  int8,
  bf16,
  fp8_e4m3,
  fp8_e5m2,
  int4,
  mxfp8,
  mxfp4,
  mxint8
};

struct NumberFormatTraits {
  std::string_view name;
  int bits = 0;
  DType dtype = DType::f16;  ///< What memory holds. Blocks are held as bytes.
  bool in_blocks = false;
};

constexpr NumberFormatTraits number_format_row(NumberFormat format) {
  // clang-format off
  switch (format) {
    case NumberFormat::fp16:     return {"fp16",     16, DType::f16};
    case NumberFormat::int8:     return {"int8",      8, DType::i8};
    case NumberFormat::bf16:     return {"bf16",     16, DType::bf16};
    case NumberFormat::fp8_e4m3: return {"fp8-e4m3",  8, DType::f8e4m3};
    case NumberFormat::fp8_e5m2: return {"fp8-e5m2",  8, DType::f8e5m2};
    case NumberFormat::int4:     return {"int4",      4, DType::u8, true};
    case NumberFormat::mxfp8:    return {"mxfp8",     8, DType::u8, true};
    case NumberFormat::mxfp4:    return {"mxfp4",     4, DType::u8, true};
    case NumberFormat::mxint8:   return {"mxint8",    8, DType::u8, true};
  }
  // clang-format on
  return {};
}

inline constexpr auto kNumberFormatTraits = tabulate<NumberFormat, number_format_row>();
constexpr auto enum_names(NumberFormat /*tag*/) { return row_names(kNumberFormatTraits); }
constexpr const NumberFormatTraits& traits_of(NumberFormat format) {
  return kNumberFormatTraits[static_cast<std::size_t>(format)];
}

/// Takes a name in any case, with `_` for `-`. `fp8` stands for `fp8-e4m3`.
std::optional<NumberFormat> find_number_format(std::string_view name);
NumberFormat parse_number_format(std::string_view name);

/// The largest finite value of an fp8 dtype, at which conversions saturate.
float largest_fp8(DType dtype);

inline constexpr int64_t kBlockLength = 32;

/// The bytes of the blocks that hold `length` values. The last block is filled up with zeros.
constexpr int64_t packed_length(NumberFormat format, int64_t length) {
  return (length + kBlockLength - 1) / kBlockLength *
         (1 + kBlockLength * traits_of(format).bits / 8);
}

/// The u8 tensor in which `axis` holds the blocks of `values`, byte after byte.
Tensor pack_blocks(NumberFormat format, const Tensor& values, int64_t axis);

/// The first `length` values along `axis` of such a tensor, as f32.
Tensor unpack_blocks(NumberFormat format, const Tensor& bytes, int64_t axis, int64_t length);

}  // namespace anesim
