// The arithmetic of the MAC cores.
#pragma once

#include "anesim/simulator/datapath/memories.hpp"

namespace anesim::simulator {

class MacArray {
 public:
  MacArray(const isa::Numerics& numerics, int threads) : numerics_(numerics), threads_(threads) {}

  /// Adds the step's products to `sums`, which holds the tile's partial sums unless it starts them.
  void run(const Step& step, Memories& memories, TileValues& sums);

 private:
  bool is_plain(const TileValues& sums, bool continued) const;

  isa::Numerics numerics_;
  int threads_;
  TileValues input_;
  TileValues weights_;
  std::vector<float> planes_;
  std::vector<float> grid_sums_;
  std::vector<int64_t> offsets_;
};

}  // namespace anesim::simulator
