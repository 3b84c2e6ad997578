#include "anesim/base/number_format.hpp"

#include <utility>

#include "anesim/base/math.hpp"

namespace anesim {
namespace {

/// Integer codes, in two's complement. They leave out the lowest, so that the range is symmetric.
template <int kBits>
struct IntegerCode {
  static constexpr int kRange = 1 << kBits;

  std::uint8_t bits;

  IntegerCode() = default;
  explicit IntegerCode(float value)
      : bits((static_cast<int>(std::rint(std::clamp(value, -largest(), largest()))) + kRange) %
             kRange) {}
  explicit operator float() const {
    return static_cast<float>(2 * bits < kRange ? bits : bits - kRange);
  }

  static float largest() { return kRange / 2.0F - 1; }
};

/// Calls `action` with a value of the type of the format's codes.
template <class Action>
void visit_codes(NumberFormat format, Action action) {
  switch (format) {
    case NumberFormat::int4: return action(IntegerCode<4>{});
    case NumberFormat::mxint8: return action(IntegerCode<8>{});
    case NumberFormat::mxfp8: return action(Float8E4M3{});
    case NumberFormat::mxfp4: return action(Float4E2M1{});
    case NumberFormat::fp16:
    case NumberFormat::int8:
    case NumberFormat::bf16:
    case NumberFormat::fp8_e4m3:
    case NumberFormat::fp8_e5m2: break;
  }
  throw std::logic_error("the format has no blocks");
}

constexpr int kScaleBias = 127;
constexpr std::uint8_t kScaleOfNan = 0xff;

/// One block of one line of a dense tensor, in which neighbours lie `stride` apart.
struct BlockPlace {
  int64_t first_value;
  int64_t first_byte;
  int64_t count;
  int64_t stride;
};

template <class Visit>
void for_each_place(NumberFormat format, const Shape& shape, int64_t axis, Visit visit) {
  const int64_t length = shape[axis];
  const int64_t outer = element_count(std::span(shape).first(axis));
  const int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  for (int64_t line = 0; line < outer; ++line) {
    for (int64_t first = 0; first < length; first += kBlockLength) {
      const int64_t byte = line * packed_length(format, length) + packed_length(format, first);
      for (int64_t i = 0; i < inner; ++i)
        visit(BlockPlace{(line * length + first) * inner + i, byte * inner + i,
                         std::min(kBlockLength, length - first), inner});
    }
  }
}

/// Of two codes in a byte, the first has the low bits. `bytes` start as zeros.
template <class Code>
void pack_block(const float* values, std::uint8_t* bytes, const BlockPlace& place, int bits) {
  float largest = 0;
  for (int64_t i = 0; i < place.count; ++i) {
    if (!std::isfinite(values[i * place.stride])) return void(bytes[0] = kScaleOfNan);
    largest = std::max(largest, std::abs(values[i * place.stride]));
  }
  if (largest == 0) return;
  const int exponent = std::max(std::ilogb(largest) - std::ilogb(Code::largest()), -kScaleBias);
  bytes[0] = exponent + kScaleBias;
  const float inverse = std::ldexp(1.0F, -exponent);
  for (int64_t i = 0; i < place.count; ++i)
    bytes[(1 + i * bits / 8) * place.stride] |=
        unsigned{Code(values[i * place.stride] * inverse).bits} << (i * bits % 8);
}

template <class Code>
void unpack_block(const std::uint8_t* bytes, float* values, const BlockPlace& place, int bits) {
  const float scale = bytes[0] == kScaleOfNan ? NAN : std::ldexp(1.0F, bytes[0] - kScaleBias);
  for (int64_t i = 0; i < place.count; ++i) {
    Code code{};
    code.bits =
        unsigned{bytes[(1 + i * bits / 8) * place.stride]} >> (i * bits % 8) & ((1U << bits) - 1);
    values[i * place.stride] = static_cast<float>(code) * scale;
  }
}

}  // namespace

std::optional<NumberFormat> find_number_format(std::string_view name) {
  std::string plain = lower_case(trim(name));
  std::ranges::replace(plain, '_', '-');
  return plain == "fp8" ? NumberFormat::fp8_e4m3 : find_enum<NumberFormat>(plain);
}

NumberFormat parse_number_format(std::string_view name) {
  const std::optional<NumberFormat> found = find_number_format(name);
  return found ? *found : parse_enum<NumberFormat>(name);
}

float largest_fp8(DType dtype) {
  expect(is_fp8(dtype), "the dtype is not fp8");
  return dtype == DType::f8e4m3 ? Float8E4M3::largest() : Float8E5M2::largest();
}

Tensor pack_blocks(NumberFormat format, const Tensor& values, int64_t axis) {
  const Tensor floats = values.cast(DType::f32);
  Shape shape = values.shape();
  shape.at(axis) = packed_length(format, shape.at(axis));
  Tensor packed(DType::u8, shape);
  const float* from = floats.elements<float>().data();
  std::uint8_t* to = packed.elements<std::uint8_t>().data();
  visit_codes(format, [&]<class Code>(Code) {
    for_each_place(format, values.shape(), axis, [&](const BlockPlace& place) {
      pack_block<Code>(from + place.first_value, to + place.first_byte, place,
                       traits_of(format).bits);
    });
  });
  return packed;
}

Tensor unpack_blocks(NumberFormat format, const Tensor& bytes, int64_t axis, int64_t length) {
  const Tensor packed = bytes.dense();
  Shape shape = bytes.shape();
  expect(std::exchange(shape.at(axis), length) == packed_length(format, length),
         "the bytes are not the blocks of that many values");
  Tensor values(DType::f32, shape);
  const std::uint8_t* from = packed.elements<std::uint8_t>().data();
  float* to = values.elements<float>().data();
  visit_codes(format, [&]<class Code>(Code) {
    for_each_place(format, shape, axis, [&](const BlockPlace& place) {
      unpack_block<Code>(from + place.first_byte, to + place.first_value, place,
                         traits_of(format).bits);
    });
  });
  return values;
}

}  // namespace anesim
