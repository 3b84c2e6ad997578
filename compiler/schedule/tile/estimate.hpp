// Estimates the time of a tiled task, with the same cost formulas that the simulator uses.
#pragma once

#include "anesim/isa/descriptor/task.hpp"
#include "anesim/isa/target/target.hpp"

namespace anesim::compiler {

struct Estimate {
  double cycles = 0;
  double dram_cycles = 0;  ///< The cycles for which the task keeps DRAM busy.
  int64_t tiles = 0;

  /// What the tiler minimises. Besides time it charges a little for DRAM traffic, which slows the
  /// neighbouring tasks, and for each tile, which slows the simulator.
  double score() const { return cycles + 0.1 * dram_cycles + 16 * static_cast<double>(tiles); }
};

/// The cycles of one tile from the middle of the grid. They depend on the order of the loops only
/// if it spills the sums.
struct TileCosts {
  struct Transfer {
    double alone = 0;  ///< The cycles that it takes if nothing else runs.
    double dram = 0;
  };
  double work = 0;
  EnumArray<isa::Role, Transfer> transfers;
  Transfer refill;  ///< Of spilled sums, which move both ways.
};
TileCosts tile_costs(const isa::Task& task, const isa::Target& target);

/// Takes all the tiles to be like the one that `tile_costs` costs. With double
/// buffering, loads, arithmetic and stores form a pipeline that runs at the pace of its slowest
/// stage. Without it, their times add up.
Estimate estimate(const isa::Task& task, bool double_buffered, const isa::Target& target);
Estimate estimate(const isa::Task& task, const TileCosts& costs, bool double_buffered,
                  const isa::Target& target);

}  // namespace anesim::compiler
