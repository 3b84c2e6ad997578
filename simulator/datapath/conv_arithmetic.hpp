// The arithmetic of convolutions, which include matrix products. It gives the same bits on whatever
// unit the task runs, since each output is summed in one fixed order.
#pragma once

#include <vector>

#include "anesim/simulator/datapath/tile_access.hpp"

namespace anesim::simulator {

class ConvArithmetic {
 public:
  explicit ConvArithmetic(const isa::Numerics& numerics) : numerics_(numerics) {}

  /// Adds the tile's products to `sums`, which comes in holding the partial sums unless the tile
  /// starts them.
  void run(const TaskTile& tile, TileAccess& access, TileValues& sums);

 private:
  /// The input or the weights in fp32. They are kept while consecutive tiles use the same values.
  struct Multiplicand {
    const isa::Task* task = nullptr;
    int64_t version = 0;  ///< Counts how often the operand's values have changed within the task.
    int64_t expert = 0;
    isa::Box box;
    TileValues values;
    float largest = 0;  ///< A bound on the magnitude of the values.
  };

  /// Brings `operand` up to date. Returns false if it already held the right values.
  static bool load(const TaskTile& tile, TileAccess& access, isa::Role role, Multiplicand& operand);
  /// Whether IEEE fp32 gives the target's result, because no sum can reach the target's ceiling or
  /// be a NaN. `continued` says that `sums` holds partial sums.
  bool is_ieee_enough(const TileValues& sums, bool continued) const;

  isa::Numerics numerics_;
  Multiplicand input_;
  Multiplicand weights_;
  TileValues planes_;             ///< The input, split by the phases of the stride.
  TileValues grid_sums_;          ///< The sums, laid out as an input plane is.
  std::vector<int64_t> offsets_;  ///< Where each term of a sum lies in the planes.
};

}  // namespace anesim::simulator
