// A mask over a format of codes, as in `mask+lut4`. A tile has a bit for each weight, then the
// format's scales or palettes, and then the codes of only those weights whose bit is set.
#pragma once

#include <functional>

#include "anesim/isa/formats/bit_array.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::isa {

/// `arrays` are the tile's without a mask.
std::vector<BitArray> mask_codes(std::vector<BitArray> arrays, const Tensor& mask,
                                 const MatrixTile& tile);

/// `decode` is the decoder of the format without a mask, whose codes have `bits` bits.
void decode_masked(std::span<const std::byte> bytes, int bits, const Tensor& weights,
                   const std::function<void(BitReader&)>& decode);

/// From the size without a mask, if `density` of the weights are kept.
EncodedSize masked_size(const EncodedSize& plain, int bits, double density);

}  // namespace anesim::isa
