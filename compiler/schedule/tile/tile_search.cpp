#include "anesim/compiler/schedule/tile/tile_search.hpp"

#include <cmath>
#include <map>

#include "anesim/compiler/schedule/tile/estimate.hpp"
#include "anesim/compiler/schedule/tile/tile_sizes.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::compiler {
namespace {

using isa::kAxes;
using isa::kC;
using isa::kG;
using isa::kH;
using isa::kN;
using isa::kW;
using isa::LoopOrder;

/// The orders in which loops are grown to make starting points.
using GrowthOrder = std::array<int, kTileLoops>;
constexpr std::array kGrowthOrders{GrowthOrder{kDepthLoop, kW, kH, kC, kG, kN},
                                   GrowthOrder{kDepthLoop, kC, kW, kH, kN, kG},
                                   GrowthOrder{kW, kH, kC, kDepthLoop, kN, kG}};

/// The loop orders that are worth trying for a convolution. What is loaded again depends only on
/// which of the positions, the channels and the depth is innermost, and on which comes next.
std::vector<TileOrder> candidate_orders(bool spills) {
  using enum isa::Loop;
  std::vector<TileOrder> orders{{LoopOrder::channels_outer}, {LoopOrder::positions_outer}};
  if (!spills) return orders;
  // The first loads each weight once, and the second each input, however the depth is cut.
  orders.push_back({.outer_loops = {groups, channels, depth}});
  orders.push_back({.outer_loops = {groups, batch, height, width, depth}});
  return orders;
}

}  // namespace

class TileSearch {
 public:
  /// A pinned loop has its pinned size as its only candidate.
  TileSearch(isa::Task task, const LayerPin& pin, Bytes workspace, const isa::Target& target)
      : task_(std::move(task)),
        workspace_(workspace),
        weight_memory_(weight_memory_size(target)),
        target_(target),
        sizes_(candidate_sizes(task_, target)),
        orders_{pin.order.value_or(TileOrder{})},
        order_is_pinned_(pin.order),
        size_is_pinned_(pin.tile || pin.depth_tile),
        is_pinned_(size_is_pinned_ || pin.order) {
    for (int axis = 0; pin.tile && axis < kAxes; ++axis)
      sizes_[axis] = {pin.tile.value_or(isa::kOnes)[axis]};
    if (pin.depth_tile) sizes_[kDepthLoop] = {*pin.depth_tile};
    for (int loop = 0; loop < kTileLoops; ++loop) {
      if (sizes_[loop][0] <= loop_length(task_, loop)) continue;
      refuse("its pinned tile is larger than the layer, which is [{}] with a depth of {}",
             join(task_.region.extent, ", "), task_.depth);
    }
  }

  /// Falls back to single buffers, and refuses the task if its smallest tile does not fit even so.
  Footprint use_single_buffers() {
    staging_buffers_ = 1;
    const Footprint footprint = apply_tiling(task_, tiling_at({}), target_);
    note_need(footprint.sram);
    const std::string_view which = size_is_pinned_ ? "pinned" : "smallest";
    if (footprint.sram > workspace_) {
      refuse("its {} tile needs {} bytes of SRAM, and {} are available; raise sram.size", which,
             footprint.sram.count, workspace_.count);
    }
    if (footprint.weight_memory > weight_memory_) {
      refuse(
          "its {} tile needs {} bytes of kernel memory, and engine.kernel_memory is {} bytes; "
          "raise engine.kernel_memory",
          which, footprint.weight_memory.count, weight_memory_.count);
    }
    if (footprint.accumulator > target_.engine.accumulator_memory) {
      refuse(
          "its {} tile has {} bytes of partial sums, and engine.accumulator_memory is {} bytes; "
          "raise engine.accumulator_memory",
          which, footprint.accumulator.count, target_.engine.accumulator_memory.count);
    }
    return footprint;
  }

  FoundTiling run(WeightReuse reuse) {
    if (!fits({})) use_single_buffers();
    const bool weights_stay = restrict_to(reuse);
    // The other loop orders only serve to keep an operand in place while the weights change.
    if (!order_is_pinned_ && !weights_stay && task_.form() == isa::Form::conv)
      orders_ = candidate_orders(reuse == WeightReuse::any_with_spills);

    Point best{smallest_};
    const auto climb_from = [&](const Point& start) {
      if (const Point peak = climb(start); score(peak) < score(best)) best = peak;
    };
    for (std::size_t order = 0; order < orders_.size(); ++order) {
      for (const GrowthOrder& loops : kGrowthOrders) climb_from(grow_in_order(order, loops));
      climb_from(grow_evenly(order));
      if (max_filters_ == 0) continue;
      // Stationary weights also allow a tile with every position and part of the depth. No move
      // leads there from a tile of whole filters, so it needs a starting point of its own.
      Point all_positions{{}, order};
      for (const int loop : {kN, kH, kW}) all_positions.index[loop] = last_index(loop);
      if (fits(all_positions)) climb_from(all_positions);
    }
    return {tiling_at(best), least_workspace_, most_workspace_};
  }

