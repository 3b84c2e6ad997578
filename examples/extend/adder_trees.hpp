// An array: 16 adder trees, each of which sums 64 products of one filter in a cycle, as in NVDLA.
#pragma once

#include "anesim/isa/units/array_model.hpp"

namespace anesim::isa {

class AdderTrees final : public ArrayModel {
 public:
  Cycles cycles(const Task& task, const Tile& tile, const Target& /*target*/) const override {
    const Dims& out = tile.out.extent;
    return Cycles(out[kG] * ceil_div(out[kC], kTrees) * positions(tile) * task.window.taps() *
                  ceil_div(tile.depth_extent, kLeaves));
  }

  /// The trees share each input, and hold their weights while all the positions pass.
  double reads(const Task& task, Role role, const Tile& tile,
               const Target& /*target*/) const override {
    const int64_t passes = ceil_div(tile.out.extent[kC], kTrees) * task.window.taps();
    return role == Role::in0 ? static_cast<double>(passes) : 1;
  }

  ArrayPass full_pass(const Task& /*task*/, const Target& /*target*/) const override {
    return {kTrees, 1};
  }
  int64_t multipliers(const Target& /*target*/) const override { return kTrees * kLeaves; }

 private:
  static constexpr int64_t kTrees = 16;
  static constexpr int64_t kLeaves = 64;

  static int64_t positions(const Tile& tile) {
    return tile.out.extent[kN] * tile.out.extent[kH] * tile.out.extent[kW];
  }
};

}  // namespace anesim::isa
