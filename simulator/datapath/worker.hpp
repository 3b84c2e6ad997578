// One thread's units, with the buffers that they work in.
#pragma once

#include "anesim/simulator/datapath/mac_array.hpp"
#include "anesim/simulator/datapath/planar_engine.hpp"

namespace anesim::simulator {

class Worker {
 public:
  Worker(Contents& contents, const Alu& alu, const isa::Numerics& numerics)
      : memories_(contents, numerics), alu_(alu), mac_(numerics), planar_(alu) {}

  Memories& memories() { return memories_; }

  /// Does the work stage of the step for its `tile`.
  void work(const Step& step);

 private:
  void apply_epilogue(const Step& step);

  Memories memories_;
  const Alu& alu_;
  MacArray mac_;
  PlanarEngine planar_;
  TileValues result_;
  TileValues coefficients_;
};

}  // namespace anesim::simulator