  /// Estimates many tilings, or all if they are few.
  void survey() {
    constexpr int64_t kMostSurveyed = 1500;
    sizes_ = finer_sizes(task_, target_);
    run(WeightReuse::any_with_spills);
    Shape counts;
    for (const Shape& sizes : sizes_) counts.push_back(std::ssize(sizes));
    if (element_count(counts) > kMostSurveyed) return;
    Shape index(counts.size());
    do {
      Point point;
      std::ranges::copy(index, point.index.begin());
      for (; point.order < orders_.size(); ++point.order) score(point);
    } while (next_index(index, counts));
  }

  std::vector<Tiling> best_so_far() const { return ranked({scores_.begin(), scores_.end()}); }

  std::vector<Tiling> neighbours_of(const Tiling& tiling) {
    Point point{
        {},
        static_cast<std::size_t>(std::ranges::find(orders_, tiling.order) - orders_.begin()) %
            orders_.size()};
    for (int loop = 0; loop < kTileLoops; ++loop) {
      const int64_t size = loop == kDepthLoop ? tiling.depth_tile : tiling.tile[loop];
      point.index[loop] = std::min(
          static_cast<int>(std::ranges::lower_bound(sizes_[loop], size) - sizes_[loop].begin()),
          last_index(loop));
    }
    std::vector<std::pair<Point, double>> found;
    for_each_neighbour(point, [&](const Point& each) { found.emplace_back(each, score(each)); });
    for (point.order = 0; point.order < orders_.size(); ++point.order)
      found.emplace_back(point, score(point));
    return ranked(std::move(found));
  }

 private:
  /// For each loop, an index into its candidate sizes. All zeros is the smallest tile.
  using Indices = std::array<int, kTileLoops>;

  struct Point {
    Indices index{};
    std::size_t order = 0;  ///< An index into `orders_`.

    auto operator<=>(const Point&) const = default;
  };

  /// Of the orders that walk a tiling's tiles alike, which then have one score, it keeps the first.
  std::vector<Tiling> ranked(std::vector<std::pair<Point, double>> points) const {
    constexpr std::size_t kMostRanked = 400;
    std::erase_if(points, [](const auto& point) { return std::isinf(point.second); });
    std::ranges::sort(points, {},
                      [](const auto& point) { return std::tie(point.second, point.first); });
    const auto repeats = std::ranges::unique(
        points, {}, [](const auto& point) { return std::tie(point.second, point.first.index); });
    points.erase(repeats.begin(), repeats.end());
    points.resize(std::min(points.size(), kMostRanked));
    std::vector<Tiling> tilings;
    tilings.reserve(points.size());
    for (const auto& point : points) tilings.push_back(tiling_at(point.first));
    return tilings;
  }

  int last_index(int loop) const { return static_cast<int>(sizes_[loop].size()) - 1; }

  Tiling tiling_at(const Point& point) const {
    Tiling tiling{
        {}, sizes_[kDepthLoop][point.index[kDepthLoop]], orders_[point.order], staging_buffers_};
    for (int axis = 0; axis < kAxes; ++axis) tiling.tile[axis] = sizes_[axis][point.index[axis]];
    return tiling;
  }

  /// This leaves `task_` tiled as `point` says, which `score` relies on.
  bool fits(const Point& point) {
    const Tiling tiling = tiling_at(point);
    if (max_filters_ > 0 && !is_stationary(tiling)) return false;
    const Footprint footprint = apply_tiling(task_, tiling, target_);
    note_need(footprint.sram);
    return footprint.fits(workspace_, target_);
  }

  /// Any workspace on the same side of each need leads the search the same way.
  void note_need(Bytes sram) {
    if (sram <= workspace_) {
      least_workspace_ = std::max(least_workspace_, sram);
    } else {
      most_workspace_ = std::min(most_workspace_, sram - Bytes(1));
    }
  }

  /// Lower is better. A point that does not fit scores infinity.
  double score(const Point& point) {
    const auto [entry, is_new] = scores_.try_emplace(point, HUGE_VAL);
    if (is_new && fits(point))
      entry->second = estimate(task_, costs_at(point), staging_buffers_ > 1, target_).score();
    return entry->second;
  }

  /// The orders that never spill share them. `task_` must be tiled as `point` says.
  TileCosts costs_at(const Point& point) {
    if (!task_.outer_loops.empty()) return tile_costs(task_, target_);
    const auto [entry, is_new] = costs_.try_emplace(point.index);
    if (is_new) entry->second = tile_costs(task_, target_);
    return entry->second;
  }

  /// Narrows the search as `reuse` asks. Returns whether output channels must be the outer loop.
  bool restrict_to(WeightReuse reuse) {
    switch (reuse) {
      case WeightReuse::any:
      case WeightReuse::any_with_spills: break;
      case WeightReuse::whole_filters_if_full: keep_filters_whole_if_full(); return true;
      case WeightReuse::stationary: return make_stationary();
    }
    return false;
  }

