// The tiles of a task in the order in which they run, and the part of each operand that each needs.
// A `step` is the index of a tile in that order.
//
// A convolution with 64 output channels and 30 rows, in tiles of 32 channels by 10 rows, has 6
// tiles. With `channels_outer`, tiles 0 to 2 share one tile of weights and tiles 3 to 5 another.
// The weights then have a period of 3, and are loaded at steps 0 and 3. The input has a period
// of 1.
//
// If the depth is cut and its loop lies outside a loop over the outputs, the sums of a tile are
// left unfinished while other tiles run. They are spilled: stored to DRAM at their full width after
// each part of the depth but the last, and loaded again before each part but the first.
#pragma once

#include "anesim/isa/descriptor/task.hpp"

namespace anesim::isa {

/// A box of outputs, and the range of the depth that is summed into them.
struct Tile {
  Box out;
  int64_t depth_origin = 0;
  int64_t depth_extent = 1;
};

inline bool starts_sum(const Tile& tile) { return tile.depth_origin == 0; }
inline bool ends_sum(const Task& task, const Tile& tile) {
  return tile.depth_origin + tile.depth_extent == task.depth;
}

/// The task's whole region and depth, as if it were one tile.
inline Tile whole(const Task& task) { return {task.region, 0, task.depth}; }

/// The input elements that go into `tile`, each counted once for every output that uses it.
inline int64_t elements_visited(const Task& task, const Tile& tile) {
  return volume(tile.out.extent) * tile.depth_extent * task.window.taps();
}

/// The values of `operand` that `tile` reaches, padding included.
Box value_box(const Task& task, const Operand& operand, const Tile& tile);

/// The same in the operand's own indices, which count bytes along an axis that holds blocks.
Box padded_box(const Task& task, const Operand& operand, const Tile& tile);

/// The same without the padding, which is not stored.
Box stored_box(const Task& task, const Operand& operand, const Tile& tile);

/// The largest `stored_box` of any tile, which is the shape of a staging buffer.
Dims slot_shape(const Task& task, const Operand& operand);

/// Calls `visit` with the pieces that may hold a part of `box`. Each run of a gathered operand
/// counts as a piece.
template <class Visit>
void for_each_piece(const Operand& operand, const Box& box, Visit visit) {
  if (operand.runs.empty()) {
    for (const Piece& piece : operand.pieces) visit(piece);
    return;
  }
  const Piece& all = operand.pieces[0];
  const auto end = operand.runs.end();
  auto run = std::ranges::upper_bound(operand.runs, box.origin[kC], {}, &ChannelRun::first) - 1;
  for (Piece piece = all; run != end && run->first < box.origin[kC] + box.extent[kC]; ++run) {
    piece.address = all.address + Bytes(run->source * all.stride[kC]);
    piece.box.origin[kC] = run->first;
    piece.box.extent[kC] = (run + 1 == end ? operand.shape[kC] : run[1].first) - run->first;
    visit(std::as_const(piece));
  }
}

/// The tiles of the weights, in the order of their chunks. Only their channels and depth matter.
std::vector<Tile> kernel_tiles(const Task& task);
int64_t kernel_tile_count(const Task& task);

/// The chunk of compressed weights that `tile` needs.
const Chunk& chunk_of(const Task& task, const Operand& kernel, const Tile& tile);

/// The loops over the task's tiles, outermost first.
std::array<Loop, kCount<Loop>> loop_nest(const Task& task);

/// The number of tiles along `loop`.
int64_t trip_count(const Task& task, Loop loop);

/// The DMA stage that moves `operand`, for which `moved()` holds. Spilled sums are stored by this
/// stage, and loaded again by `Stage::input`.
Stage stage_of(const Operand& operand);

/// Whether the unit touches `operand` for `tile`. It touches the gain, the offset and the output
/// only in the tile that ends a sum.
bool is_used(const Task& task, const Operand& operand, const Tile& tile);

/// The task must outlive its grid.
class Grid {
 public:
  explicit Grid(const Task& task);

  int64_t steps() const { return steps_; }
  Tile tile(int64_t step) const;

  /// The length of each loop, from the innermost.
  std::array<int64_t, kAxes + 1> nest() const;

  /// The number of consecutive tiles that use the same part of the operand.
  int64_t period(Role role) const { return period_[role]; }

  /// The staging buffer that tile `step` uses, indexed from the origin of the tile's `stored_box`.
  Piece slot(const Operand& operand, int64_t step) const;

  /// `stage` has a job at every `interval`-th tile from `first_job` on, or none if that is 0.
  int64_t interval(Stage stage) const { return interval_[stage]; }
  int64_t first_job(Stage stage) const;
  int64_t last_job(Stage stage) const { return steps_ - interval(stage) + first_job(stage); }
  bool has_job(Job job) const;

  /// Whether the DMA job moves a tile of `operand`.
  bool moves(const Operand& operand, Job job) const;

  /// The tiles of `operand` that pass through its staging buffers to or from memory. Spilled sums
  /// go that often each way.
  int64_t transfers(const Operand& operand) const;

  /// The steps from one part of a tile's depth to the next. If it is above 1, the sums are spilled.
  int64_t sum_distance() const { return sum_distance_; }

 private:
  static constexpr int kDepth = kAxes;

  int64_t depth_index(int64_t step) const { return step / sum_distance_ % trips_[kDepth]; }
  bool is_last_of_sum(int64_t step) const {
    return trips_[kDepth] == 1 || depth_index(step) == trips_[kDepth] - 1;
  }

  const Task* task_;
  std::array<int, kAxes + 1> loops_{};  ///< Innermost first.
  std::array<int64_t, kAxes + 1> trips_{};
  int64_t steps_ = 1;
  int64_t sum_distance_ = 1;
  EnumArray<Role, int64_t> period_;
  EnumArray<Stage, int64_t> interval_;
};

}  // namespace anesim::isa
