#include "anesim/isa/formats/affine.hpp"

#include "anesim/isa/formats/tile_arrays.hpp"

namespace anesim::isa {
namespace {

/// The blocks of a row that a run of columns touches.
struct ScaleBlocks {
  ScaleBlocks(const AffineCodes& format, int64_t run_first, int64_t run_columns)
      : first_column(run_first), columns(run_columns), width(run_first + run_columns) {
    if (format.block == 0) return;
    width = format.block;
    first = first_column / width;
    count = columns == 0 ? 0 : ceil_div(first_column + columns, width) - first;
  }

  /// Where the `n`th of them starts, counted from the start of the run.
  int64_t start(int64_t n) const {
    return std::clamp<int64_t>((first + n) * width - first_column, 0, columns);
  }

  int64_t first_column;
  int64_t columns;
  int64_t width;
  int64_t first = 0;
  int64_t count = 1;
};

int scale_bits(const AffineCodes& format) { return format.block > 0 ? 16 : 32; }
DType code_dtype(const AffineCodes& format) { return format.has_zero ? DType::u8 : DType::i8; }

/// Anything from 65520 rounds to infinity in fp16.
constexpr float kMostFinite = 65519;

/// Rounds a scale up to fp16, unless that would exceed `most`. Rounding down would clip the largest
/// weight, or give tiny weights a scale of 0.
float half_scale(float scale, float most) {
  Half half(scale);
  if (static_cast<float>(half) < scale) ++half.bits;
  if (static_cast<float>(half) > most) --half.bits;
  return static_cast<float>(half);
}

struct CodeGrid {
  float scale;
  int zero;
};

CodeGrid fit_block(const AffineCodes& format, std::span<const float> weights, std::uint8_t* codes) {
  float low = 0;
  float high = 0;
  for (const float weight : weights) {
    if (!(std::abs(weight) <= kHalfMax)) refuse("the weight {} cannot be quantised", weight);
    low = std::min(low, weight);
    high = std::max(high, weight);
  }
  const int top = (1 << (format.has_zero ? format.bits : format.bits - 1)) - 1;
  float scale = (format.has_zero ? high - low : std::max(high, -low)) / static_cast<float>(top);
  if (format.block > 0) {
    scale = half_scale(scale, format.has_zero ? kHalfMax : kMostFinite / static_cast<float>(top));
  }
  if (scale == 0) scale = 1;
  const int zero = format.has_zero ? std::min(static_cast<int>(std::rint(-low / scale)), top) : 0;
  const float finite = std::min(std::floor(kMostFinite / scale), 255.0F);
  const float least = std::max(static_cast<float>(format.has_zero ? -zero : -top), -finite);
  const float most = std::min(static_cast<float>(top - zero), finite);
  for (const float weight : weights) {
    const float steps = std::rint(std::clamp(weight / scale, least, most));
    *codes++ = static_cast<std::uint8_t>(static_cast<int>(steps) + zero);
  }
  return {scale, zero};
}

void check_tensors(const AffineCodes& format, const CodedMatrix& matrix) {
  const Shape& shape = matrix.codes.shape();
  const Shape blocks{shape[0], ScaleBlocks(format, 0, shape[1]).count};
  expect(matrix.codes.dtype() == code_dtype(format), "the codes have the wrong dtype");
  expect(matrix.scales.shape() == blocks, "the scales do not match the blocks");
  expect(!format.has_zero || matrix.zeros.shape() == blocks, "the zeros do not match the blocks");
}

}  // namespace

CodedMatrix fit_affine(const AffineCodes& format, const Tensor& matrix) {
  const int64_t rows = matrix.shape()[0];
  const int64_t columns = matrix.shape()[1];
  const ScaleBlocks blocks(format, 0, columns);
  CodedMatrix coded{Tensor(code_dtype(format), matrix.shape()),
                    Tensor(DType::f32, {rows, blocks.count})};
  if (format.has_zero) coded.zeros = Tensor(DType::u8, coded.scales.shape());
  const auto scales = coded.scales.elements<float>();
  for (int64_t i = 0; i < rows; ++i) {
    const Tensor row = matrix.slice(0, i, 1).cast(DType::f32);
    const auto weights = row.elements<float>();
    auto* codes = reinterpret_cast<std::uint8_t*>(coded.codes.data()) + i * columns;
    for (int64_t n = 0; n < blocks.count; ++n) {
      const int64_t start = blocks.start(n);
      const CodeGrid grid =
          fit_block(format, weights.subspan(start, blocks.start(n + 1) - start), codes + start);
      scales[i * blocks.count + n] = grid.scale;
      if (format.has_zero) {
        coded.zeros.data()[i * blocks.count + n] = static_cast<std::byte>(grid.zero);
      }
    }
  }
  return coded;
}

std::vector<BitArray> encode_affine(const AffineCodes& format, const CodedMatrix& matrix,
                                    const MatrixTile& tile) {
  check_tensors(format, matrix);
  const ScaleBlocks blocks(format, tile.first_column, tile.columns);
  const MatrixTile of_blocks{tile.rows, blocks.first, blocks.count};
  std::vector<BitArray> arrays;
  BitArray& scales = arrays.emplace_back(tile_array("scales", matrix.scales, of_blocks));
  expect(scales.meaning == DType::f32, "the scales must be f32");
  if (format.block > 0) {
    for (std::uint32_t& scale : scales.elements) scale = Half(float_from_bits(scale)).bits;
    scales.bits = scale_bits(format);
    scales.meaning = DType::f16;
  }
  if (format.has_zero)
    arrays.push_back(narrow_array("zeros", matrix.zeros, of_blocks, format.bits));
  arrays.push_back(narrow_array("codes", matrix.codes, tile, format.bits));
  return arrays;
}

void decode_affine(const AffineCodes& format, BitReader& reader, int64_t first_column,
                   const Tensor& weights) {
  const int64_t rows = weights.shape()[0];
  const int64_t columns = weights.shape()[1];
  const ScaleBlocks blocks(format, first_column, columns);
  const BitView scales = reader.take(rows * blocks.count, scale_bits(format), "scales");
  const BitView zeros =
      reader.take(rows * blocks.count, format.has_zero ? format.bits : 0, "zeros");
  const BitView codes = reader.take(rows * columns, format.bits, "codes");
  const auto out = weights.elements<Half>();
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t n = 0; n < blocks.count; ++n) {
      const std::uint32_t stored = scales[i * blocks.count + n];
      const float scale =
          format.block > 0 ? static_cast<float>(half_from_bits(stored)) : float_from_bits(stored);
      const auto zero = static_cast<int>(zeros[i * blocks.count + n]);
      const int64_t end = i * columns + blocks.start(n + 1);
      for (int64_t at = i * columns + blocks.start(n); at < end; ++at) {
        const int steps = format.has_zero ? static_cast<int>(codes[at]) - zero
                                          : sign_extend(codes[at], format.bits);
        out[at] = Half(static_cast<float>(steps) * scale);
      }
    }
  }
}

Bytes affine_bytes(const AffineCodes& format, int64_t rows, int64_t first_column, int64_t columns) {
  const int64_t scales = checked_mul(rows, ScaleBlocks(format, first_column, columns).count);
  return Bytes(packed_bytes(scales, scale_bits(format)) +
               packed_bytes(scales, format.has_zero ? format.bits : 0) +
               packed_bytes(checked_mul(rows, columns), format.bits));
}

}  // namespace anesim::isa
