// The arithmetic of a sparse product. It gives the bits that the dense product of the same matrix
// would, but for an infinity or a NaN in the input that meets only zeros.
#pragma once

#include "anesim/simulator/datapath/tile_access.hpp"

namespace anesim::simulator {

/// Adds the tile's products to `sums`, which comes in holding the partial sums unless the tile
/// starts them. `input` is scratch space.
void multiply_sparse(const TaskTile& tile, TileAccess& access, TileValues& input, TileValues& sums);

}  // namespace anesim::simulator
