// A schedule: the order of the layers, how each is tiled, and where each buffer is kept. It is a
// plain value that the scheduler fills in and emit/ turns into task descriptors.
#pragma once

#include <vector>

#include "anesim/compiler/lower/network.hpp"
#include "anesim/isa/descriptor/program.hpp"

namespace anesim::compiler {

/// The order of the loops over a task's tiles, as the members of `isa::Task` with these names give
/// it.
struct TileOrder {
  isa::LoopOrder order = isa::LoopOrder::channels_outer;
  std::vector<isa::Loop> outer_loops;

  bool operator==(const TileOrder&) const = default;
};

/// As a schedule file spells it: `channels_outer`, or a list such as `[depth, height]`.
std::string describe(const TileOrder& order);

struct Tiling {
  isa::Dims tile = isa::kOnes;  ///< The extent of one tile of the output.
  int64_t depth_tile = 1;       ///< How much of the depth (the input channels) is summed at a time.
  TileOrder order;
  int64_t staging_buffers = 2;  ///< For each operand. With two, transfers overlap the arithmetic.

  bool operator==(const Tiling&) const = default;
};

/// Where a product's weights stay in weight memory, for later layers that share them.
struct KeptWeights {
  Address address;
  bool loads = true;  ///< It is false if an earlier layer has left them there.

  bool operator==(const KeptWeights&) const = default;
};

/// The unit of scheduling: a single layer, or a cascade of several that run interleaved, a band of
/// rows at a time. Time in a schedule is counted in groups.
struct LayerGroup {
  std::vector<int> layers;

  // These five describe a cascade; cascade/bands.hpp explains them.
  int64_t band = 0;          ///< The rows of the last layer that each iteration computes.
  int64_t strips = 1;        ///< The parts into which the width is cut.
  int64_t batches = 1;       ///< The parts into which the images or attention heads are cut.
  bool keeps_halos = false;  ///< Whether input rows that two bands share are read from DRAM once.
  bool is_skewed = false;    ///< Whether later layers lag, so that the units overlap.

  Tiling tiling;  ///< Applies to a single layer only.
  int64_t partition = 0;

  /// The SRAM for staging buffers, partial sums and a cascade's ring buffers. Until `allocate`
  /// runs, the size is what the group needs at least. Afterwards it is what the group may use.
  Bytes workspace_size;
  Address workspace;

  /// One for each helper task of a single layer (tile/helper_tasks.hpp), or none if it has no room.
  std::vector<Tiling> helper_tilings;

  std::optional<KeptWeights> kept_weights;

  // These are the strategy's, for the tiler. A spliced schedule has groups of several strategies.
  bool any_loop_order = false;
  bool spills = false;
  bool omits_helpers = false;  ///< The tiler clears it for a layer that would have none anyway.

  bool is_cascade() const { return layers.size() > 1; }
  bool operator==(const LayerGroup&) const = default;
};

/// Where one of the network's buffers is kept. The default is streamed, which means in DRAM only.
struct BufferPlan {
  isa::Placement placement = isa::Placement::streamed;
  bool in_dram = true;  ///< Whether it has a place in DRAM, perhaps as well as one in SRAM.

  /// Its live range in SRAM, both ends included, unless it is streamed. Later groups read DRAM.
  int first_group = 0;
  int last_group = 0;
  int overwrites = -1;  ///< If it is written in place, the buffer whose memory it takes over.
  Ring ring;            ///< If it is an intermediate, the part of it that exists at one time.

  bool pinned = false;  ///< Whether the user chose its placement.

  Address sram;
  Address dram;

  bool in_sram(int group) const {
    return placement != isa::Placement::streamed && group <= last_group;
  }

  /// Whether it passes between two layers of a cascade, and so never exists whole.
  bool is_intermediate() const { return ring.rows > 0; }
  bool operator==(const BufferPlan&) const = default;
};

/// `mixed` splits a product by channels if its weights are larger than its input, and else by rows.
enum class SplitKind : std::uint8_t { none, batch, rows, channels, mixed, pipeline };
constexpr auto enum_names(SplitKind /*tag*/) {
  return names("none", "batch", "rows", "channels", "mixed", "pipeline");
}

struct Schedule {
  std::vector<LayerGroup> groups;   ///< In the order in which they run.
  std::vector<BufferPlan> buffers;  ///< One for each of the network's buffers.
  Bytes dram_size;
  Bytes margin;  ///< The SRAM that resident tensors must leave free for every group's workspace.

  /// Whether weight memory is filled as a ring, as far ahead as it allows, and not by halves.
  bool prefetches = false;
  /// Whether SRAM is allocated to the tensors that live longest first, and not to the largest.
  bool allocates_longest_first = false;
  SplitKind split = SplitKind::none;  ///< How the network's layers were split, and among how many.
  int64_t engines = 1;

  /// Whether the two give the same tasks, even if they were made in different ways.
  bool runs_as(const Schedule& other) const;
  bool operator==(const Schedule&) const = default;

  /// For each layer, the index of its group.
  std::vector<int> group_of_layers() const;

  /// The last group of the pipeline that `group` is in, or `group` itself if it is in none.
  int last_of_pipeline(const Network& network, int group) const;
};

/// The SRAM that the ring buffer of a cascade's intermediate takes.
Bytes ring_size(const Network& network, int buffer, const BufferPlan& plan);

/// The layer's task, with operands that address its buffers where `schedule` has them while `group`
/// runs. An operand that has to pass through DRAM is marked as staged, but nothing is tiled yet.
/// It covers one part of a split layer. The first part is the largest, and is scheduled for all.
isa::Task placed_task(const Network& network, const Schedule& schedule, int layer, int group,
                      int64_t part = 0);

}  // namespace anesim::compiler