  /// Allows only the largest depth, if a tile that fills the array fits with it.
  void keep_filters_whole_if_full() {
    Point full;
    full.index[kDepthLoop] = last_index(kDepthLoop);
    const auto grow_to = [&](int loop, int64_t size) {
      while (full.index[loop] < last_index(loop) && sizes_[loop][full.index[loop]] < size)
        ++full.index[loop];
    };
    const isa::ArrayPass pass = isa::array_model(target_).full_pass(task_, target_);
    grow_to(kC, pass.channels);
    grow_to(kH, pass.positions);
    if (fits(full)) sizes_[kDepthLoop] = {sizes_[kDepthLoop].back()};
  }

  /// Allows only tilings that load each weight once. Returns false, and changes nothing, if the
  /// layer is pinned or if one whole filter or the input of one position does not fit.
  bool make_stationary() {
    Point one_filter;
    one_filter.index[kDepthLoop] = last_index(kDepthLoop);
    if (is_pinned_ || sizes_[kDepthLoop].back() < task_.depth || !fits(one_filter)) return false;
    const Bytes filter(task_.depth * task_.window.taps() *
                       size_of(task_.find(isa::Role::kernel)->dtype));
    max_filters_ = isa::array_model(target_).filters_held(filter, target_);
    smallest_ = one_filter.index;
    return true;
  }

  /// Each weight is loaded once if the tile has whole filters, or else if it has every position.
  bool is_stationary(const Tiling& tiling) const {
    const isa::Dims& extent = task_.region.extent;
    const bool all_positions = tiling.tile[kN] == extent[kN] && tiling.tile[kH] == extent[kH] &&
                               tiling.tile[kW] == extent[kW];
    return tiling.tile[kG] * tiling.tile[kC] <= max_filters_ &&
           (all_positions || tiling.depth_tile == task_.depth);
  }

  /// A starting point that gives each of `loops`, one after the other, the largest size that fits.
  Point grow_in_order(std::size_t order, const GrowthOrder& loops) {
    Point point{smallest_, order};
    for (const int loop : loops) {
      for (point.index[loop] = last_index(loop); point.index[loop] > 0 && !fits(point);)
        --point.index[loop];
    }
    return point;
  }

  /// A starting point made by growing whichever loop gains most, one candidate at a time. It finds
  /// the nearly square tiles that suit large matrix products.
  Point grow_evenly(std::size_t order) {
    for (Point point{smallest_, order};;) {
      Point best = point;
      for (int loop = 0; loop < kTileLoops; ++loop) {
        Point longer = point;
        if (++longer.index[loop] <= last_index(loop) && score(longer) < score(best)) best = longer;
      }
      if (best == std::exchange(point, best)) return point;
    }
  }

  /// A neighbour moves one loop down by one or two candidates, up by one, or up to its last.
  template <class Visit>
  void for_each_neighbour(const Point& point, Visit visit) {
    for (int loop = 0; loop < kTileLoops; ++loop) {
      const int now = point.index[loop];
      for (const int index : {now - 1, now - 2, now + 1, last_index(loop)}) {
        if (index < 0 || index > last_index(loop) || index == now) continue;
        Point moved = point;
        moved.index[loop] = index;
        visit(moved);
        if (index < now) continue;
        // Growing one loop may be worth shrinking another, by as little as makes the tile fit.
        for (int other = 0; other < kTileLoops; ++other) {
          for (Point traded = moved; other != loop && traded.index[other] > 0;) {
            --traded.index[other];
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
  Bytes least_workspace_;
  Bytes most_workspace_{INT64_MAX};
  Bytes weight_memory_;
  const isa::Target& target_;
  std::array<Shape, kTileLoops> sizes_;  ///< The candidates for each loop.
  std::vector<TileOrder> orders_;
  bool order_is_pinned_;
  bool size_is_pinned_;
  bool is_pinned_;
  int64_t staging_buffers_ = 2;
  int64_t max_filters_ = 0;  ///< The most filters in a tile if weights are stationary, or else 0.
  Indices smallest_{};  ///< The smallest tile that is allowed, from which starting points grow.
  std::map<Point, double> scores_;
  std::map<Indices, TileCosts> costs_;
};

struct TilingRanker::Search {
  TileSearch tiles;
};

TilingRanker::TilingRanker(isa::Task task, Bytes workspace, const isa::Target& target)
    : search_(std::make_unique<Search>(Search{{std::move(task), {}, workspace, target}})) {
  search_->tiles.survey();
}

TilingRanker::~TilingRanker() = default;

std::vector<Tiling> TilingRanker::best() const { return search_->tiles.best_so_far(); }
std::vector<Tiling> TilingRanker::near(const Tiling& tiling) {
  return search_->tiles.neighbours_of(tiling);
}

Footprint smallest_footprint(isa::Task task, const LayerPin& pin, Bytes workspace,
                             const isa::Target& target) {
  return TileSearch(std::move(task), pin, workspace, target).use_single_buffers();
}

FoundTiling search_tiling(isa::Task task, const LayerPin& pin, Bytes workspace, WeightReuse reuse,
                          const isa::Target& target) {
  return TileSearch(std::move(task), pin, workspace, target).run(reuse);
}

}  // namespace anesim::compiler
