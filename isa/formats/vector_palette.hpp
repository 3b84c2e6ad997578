// The codec of a palette whose entries are vectors. A code stands for the weights of several
// consecutive rows in one column, and each of those rows, its lane, looks it up in its own table.
#pragma once

#include "anesim/isa/formats/bit_array.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::isa {

/// The matrix repeats each code for the rows of its vector. Its palette is [group, lane, entry].
std::vector<BitArray> encode_vector_palette(const PaletteCodes& format, const CodedMatrix& matrix,
                                            const MatrixTile& tile);
void decode_vector_palette(const PaletteCodes& format, BitReader& reader, const Tensor& weights);
EncodedSize vector_palette_size(const PaletteCodes& format, const MatrixTile& tile);

}  // namespace anesim::isa
