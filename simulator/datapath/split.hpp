// Splits a job into parts that fit the processor's cache and that threads can share. A split never
// divides a sum, so it changes no bit of the result.
#pragma once

#include "anesim/isa/descriptor/grid.hpp"

namespace anesim::simulator {

/// A division of a box into nearly equal parts along one axis.
struct Split {
  int axis = 0;
  int64_t parts = 1;
  int64_t granule = 1;  ///< Every part but the last is a multiple of this.

  isa::Box part(isa::Box box, int64_t index) const;
};

/// Splits the outputs of a tile.
Split split_work(const isa::Task& task, const isa::Tile& tile, int threads);

/// Splits the box of `operand` that a DMA job moves.
Split split_transfer(const isa::Operand& operand, const isa::Box& box, int threads);

}  // namespace anesim::simulator
