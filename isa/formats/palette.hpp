// The codec of indices into a table of fp16 values.
#pragma once

#include "anesim/isa/formats/bit_array.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::isa {

/// k-means with no random start, so that a matrix always gets the same palette.
CodedMatrix fit_palette(int bits, const Tensor& matrix);

/// The palette, and then the codes.
std::vector<BitArray> encode_palette(int bits, const CodedMatrix& matrix, const MatrixTile& tile);

void decode_palette(int bits, BitReader& reader, const Tensor& weights);

Bytes palette_bytes(int bits, int64_t weights);

}  // namespace anesim::isa
