// Encodes and decodes tiles of a weight matrix. The steps that lose precision are done once for the
// whole matrix, by `fit`, so the choice of tiles changes no value.
//
// A code is the small integer that a lossy format stores for a weight: a quantised value in an
// affine format, and an index in a palette format.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "anesim/base/tensor.hpp"
#include "anesim/base/units.hpp"
#include "anesim/isa/formats/bit_array.hpp"
#include "anesim/isa/formats/pruning.hpp"
#include "anesim/isa/formats/weight_format.hpp"

namespace anesim::isa {

/// A whole matrix in the terms of its format. Every tensor is dense.
struct CodedMatrix {
  /// Lossless formats: the weights as f16, or as i8. Others: the codes, as i8 for an affine
  /// format without zero points, and otherwise as u8.
  Tensor codes;
  Tensor scales;   ///< Affine: f32 [rows, blocks of a row]. A block's is rounded to fp16 in use.
  Tensor zeros;    ///< Affine with zero points: u8, shaped as the scales.
  Tensor palette;  ///< Palette: f16, with an entry for each code of each group.
  Tensor mask;     ///< A mask over codes: u8, which is 0 for a weight that is left out.
};

/// Finds the scales or the palette for a two-axis `matrix` of any float dtype; a lossless format
/// also takes i8. A weight that is 0 stays 0, unless zeros are rare and the palette has under 4
/// bits.
CodedMatrix fit(const WeightFormat& format, const Tensor& matrix);
/// What decoding every tile gives: f16, or i8 from a lossless format that was given i8.
Tensor weights_of(const WeightFormat& format, const CodedMatrix& matrix);

/// The part of a matrix that is encoded as one: some of its rows, and a run of columns.
struct MatrixTile {
  Shape rows;
  int64_t first_column = 0;
  int64_t columns = 0;
};

struct EncodedSize {
  Bytes bytes;
  int64_t values = 0;  ///< Stored values or codes, explicit zeros included.
};

struct EncodedTile {
  std::string bytes;
  int64_t values = 0;
};

/// What `encode_tile` packs. The last array holds the values or the codes.
std::vector<BitArray> arrays_of_tile(const WeightFormat& format, const CodedMatrix& matrix,
                                     const MatrixTile& tile);
/// The bytes can be decoded alone, given the format and the tile's position.
EncodedTile encode_tile(const WeightFormat& format, const CodedMatrix& matrix,
                        const MatrixTile& tile);
/// Fills the dense two-axis `weights`, which is f16, or i8 if a lossless format was given i8.
/// Refuses damaged bytes.
/// If `padded`, other bytes may follow the tile.
void decode_tile(const WeightFormat& format, std::span<const std::byte> bytes, int64_t first_column,
                 const Tensor& weights, bool padded = false);

/// A non-zero of a tile, whose row and column count from the tile's corner.
struct TileEntry {
  std::int32_t row = 0;
  std::int32_t column = 0;
  Half value{};
};

/// Encodes a tile in a sparse format from its non-zeros, without ever holding its zeros. Gives
/// nothing if that takes more than `most` bytes.
std::optional<EncodedTile> encode_entries(const WeightFormat& format, int64_t rows, int64_t columns,
                                          std::span<const TileEntry> entries, Bytes most);
/// The non-zeros of such a tile, sorted by row and then by column. Refuses damaged bytes.
std::vector<TileEntry> decode_entries(const WeightFormat& format, std::span<const std::byte> bytes,
                                      int64_t rows, int64_t columns);

/// Estimates a tile's size without reading weights. The result is exact for every kind of format
/// but `sparse`. There it is the expected size if the weights that `pruning` keeps lie at random.
/// `dtype` is f16 or i8.
EncodedSize estimate_tile(const WeightFormat& format, int64_t rows, int64_t first_column,
                          int64_t columns, const Pruning& pruning, DType dtype);
/// The same for rows that need not start a group of a palette, as those above are taken to.
EncodedSize estimate_tile(const WeightFormat& format, const MatrixTile& tile,
                          const Pruning& pruning, DType dtype);

}  // namespace anesim::isa
