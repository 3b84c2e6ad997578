#include "anesim/compiler/search/recut.hpp"

#include "anesim/compiler/schedule/cascade/bands.hpp"
#include "anesim/compiler/schedule/cascade/cascade.hpp"
#include "anesim/compiler/schedule/cascade/cascade_cost.hpp"
#include "anesim/compiler/schedule/memory/allocate.hpp"
#include "anesim/compiler/search/neighbourhood.hpp"

namespace anesim::compiler {
namespace {

/// The search for one cascade's cut. It keeps the best so far in `schedule`.
class CascadeRecutter {
 public:
  CascadeRecutter(const Network& network, const CascadeSizer& sizer, Schedule& schedule, int index,
                  ScheduleTimer& timer, int64_t effort)
      : network_(network),
        sizer_(sizer),
        schedule_(schedule),
        index_(index),
        excerpt_(Neighbourhoods(network, schedule, 1).around(index)),
        timer_(timer),
        end_(timer.effort_spent() + effort),
        best_(schedule.groups[index]),
        start_(schedule.buffers[output_buffer(network, best_.layers[0])].sram),
        room_(best_.workspace + best_.workspace_size - start_) {}

  LayerGroup run() && {
    least_ = score_of(best_);
    if (std::isinf(least_)) return best_;
    vary_band(best_);
    LayerGroup by_planes = best_;
    by_planes.batches = network_.buffers[output_buffer(network_, best_.layers[0])].shape.planes;
    if (by_planes.batches != best_.batches && !cascade_obstacle(network_, by_planes)) {
      by_planes.band = Bands(network_, by_planes).height();
      try_cut(by_planes);
      vary_band(by_planes);
    }
    LayerGroup other_skew = best_;
    other_skew.is_skewed = !best_.is_skewed;
    if (returns_to_units(network_, best_).back() > 0) try_cut(other_skew);
    LayerGroup other_halos = best_;
    other_halos.keeps_halos = !best_.keeps_halos;
    if (try_cut(other_halos)) vary_band(best_);
    install(best_);
    return best_;
  }

 private:
  void vary_band(LayerGroup cut) {
    constexpr int kPatience = 3;
    const std::vector<int64_t> bands = band_choices(network_, cut);
    const auto walk = [&](auto band, const auto& end) {
      for (int idle = 0; band != end && idle < kPatience; ++band) {
        cut.band = *band;
        idle = try_cut(cut) ? 0 : idle + 1;
      }
    };
    const auto [taller, lower] = std::ranges::equal_range(bands, cut.band, std::greater{});
    walk(lower, bands.end());
    walk(std::make_reverse_iterator(taller), bands.rend());
  }

  bool try_cut(const LayerGroup& cut) {
    const double score = timer_.effort_spent() < end_ ? score_of(cut) : HUGE_VAL;
    if (score >= least_) return false;
    std::tie(least_, best_) = std::pair(score, cut);
    return true;
  }

  /// It is infinite for a cut that does not fit, or that is too long to simulate in full.
  double score_of(const LayerGroup& cut) {
    const CascadeNeeds needs = sizer_.needs_of(cut);
    if (sizer_.shortfall(needs, room_) ||
        needs.iterations * std::ssize(cut.layers) > kMostTasksOfACascade)
      return HUGE_VAL;
    install(cut);
    try {
      return timer_.score_of_excerpt(schedule_, excerpt_.first, excerpt_.second);
    } catch (const Error&) {
      return HUGE_VAL;  // It passes one of a program's limits.
    }
  }

  void install(const LayerGroup& cut) {
    LayerGroup& group = schedule_.groups[index_] = cut;
    std::tie(group.workspace, group.workspace_size) = std::pair(start_, room_);
    plan_intermediates(network_, index_, schedule_);
    place_ring_buffers(network_, schedule_, group);
  }

  const Network& network_;
  const CascadeSizer& sizer_;
  Schedule& schedule_;
  int index_;
  std::pair<int, int> excerpt_;
  ScheduleTimer& timer_;
  int64_t end_;
  LayerGroup best_;
  double least_ = HUGE_VAL;
  Address start_;  ///< Of the workspace with its ring buffers.
  Bytes room_;
};

}  // namespace

PlannedSchedule recut_cascades(const Network& network, const PlannedSchedule& planned,
                               Schedule finished, int64_t effort, ScheduleTimer& timer,
                               CascadeSet& tried) {
  const int64_t end = timer.effort_spent() + effort;
  const CascadeSizer sizer(network, {.buffers = std::vector<BufferPlan>(network.buffers.size())},
                           /*may_reload=*/true);
  const Neighbourhoods neighbourhoods(network, finished, 0);
  std::vector<int> cascades;
  for (int index = 0; index < std::ssize(finished.groups); ++index) {
    if (finished.groups[index].is_cascade() && neighbourhoods.can_simulate(index) &&
        tried.insert(finished.groups[index].layers).second)
      cascades.push_back(index);
  }
  PlannedSchedule result{planned.plan, planned.remarks};
  for (const AlikeGroups& alike : neighbourhoods.find_alike(cascades, planned.scores)) {
    if (timer.effort_spent() >= end) break;
    const LayerGroup best = CascadeRecutter(network, sizer, finished, alike.groups[0], timer,
                                            (end - timer.effort_spent()) / 2)
                                .run();
    for (const int index : alike.groups) {
      LayerGroup cut = result.plan.groups[index];
      std::tie(cut.band, cut.batches, cut.is_skewed, cut.keeps_halos) =
          std::tie(best.band, best.batches, best.is_skewed, best.keeps_halos);
      if (cascade_obstacle(network, cut)) continue;
      const CascadeNeeds needs = sizer.needs_of(cut);
      if (sizer.shortfall(needs, network.target.sram.size)) continue;
      cut.workspace_size = needs.sram;
      result.plan.groups[index] = cut;
      plan_intermediates(network, index, result.plan);
    }
  }
  return result;
}

}  // namespace anesim::compiler
