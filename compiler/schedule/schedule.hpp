// A schedule: the order of the layers, where each tensor lives, and how each layer is tiled.
// It is a plain value; emit/ turns it into descriptors.
#pragma once

#include "anesim/compiler/remarks.hpp"
#include "anesim/compiler/schedule/network.hpp"

namespace anesim::compiler {

struct Tiling {
  isa::Dims tile = isa::kOnes;
  int64_t depth_tile = 1;
  isa::LoopOrder order = isa::LoopOrder::channels_outer;
  int64_t slots = 2;

  bool operator==(const Tiling&) const = default;
};

/// One layer, or a cascade: several that take turns band by band, and hand rows to each other
/// through small buffers.
struct Step {
  std::vector<int> layers;
  int64_t band = 0;  ///< Of a cascade: the rows of its last layer in each turn.
  Tiling tiling;     ///< Of a single layer.
  int64_t partition = 0;

  /// SRAM for staging, partial sums and a cascade's buffers: first the need, and then the grant.
  Bytes workspace_size;
  Address workspace;

  bool is_cascade() const { return layers.size() > 1; }
};

struct BufferPlan {
  isa::Placement placement = isa::Placement::streamed;
  bool in_dram = true;

  /// The steps during which SRAM holds it, unless it is streamed. Later ones read DRAM.
  int first_step = 0;
  int last_step = 0;
  int overwrites = -1;    ///< In place: the buffer whose memory it takes over.
  int64_t ring_rows = 0;  ///< Chained or in a ring: the rows that exist.

  Address sram;
  Address dram;

  bool in_sram(int step) const {
    return placement != isa::Placement::streamed && step <= last_step;
  }
  bool is_link() const { return ring_rows > 0; }
};

struct Schedule {
  std::vector<Step> steps;
  std::vector<BufferPlan> buffers;
  Bytes dram_size;

  /// The index of each layer's step.
  std::vector<int> step_of_layers() const;
};

/// Follows the greedy rules of the engine's own compiler.
Schedule schedule_greedily(const Network& network, Remarks& remarks);

/// The layer's task with its operands' pieces, where `schedule` has them at `step`. It is not
/// tiled yet; an operand that needs staging has one slot.
isa::Task placed_task(const Network& network, const Schedule& schedule, int layer, int step);

}  // namespace anesim::compiler
