#include "anesim/isa/formats/codec.hpp"

#include "anesim/isa/formats/affine.hpp"
#include "anesim/isa/formats/masked_codes.hpp"
#include "anesim/isa/formats/palette.hpp"
#include "anesim/isa/formats/plan.hpp"
#include "anesim/isa/formats/sparse.hpp"
#include "anesim/isa/formats/tile_arrays.hpp"
#include "anesim/isa/formats/vector_palette.hpp"

namespace anesim::isa {
namespace {

using Kind = WeightFormat::Kind;

bool decodes_to(const WeightFormat& format, DType dtype) {
  return dtype == DType::f16 || (dtype == DType::i8 && format.is_lossless());
}

void check_tile(const Tensor& codes, const MatrixTile& tile) {
  expect(codes.rank() == 2 && codes.is_dense(), "the codes must be a dense matrix");
  const auto inside = [&](int64_t row) { return row >= 0 && row < codes.shape()[0]; };
  expect(std::ranges::all_of(tile.rows, inside) && tile.first_column >= 0 && tile.columns >= 0 &&
             tile.columns <= codes.shape()[1] - tile.first_column,
         "the tile leaves the matrix");
}

[[noreturn]] void unknown_kind() { throw std::logic_error("a format's kind is out of range"); }

std::vector<BitArray> encode_dense(const CodedMatrix& matrix, const MatrixTile& tile) {
  std::vector<BitArray> arrays;
  arrays.push_back(tile_array("values", matrix.codes, tile));
  return arrays;
}

void decode_dense(BitReader& reader, const Tensor& weights) {
  const auto bits = static_cast<int>(8 * size_of(weights.dtype()));
  std::ranges::copy(reader.take(weights.size(), bits, "values").bytes(), weights.data());
}

int code_bits(const WeightFormat::Plan& plan) {
  return plan.kind == Kind::affine ? plan.affine.bits : plan.palette_bits;
}

CodedMatrix fit_codes(const WeightFormat::Plan& plan, const Tensor& matrix) {
  if (plan.palette_vector > 1)
    refuse("anesim does not fit the vectors of {}; palettise the model with coremltools",
           plan.name);
  CodedMatrix coded = plan.kind == Kind::affine ? fit_affine(plan.affine, matrix)
                                                : fit_palette(plan.palette(), matrix);
  if (plan.masks_codes()) coded.mask = matrix.cast(DType::boolean).cast(DType::u8);
  return coded;
}

std::vector<BitArray> encode_codes(const WeightFormat::Plan& plan, const CodedMatrix& matrix,
                                   const MatrixTile& tile) {
  if (plan.palette_vector > 1) return encode_vector_palette(plan.palette(), matrix, tile);
  auto arrays = plan.kind == Kind::affine ? encode_affine(plan.affine, matrix, tile)
                                          : encode_palette(plan.palette(), matrix, tile);
  return plan.masks_codes() ? mask_codes(std::move(arrays), matrix.mask, tile) : arrays;
}

void decode_codes(const WeightFormat::Plan& plan, BitReader& reader, int64_t first_column,
                  const Tensor& weights) {
  if (plan.kind == Kind::affine) return decode_affine(plan.affine, reader, first_column, weights);
  plan.palette_vector > 1 ? decode_vector_palette(plan.palette(), reader, weights)
                          : decode_palette(plan.palette(), reader, weights);
}

EncodedSize size_of_codes(const WeightFormat::Plan& plan, const MatrixTile& tile,
                          const Pruning& pruning) {
  if (plan.palette_vector > 1) return vector_palette_size(plan.palette(), tile);
  const int64_t rows = std::ssize(tile.rows);
  const EncodedSize plain{plan.kind == Kind::affine
                              ? affine_bytes(plan.affine, rows, tile.first_column, tile.columns)
                              : palette_bytes(plan.palette(), tile),
                          checked_mul(rows, tile.columns)};
  return plan.masks_codes() ? masked_size(plain, code_bits(plan), pruning.density()) : plain;
}

}  // namespace

CodedMatrix fit(const WeightFormat& format, const Tensor& matrix) {
  if (matrix.rank() != 2) refuse("{} is not the shape of a matrix", format_shape(matrix.shape()));
  if (decodes_to(format, matrix.dtype()) && format.is_lossless()) return {matrix.dense()};
  if (!is_float(matrix.dtype())) {
    refuse("{} does not take {} weights", format.name(), name_of(matrix.dtype()));
  }
  switch (format.kind()) {
    case Kind::dense:
    case Kind::sparse: return {matrix.cast(DType::f16)};
    case Kind::affine:
    case Kind::palette: return fit_codes(format.plan(), matrix);
  }
  unknown_kind();
}

Tensor weights_of(const WeightFormat& format, const CodedMatrix& matrix) {
  if (format.is_lossless()) return matrix.codes;
  // The decoder is the one definition of what a code means. Bands keep its input small.
  constexpr int64_t kBandRows = 64;
  Tensor weights(DType::f16, matrix.codes.shape());
  const int64_t rows = weights.shape().at(0);
  for (int64_t first = 0; first < rows; first += kBandRows) {
    const int64_t count = std::min(kBandRows, rows - first);
    const MatrixTile band{axis_range(first, first + count), 0, weights.shape().at(1)};
    const std::string bytes = encode_tile(format, matrix, band).bytes;
    decode_tile(format, std::as_bytes(std::span(bytes)), 0, weights.slice(0, first, count));
  }
  return weights;
}

std::vector<BitArray> arrays_of_tile(const WeightFormat& format, const CodedMatrix& matrix,
                                     const MatrixTile& tile) {
  check_tile(matrix.codes, tile);
  const WeightFormat::Plan& plan = format.plan();
  expect(!format.is_lossless() || decodes_to(format, matrix.codes.dtype()),
         "a lossless format holds f16 or i8");
  switch (plan.kind) {
    case Kind::dense: return encode_dense(matrix, tile);
    case Kind::affine:
    case Kind::palette: return encode_codes(plan, matrix, tile);
    case Kind::sparse:
      return within(plan.name, [&] { return encode_sparse(plan.levels, matrix.codes, tile); });
  }
  unknown_kind();
}

EncodedTile encode_tile(const WeightFormat& format, const CodedMatrix& matrix,
                        const MatrixTile& tile) {
  const std::vector<BitArray> arrays = arrays_of_tile(format, matrix, tile);
  return {pack(arrays), std::ssize(arrays.back().elements)};
}

void decode_tile(const WeightFormat& format, std::span<const std::byte> bytes, int64_t first_column,
                 const Tensor& weights, bool padded) {
  expect(weights.rank() == 2 && weights.is_dense(), "a tile decodes into a dense matrix");
  const WeightFormat::Plan& plan = format.plan();
  // A program file gives these, so they are input too.
  if (!decodes_to(format, weights.dtype())) {
    refuse("{} does not decode to {}", plan.name, name_of(weights.dtype()));
  }
  if (first_column < 0 || first_column > INT64_MAX / 2) {
    refuse("a tile cannot start at column {}", first_column);
  }
  within(fmt::format("a damaged tile of {}", plan.name), [&] {
    if (plan.masks_codes()) {
      return decode_masked(bytes, code_bits(plan), weights, [&](BitReader& plain) {
        decode_codes(plan, plain, first_column, weights);
      });
    }
    BitReader reader(bytes);
    switch (plan.kind) {
      case Kind::dense: decode_dense(reader, weights); break;
      case Kind::affine:
      case Kind::palette: decode_codes(plan, reader, first_column, weights); break;
      case Kind::sparse: decode_sparse(plan.levels, reader, weights); break;
    }
    if (!padded) reader.finish();
  });
}

std::optional<EncodedTile> encode_entries(const WeightFormat& format, int64_t rows, int64_t columns,
                                          std::span<const TileEntry> entries, Bytes most) {
  const auto arrays = encode_sparse(format.plan().levels, rows, columns, entries, most);
  if (!arrays) return std::nullopt;
  EncodedTile tile{pack(*arrays), std::ssize(arrays->back().elements)};
  if (std::ssize(tile.bytes) > most.count) return std::nullopt;
  return tile;
}

std::vector<TileEntry> decode_entries(const WeightFormat& format, std::span<const std::byte> bytes,
                                      int64_t rows, int64_t columns) {
  return within(fmt::format("a damaged tile of {}", format.name()), [&] {
    BitReader reader(bytes);
    std::vector<TileEntry> entries = decode_sparse(format.plan().levels, reader, rows, columns);
    reader.finish();
    return entries;
  });
}

EncodedSize estimate_tile(const WeightFormat& format, int64_t rows, int64_t first_column,
                          int64_t columns, const Pruning& pruning, DType dtype) {
  expect(rows >= 0 && first_column >= 0 && columns >= 0, "a tile has no negative extent");
  const WeightFormat::Plan& plan = format.plan();
  const int64_t weights = checked_mul(rows, columns);
  switch (plan.kind) {
    case Kind::dense: return {Bytes(checked_mul(weights, size_of(dtype))), weights};
    case Kind::affine:
    case Kind::palette:
      return size_of_codes(plan, {axis_range(0, rows), first_column, columns}, pruning);
    case Kind::sparse:
      pruning.check();
      return estimate_sparse(plan.levels, rows, first_column, columns, pruning, dtype);
  }
  unknown_kind();
}

EncodedSize estimate_tile(const WeightFormat& format, const MatrixTile& tile,
                          const Pruning& pruning, DType dtype) {
  return format.is_lossless() ? estimate_tile(format, std::ssize(tile.rows), tile.first_column,
                                              tile.columns, pruning, dtype)
                              : size_of_codes(format.plan(), tile, pruning);
}

}  // namespace anesim::isa
