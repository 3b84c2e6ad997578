#include "anesim/isa/descriptor/grid.hpp"

namespace anesim::isa {
namespace {

bool follows_depth(const Task& task, Role role) { return role == Role::in0 && task.has_depth(); }

bool is_windowed(const Task& task, Role role) { return role == Role::in0 && task.has_window(); }

/// Whether the operand's tile changes with a loop; `loop` is an output axis, or kAxes for depth.
bool varies(const Task& task, const Operand& operand, int loop) {
  // A convolution's gain and offset are loaded together with its weights.
  if (task.is_weights(operand.role)) return loop == kG || loop == kC || loop == kAxes;
  if (loop == kAxes) return follows_depth(task, operand.role);
  if (loop == kC && follows_depth(task, operand.role)) return false;
  return operand.shape[loop] > 1 || operand.written() || is_windowed(task, operand.role);
}

/// The matrix of a sparse product stays encoded, so its operand has a row of bytes for each chunk.
bool is_encoded(const Task& task, const Operand& operand) {
  return operand.role == Role::kernel && task.form() == Form::sparse;
}

/// `task` with only the loops that its weights vary along: groups, channels and depth.
Task weight_loops(const Task& task) {
  Task loops{.op = task.op,
             .region = task.region,
             .tile = task.tile,
             .depth = task.depth,
             .depth_tile = task.depth_tile};
  for (const Axis axis : {kN, kH, kW}) loops.region.extent[axis] = loops.tile[axis];
  return loops;
}

}  // namespace

Box value_box(const Task& task, const Operand& operand, const Tile& tile) {
  const Window& window = task.window;
  const auto& [origin, extent] = tile.out;
  if (is_encoded(task, operand)) {
    if (tile.depth_extent > task.depth_tile) return {{}, operand.shape};
    return {{0, 0, tile.depth_origin / task.depth_tile, 0, 0},
            {1, 1, 1, 1, chunk_of(task, operand, tile).size.count}};
  }
  if (operand.role == Role::kernel) {
    return {{origin[kG], origin[kC], tile.depth_origin, 0, 0},
            {extent[kG], extent[kC], tile.depth_extent, window.kernel[0], window.kernel[1]}};
  }
  Box box = tile.out;
  for (int axis = 0; axis < kAxes; ++axis) {
    if (axis >= kH && is_windowed(task, operand.role)) {
      const int side = axis - kH;
      box.origin[axis] = origin[axis] * window.stride[side] - window.pad[side];
      box.extent[axis] = window.span(side, extent[axis]);
    } else if (axis == kC && follows_depth(task, operand.role)) {
      box.origin[axis] = tile.depth_origin;
      box.extent[axis] = tile.depth_extent;
    } else if (operand.shape[axis] == 1 && !operand.written() && !is_windowed(task, operand.role)) {
      box.origin[axis] = 0;
      box.extent[axis] = 1;
    }
  }
  return box;
}

Box padded_box(const Task& task, const Operand& operand, const Tile& tile) {
  Box box = value_box(task, operand, tile);
  if (const auto& [format, axis] = operand.blocks; operand.blocks.present()) {
    box.origin[axis] = packed_length(format, box.origin[axis]);
    box.extent[axis] = packed_length(format, box.extent[axis]);
  }
  return box;
}

Box stored_box(const Task& task, const Operand& operand, const Tile& tile) {
  return intersect(padded_box(task, operand, tile), {{}, operand.shape});
}

Dims slot_shape(const Task& task, const Operand& operand) {
  if (is_encoded(task, operand)) return {1, 1, 1, 1, operand.shape[kW]};
  Dims shape = padded_box(task, operand, {{{}, task.tile}, 0, task.depth_tile}).extent;
  for (int axis = 0; axis < kAxes; ++axis) shape[axis] = std::min(shape[axis], operand.shape[axis]);
  return shape;
}

int64_t kernel_tile_count(const Task& task) { return Grid(weight_loops(task)).steps(); }

std::vector<Tile> kernel_tiles(const Task& task) {
  const Task loops = weight_loops(task);
  const Grid grid(loops);
  std::vector<Tile> tiles;
  tiles.reserve(grid.steps());
  for (int64_t step = 0; step < grid.steps(); ++step) tiles.push_back(grid.tile(step));
  return tiles;
}

const Chunk& chunk_of(const Task& task, const Operand& kernel, const Tile& tile) {
  if (kernel.chunks.size() == 1) return kernel.chunks[0];
  const auto index = [&](Axis axis) {
    return (tile.out.origin[axis] - task.region.origin[axis]) / task.tile[axis];
  };
  const int64_t filters = index(kG) * ceil_div(task.region.extent[kC], task.tile[kC]) + index(kC);
  return kernel.chunks[filters * ceil_div(task.depth, task.depth_tile) +
                       tile.depth_origin / task.depth_tile];
}

std::array<Loop, kCount<Loop>> loop_nest(const Task& task) {
  using enum Loop;
  std::array<Loop, kCount<Loop>> nest{};
  switch (task.order) {
    case LoopOrder::channels_outer: nest = {groups, channels, batch, height, width, depth}; break;
    case LoopOrder::positions_outer: nest = {groups, batch, height, width, channels, depth}; break;
  }
  auto* inner = nest.begin();
  for (const Loop loop : task.outer_loops) {
    // The checker refuses a loop that is listed twice.
    auto* const found = std::find(inner, nest.end(), loop);
    if (found != nest.end()) std::rotate(inner++, found, found + 1);
  }
  return nest;
}

int64_t trip_count(const Task& task, Loop loop) {
  const auto axis = static_cast<int>(loop);
  return loop == Loop::depth ? ceil_div(task.depth, task.depth_tile)
                             : ceil_div(task.region.extent[axis], task.tile[axis]);
}

Stage stage_of(const Operand& operand) {
  if (operand.written()) return Stage::output;
  return operand.role == Role::kernel || operand.staging.space == Space::kernel ? Stage::kernel
                                                                                : Stage::input;
}

bool is_used(const Task& task, const Operand& operand, const Tile& tile) {
  const Role role = operand.role;
  return (role != Role::gain && role != Role::offset && role != Role::out) || ends_sum(task, tile);
}

Grid::Grid(const Task& task) : task_(&task) {
  std::ranges::transform(loop_nest(task), loops_.rbegin(),
                         [](Loop loop) { return static_cast<int>(loop); });
  for (const int loop : loops_) {
    trips_[loop] = trip_count(task, static_cast<Loop>(loop));
    if (loop == kDepth && trips_[loop] > 1) sum_distance_ = steps_;
    steps_ *= trips_[loop];
  }
  interval_[Stage::work] = 1;
  for (const Operand& operand : task.operands) {
    int64_t period = 1;
    for (const int loop : loops_) {
      if (trips_[loop] > 1 && varies(task, operand, loop)) break;
      period *= trips_[loop];
    }
    period_[operand.role] = period;
    if (!operand.moved()) continue;
    // Every period is a product of the innermost trip counts, so the shortest divides the others.
    int64_t& interval = interval_[stage_of(operand)];
    interval = interval == 0 ? period : std::min(interval, period);
    if (operand.spilled()) interval_[Stage::input] = 1;
  }
}

std::array<int64_t, kAxes + 1> Grid::nest() const {
  std::array<int64_t, kAxes + 1> lengths{};
  std::ranges::transform(loops_, lengths.begin(), [&](int loop) { return trips_[loop]; });
  return lengths;
}

Tile Grid::tile(int64_t step) const {
  const Task& task = *task_;
  Tile tile{{task.region.origin, task.tile}, 0, task.depth_tile};
  for (const int loop : loops_) {
    if (trips_[loop] == 1) continue;
    const int64_t index = step % trips_[loop];
    step /= trips_[loop];
    if (loop == kDepth) {
      tile.depth_origin = index * task.depth_tile;
      tile.depth_extent = std::min(task.depth_tile, task.depth - tile.depth_origin);
    } else {
      const int64_t done = index * task.tile[loop];
      tile.out.origin[loop] += done;
      tile.out.extent[loop] = std::min(task.tile[loop], task.region.extent[loop] - done);
    }
  }
  return tile;
}

Piece Grid::slot(const Operand& operand, int64_t step) const {
  Piece piece = operand.staging;
  const int64_t index = (operand.first_slot + step / period(operand.role)) % operand.slots;
  piece.address = piece.address + operand.slot_stride * index;
  return piece;
}

int64_t Grid::first_job(Stage stage) const {
  if (interval(stage) == 0) return steps_;
  return stage == Stage::output ? interval(stage) - 1 : 0;
}

bool Grid::has_job(Job job) const {
  return interval(job.stage) > 0 && job.step < steps_ &&
         job.step % interval(job.stage) == first_job(job.stage);
}

bool Grid::moves(const Operand& operand, Job job) const {
  if (!operand.moved()) return false;
  if (operand.spilled())
    return job.stage == Stage::input ? depth_index(job.step) > 0
                                     : job.stage == Stage::output && !is_last_of_sum(job.step);
  if (stage_of(operand) != job.stage) return false;
  if (job.stage == Stage::output) return is_last_of_sum(job.step);
  // A gain or an offset in weight memory is loaded only for the tile that ends a sum.
  const bool waits_for_sum = job.stage == Stage::kernel && operand.role != Role::kernel;
  return job.step % period(operand.role) == 0 && (!waits_for_sum || is_last_of_sum(job.step));
}

int64_t Grid::transfers(const Operand& operand) const {
  const int64_t output_tiles = steps_ / trips_[kDepth];
  if (operand.spilled()) return steps_ - output_tiles;
  return operand.written() ? output_tiles : steps_ / period(operand.role);
}

}  // namespace anesim::isa
