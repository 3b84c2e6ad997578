// The arithmetic of the MAC cores.
#pragma once

#include "anesim/simulator/datapath/memories.hpp"

namespace anesim::simulator {

class MacArray {
 public:
  explicit MacArray(const isa::Numerics& numerics) : numerics_(numerics) {}

  /// Adds the step's products to `sums`, which holds the tile's partial sums unless it starts them.
  void run(const Step& step, Memories& memories, TileValues& sums);

 private:
  /// An operand as the cores take it. It is kept for as long as steps use the same tile of it.
  struct Factor {
    const isa::Task* task = nullptr;
    int64_t tile = 0;
    isa::Box box;
    TileValues values;
    float largest = 0;
  };

  /// False if `factor` was that already.
  static bool load(const Step& step, Memories& memories, isa::Role role, Factor& factor);
  bool is_plain(const TileValues& sums, bool continued) const;

  isa::Numerics numerics_;
  Factor input_;
  Factor weights_;
  TileValues planes_;
  TileValues grid_sums_;
  std::vector<int64_t> offsets_;
};

}  // namespace anesim::simulator
