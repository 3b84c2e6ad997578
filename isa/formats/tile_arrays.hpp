// Copies the part of a matrix that a tile covers into an array that is ready to pack.
#pragma once

#include "anesim/isa/formats/bit_array.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::isa {

/// The bits of each element of `tile`, row by row. `matrix` has elements of up to 4 bytes.
BitArray tile_array(std::string name, const Tensor& matrix, const MatrixTile& tile);

/// As above for i8 or u8 codes, at a width of `bits`. Refuses a code that needs more.
BitArray narrow_array(std::string name, const Tensor& codes, const MatrixTile& tile, int bits);

}  // namespace anesim::isa
