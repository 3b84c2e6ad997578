#include "anesim/compiler/schedule/tiler.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/schedule/estimate.hpp"
#include "anesim/compiler/schedule/staging.hpp"
#include "anesim/isa/binary.hpp"

namespace anesim::compiler {
namespace {

using isa::kAxes;
using isa::kC;
using isa::kG;
using isa::kH;
using isa::kN;
using isa::kW;
using isa::LoopOrder;

constexpr int kDepth = kAxes;
constexpr int kLoops = kAxes + 1;

/// Tile sizes for an axis, rising. Each cuts it into nearly equal parts, in whole granules
/// where the parts are that large.
Shape ladder(int64_t extent, int64_t granule, int64_t limit) {
  Shape sizes;
  for (int64_t parts = 1;; parts += std::max<int64_t>(parts / 3, 1)) {
    const int64_t even = ceil_div(extent, parts);
    if (even <= granule) break;
    sizes.push_back(std::min(round_up(even, granule), extent));
  }
  for (int64_t size = std::min(granule, extent); size >= 1; size /= 2) sizes.push_back(size);
  std::erase_if(sizes, [&](int64_t size) { return size > limit; });
  std::ranges::reverse(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

std::array<Shape, kLoops> ladders_of(const isa::Task& task, const isa::Target& target) {
  const isa::Dims& extent = task.region.extent;
  const bool conv = task.op == isa::Opcode::conv;
  const int64_t burst = std::max<int64_t>(target.dram.burst.count / size_of(DType::f16), 1);

  // An axis that runs along memory is cut at whole bursts, and the MAC array's at whole rounds.
  std::array<int64_t, kLoops> granule{1, 1, 1, 1, 1, 1};
  for (const isa::Operand& operand : task.operands) {
    if (operand.role == isa::Role::kernel || operand.pieces.empty()) continue;
    for (int axis = 0; axis < kAxes; ++axis) {
      if (std::abs(operand.pieces[0].stride[axis]) == size_of(operand.dtype)) granule[axis] = burst;
    }
  }
  granule[kDepth] = burst;
  if (conv) {
    granule[kC] = target.engine.cores * target.engine.channels_per_cycle;
    granule[kG] = std::max<int64_t>(
        target.engine.cores / ceil_div(extent[kC], target.engine.channels_per_cycle), 1);
    granule[extent[kW] == 1 ? kH : kW] = target.engine.positions_per_cycle;
  }

  const auto& envelope = target.envelope;
  const int64_t channels = conv ? envelope.max_channels : INT64_MAX;
  const std::array<int64_t, kLoops> limit{INT64_MAX,           INT64_MAX,          channels,
                                          envelope.max_height, envelope.max_width, channels};
  std::array<Shape, kLoops> ladders;
  for (int loop = 0; loop < kLoops; ++loop)
    ladders[loop] = ladder(loop == kDepth ? task.depth : extent[loop], granule[loop], limit[loop]);
  if (task.form() == isa::Form::row && task.find(isa::Role::in1) == nullptr)
    ladders[kC] = {extent[kC]};
  if (conv && target.numerics.accumulator == isa::Accumulator::radix4) {
    // Cuts fall between the accumulator's groups.
    const int64_t multiple = isa::kRadix / std::gcd(isa::kRadix, task.window.taps());
    Shape& depths = ladders[kDepth];
    for (int64_t& depth : depths)
      depth = depth == task.depth
                  ? depth
                  : std::min(std::max(depth / multiple, int64_t{1}) * multiple, task.depth);
    depths.erase(std::unique(depths.begin(), depths.end()), depths.end());
  }
  if (task.indexes_depth()) ladders[kDepth] = {task.depth};
  return ladders;
}

/// Hill climbing over the ladders, from a few starts.
class Search {
 public:
  Search(isa::Task task, Bytes workspace, const isa::Target& target)
      : task_(std::move(task)),
        workspace_(workspace),
        target_(target),
        ladders_(ladders_of(task_, target)) {}

  Footprint smallest() { return apply_tiling(task_, tiling_at({}), target_); }

  Tiling run(bool weights_stay) {
    slots_ = 2;
    if (!fits({})) slots_ = 1;
    if (weights_stay) pin_depth();
    Point best;
    for (const LoopOrder order : all_of<LoopOrder>()) {
      if (order != LoopOrder::channels_outer && (weights_stay || task_.form() != isa::Form::conv))
        break;
      for (const auto& priority :
           {Priority{kDepth, kW, kH, kC, kG, kN}, Priority{kDepth, kC, kW, kH, kN, kG},
            Priority{kW, kH, kC, kDepth, kN, kG}}) {
        const Point summit = climb(grow(order, priority));
        if (score(summit) < score(best)) best = summit;
      }
    }
    return tiling_at(best);
  }

 private:
  struct Point {
    std::array<int, kLoops> rung{};
    LoopOrder order = LoopOrder::channels_outer;

    auto operator<=>(const Point&) const = default;
  };
  using Priority = std::array<int, kLoops>;

  int top(int loop) const { return static_cast<int>(ladders_[loop].size()) - 1; }

  Tiling tiling_at(const Point& point) const {
    Tiling tiling{{}, ladders_[kDepth][point.rung[kDepth]], point.order, slots_};
    for (int axis = 0; axis < kAxes; ++axis) tiling.tile[axis] = ladders_[axis][point.rung[axis]];
    return tiling;
  }

  bool fits(const Point& point) {
    const Tiling tiling = tiling_at(point);
    const Footprint footprint = apply_tiling(task_, tiling, target_);
    return footprint.sram <= workspace_ && footprint.kernel <= kernel_slot_size(tiling, target_);
  }

  double score(const Point& point) {
    const auto [entry, is_new] = scores_.try_emplace(point, HUGE_VAL);
    if (is_new && fits(point)) entry->second = estimate(task_, slots_ > 1, target_).score();
    return entry->second;
  }

  /// Keeps the depth whole if a full round of the array then still fits.
  void pin_depth() {
    Point round;
    round.rung[kDepth] = top(kDepth);
    const auto reach = [&](int loop, int64_t size) {
      while (round.rung[loop] < top(loop) && ladders_[loop][round.rung[loop]] < size)
        ++round.rung[loop];
    };
    reach(kC, target_.engine.cores * target_.engine.channels_per_cycle);
    reach(kH, target_.engine.positions_per_cycle);
    if (fits(round)) ladders_[kDepth] = {ladders_[kDepth].back()};
  }

  /// Makes each loop in turn as long as fits.
  Point grow(LoopOrder order, const Priority& priority) {
    Point point{{}, order};
    for (const int loop : priority) {
      for (point.rung[loop] = top(loop); point.rung[loop] > 0 && !fits(point);) --point.rung[loop];
    }
    return point;
  }

  template <class Visit>
  void for_each_neighbour(const Point& point, Visit visit) {
    for (int loop = 0; loop < kLoops; ++loop) {
      for (const int rung :
           {point.rung[loop] - 1, point.rung[loop] - 2, point.rung[loop] + 1, top(loop)}) {
        if (rung < 0 || rung > top(loop) || rung == point.rung[loop]) continue;
        Point moved = point;
        moved.rung[loop] = rung;
        visit(moved);
        if (rung < point.rung[loop]) continue;
        // Growing one loop may be worth shrinking another.
        for (int other = 0; other < kLoops; ++other) {
          for (Point traded = moved; other != loop && traded.rung[other] > 0;) {
            --traded.rung[other];
            if (std::isinf(score(traded))) continue;
            visit(traded);
            break;
          }
        }
      }
    }
  }

  Point climb(Point point) {
    for (Point best = point;; point = best) {
      for_each_neighbour(point, [&](const Point& neighbour) {
        if (score(neighbour) < score(best)) best = neighbour;
      });
      if (best == point) return point;
    }
  }

  isa::Task task_;
  Bytes workspace_;
  const isa::Target& target_;
  std::array<Shape, kLoops> ladders_;
  int64_t slots_ = 1;
  std::map<Point, double> scores_;
};

/// Equal for layers that tile alike, as the blocks of a deep network do.
std::string signature(isa::Task task, Bytes workspace, bool weights_stay,
                      const isa::Target& target) {
  task.epilogue = {};
  for (isa::Operand& operand : task.operands) {
    for (isa::Piece& piece : operand.pieces) piece.address.value %= target.dram.burst.count;
  }
  return fmt::format("{} {} {}", workspace.count, weights_stay, isa::encode(task));
}

void explain(const Network& network, int layer, isa::Task task, const Step& step,
             Remarks& remarks) {
  const Footprint footprint = apply_tiling(task, step.tiling, network.target);
  const Estimate expected = estimate(task, step.tiling.slots > 1, network.target);
  remarks.applied(
      "tile", {network.name_of_layer(layer)},
      {fmt::format("{} x tile {} depth {} of {} depth {}, {}; {} of the {} workspace, {} of each "
                   "core; about {:.0f} cycles",
                   expected.steps, format_shape(task.tile), task.depth_tile,
                   format_shape(task.region.extent), task.depth, name_of(task.order),
                   footprint.sram, step.workspace_size, footprint.kernel, expected.cycles)});
  if (step.tiling.slots == 1) {
    remarks.missed(
        "double-buffer", {network.name_of_layer(layer)},
        {"two of its smallest tiles do not fit, so its transfers and its arithmetic take turns",
         "raise sram.size or engine.kernel_memory"});
  }
}

}  // namespace

Bytes least_workspace(isa::Task task, const isa::Target& target) {
  const Footprint footprint = Search(std::move(task), Bytes(0), target).smallest();
  if (footprint.sram > target.sram.size) {
    refuse("its smallest tile needs {} bytes of SRAM, and sram.size is {} bytes; raise sram.size",
           footprint.sram.count, target.sram.size.count);
  }
  if (footprint.kernel > target.engine.kernel_memory) {
    refuse(
        "its smallest tile needs {} bytes of kernel memory, and engine.kernel_memory is {} bytes; "
        "raise engine.kernel_memory",
        footprint.kernel.count, target.engine.kernel_memory.count);
  }
  return std::min(footprint.sram * 2, target.sram.size);
}

Tiling choose_tiling(isa::Task task, Bytes workspace, bool weights_stay,
                     const isa::Target& target) {
  return Search(std::move(task), workspace, target).run(weights_stay);
}

void tile_layers(const Network& network, Schedule& schedule, Remarks& remarks) {
  std::map<std::string, Tiling> known;
  for (int index = 0; index < std::ssize(schedule.steps); ++index) {
    Step& step = schedule.steps[index];
    const int layer = step.layers[0];
    if (step.is_cascade() || network.layers[layer].on_host()) continue;
    within(network.name_of_layer(layer), [&] {
      const isa::Task task = placed_task(network, schedule, layer, index);
      const bool weights_stay = is_channels_last(network.graph[network.layers[layer].node]);
      const auto [entry, is_new] =
          known.try_emplace(signature(task, step.workspace_size, weights_stay, network.target));
      if (is_new)
        entry->second = choose_tiling(task, step.workspace_size, weights_stay, network.target);
      step.tiling = entry->second;
      explain(network, layer, task, step, remarks);
    });
  }
}

}  // namespace anesim::compiler
