// The arithmetic of the planar engine: elementwise operators, pools, reductions and row operators.
#pragma once

#include "anesim/simulator/datapath/alu.hpp"
#include "anesim/simulator/datapath/memories.hpp"

namespace anesim::simulator {

class PlanarEngine {
 public:
  explicit PlanarEngine(const Alu& alu) : alu_(alu) {}

  /// Leaves the step's result, before the epilogue, in `result`. For a reduction that goes on,
  /// `result` comes in holding the partial result.
  void run(const Step& step, Memories& memories, TileValues& result);

 private:
  void elementwise(const Step& step, Memories& memories, TileValues& result);
  void pool(const Step& step, Memories& memories, TileValues& result);
  void reduce(const Step& step, Memories& memories, TileValues& result);
  void gather(const Step& step, Memories& memories, TileValues& result);
  void row(const Step& step, Memories& memories, TileValues& result);

  void read_broadcast(const Step& step, Memories& memories, isa::Role role, TileValues& values,
                      const isa::Dims& extent);

  const Alu& alu_;
  TileValues first_;
  TileValues second_;
  TileValues spare_;
};

}  // namespace anesim::simulator
