#include "anesim/isa/formats/vector_palette.hpp"

#include "anesim/isa/formats/tile_arrays.hpp"

namespace anesim::isa {
namespace {

/// A tile may begin or end within a vector, so each row says what it starts, and which lane it is.
struct VectorRows {
  VectorRows(const PaletteCodes& format, const MatrixTile& tile)
      : lanes{"lanes", bits_for(format.vector - 1)} {
    for (const int64_t row : tile.rows) {
      const int64_t group = format.group > 0 ? row / format.group : 0;
      const bool starts_group = groups.empty() || groups.back() != group;
      const bool starts_vector =
          firsts.empty() || firsts.back() / format.vector != row / format.vector;
      if (starts_group) groups.push_back(group);
      if (starts_vector) firsts.push_back(row);
      palette_starts.elements.push_back(starts_group ? 1 : 0);
      vector_starts.elements.push_back(starts_vector ? 1 : 0);
      lanes.elements.push_back(row % format.vector);
    }
  }

  BitArray palette_starts{"starts", 1};
  BitArray vector_starts{"vectors", 1};
  BitArray lanes;
  Shape groups;
  Shape firsts;  ///< The first row of each vector.
};

}  // namespace

std::vector<BitArray> encode_vector_palette(const PaletteCodes& format, const CodedMatrix& matrix,
                                            const MatrixTile& tile) {
  const VectorRows rows(format, tile);
  const int64_t table = format.vector << format.bits;
  return {rows.palette_starts, rows.vector_starts, rows.lanes,
          tile_array("palette", matrix.palette.reshape({matrix.palette.size() / table, table}),
                     {rows.groups, 0, table}),
          narrow_array("codes", matrix.codes, {rows.firsts, tile.first_column, tile.columns},
                       format.bits)};
}

void decode_vector_palette(const PaletteCodes& format, BitReader& reader, const Tensor& weights) {
  const int64_t rows = weights.shape()[0];
  const int64_t columns = weights.shape()[1];
  const BitView palette_starts = reader.take(rows, 1, "starts");
  const BitView vector_starts = reader.take(rows, 1, "vectors");
  const BitView lanes = reader.take(rows, bits_for(format.vector - 1), "lanes");
  const BitView palettes =
      reader.take(palette_starts.set_bits() * format.vector << format.bits, 16, "palette");
  const BitView codes = reader.take(vector_starts.set_bits() * columns, format.bits, "codes");
  const auto decoded = weights.elements<Half>();
  for (int64_t row = 0, group = -1, vector = -1; row < rows; ++row) {
    group += palette_starts[row];
    vector += vector_starts[row];
    if (group < 0 || vector < 0 || lanes[row] >= format.vector)
      refuse("row {} has no palette or no codes", row);
    const int64_t table = (group * format.vector + lanes[row]) << format.bits;
    for (int64_t column = 0; column < columns; ++column)
      decoded[row * columns + column] =
          half_from_bits(palettes[table + codes[vector * columns + column]]);
  }
}

EncodedSize vector_palette_size(const PaletteCodes& format, const MatrixTile& tile) {
  const VectorRows rows(format, tile);
  const int64_t count = std::ssize(tile.rows);
  const int64_t codes = checked_mul(std::ssize(rows.firsts), tile.columns);
  return {Bytes(2 * packed_bytes(count, 1) + packed_bytes(count, rows.lanes.bits) +
                packed_bytes(std::ssize(rows.groups) * format.vector << format.bits, 16) +
                packed_bytes(codes, format.bits)),
          codes};
}

}  // namespace anesim::isa
