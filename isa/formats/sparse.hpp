// The one encoder, decoder and size estimate that serve every sparse format.
#pragma once

#include "anesim/isa/formats/bit_array.hpp"
#include "anesim/isa/formats/codec.hpp"
#include "anesim/isa/formats/level.hpp"

namespace anesim::isa {

/// The arrays of each level, and then the values. `matrix` is f16 or i8.
std::vector<BitArray> encode_sparse(std::span<const Level> levels, const Tensor& matrix,
                                    const MatrixTile& tile);

/// The same from a list of non-zeros. It gives up once an array alone would pass `most` bytes.
std::optional<std::vector<BitArray>> encode_sparse(std::span<const Level> levels, int64_t rows,
                                                   int64_t columns,
                                                   std::span<const TileEntry> entries, Bytes most);

void decode_sparse(std::span<const Level> levels, BitReader& reader, const Tensor& weights);
std::vector<TileEntry> decode_sparse(std::span<const Level> levels, BitReader& reader, int64_t rows,
                                     int64_t columns);

EncodedSize estimate_sparse(std::span<const Level> levels, int64_t rows, int64_t first_column,
                            int64_t columns, const Pruning& pruning, DType dtype);

}  // namespace anesim::isa
