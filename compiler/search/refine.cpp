#include "anesim/compiler/search/refine.hpp"

#include "anesim/base/progress.hpp"
#include "anesim/compiler/schedule/tile/helper_tasks.hpp"
#include "anesim/compiler/schedule/tile/tiler.hpp"
#include "anesim/compiler/search/neighbourhood.hpp"

namespace anesim::compiler {
namespace {

class TilingRefiner {
 public:
  TilingRefiner(const Network& network, const Pins& pins, int reach, ScheduleTimer& timer,
                Schedule& schedule)
      : network_(network),
        pins_(pins),
        neighbourhoods_(network, schedule, reach),
        timer_(timer),
        schedule_(schedule) {}

  std::vector<AlikeGroups> find_alike(std::span<const double> scores) const {
    std::vector<int> chosen;
    for (int index = 0; index < std::ssize(schedule_.groups); ++index) {
      if (can_refine(index)) chosen.push_back(index);
    }
    return neighbourhoods_.find_alike(chosen, scores);
  }

  /// Leaves the best tiling that it finds for `effort` in the group.
  void refine(int index, int64_t effort) {
    const int64_t end = timer_.effort_spent() + effort;
    LayerGroup& group = schedule_.groups[index];
    LayerTasks own{{placed_task(network_, schedule_, group.layers[0], index)}};
    if (!group.helper_tilings.empty())
      own = with_helpers(network_, group.layers[0], own.tasks[0], group.workspace);
    TilingRanker ranker(own.tasks.back(), group.workspace_size - own.scratch_size, network_.target);

    const auto [first, last] = neighbourhoods_.around(index);
    Tiling best = group.tiling;
    double least = timer_.score_of_excerpt(schedule_, first, last);
    std::vector<Tiling> tried{best};
    // Returns whether one of them is better. It tries at most `most`.
    const auto try_each = [&, from = first, to = last](const std::vector<Tiling>& tilings,
                                                       int64_t most) {
      const double before = least;
      for (const Tiling& tiling : tilings) {
        if (timer_.effort_spent() >= end || most == 0) break;
        if (std::ranges::count(tried, tiling) > 0) continue;
        --most;
        group.tiling = tried.emplace_back(tiling);
        try {
          const double score = timer_.score_of_excerpt(schedule_, from, to);
          if (score < least) std::tie(least, best) = std::pair(score, tiling);
        } catch (const Error&) {
          continue;  // It passes one of a program's limits.
        }
      }
      return least < before;
    };
    constexpr int64_t kAtATime = 6;
    constexpr int kPatience = 4;
    // A layer with much effort to spare goes further down the estimate's list.
    const int64_t each = std::max<int64_t>(timer_.effort_spent() + effort - end, 1);
    const int64_t patience = std::clamp<int64_t>(effort / each / 100, kPatience, 40);
    for (int64_t idle = 0; idle < patience && timer_.effort_spent() < end; ++idle) {
      const bool by_estimate = try_each(ranker.best(), kAtATime);
      if (try_each(ranker.near(best), kAtATime) || by_estimate) idle = -1;
    }
    group.tiling = best;
  }

 private:
  bool can_refine(int index) const {
    const LayerGroup& group = schedule_.groups[index];
    const LayerPin pin = pins_.of(group.layers[0]);
    return neighbourhoods_.can_simulate(index) && !group.is_cascade() && !group.kept_weights &&
           group.tiling.staging_buffers > 1 && !pin.tile && !pin.depth_tile && !pin.order;
  }

  const Network& network_;
  const Pins& pins_;
  Neighbourhoods neighbourhoods_;
  ScheduleTimer& timer_;
  Schedule& schedule_;
};

}  // namespace

void refine_tilings(const Network& network, const Pins& pins, const ScheduleTimer::Score& score,
                    Refining how, ScheduleTimer& timer, Schedule& schedule, Remarks& remarks) {
  const int64_t end = timer.effort_spent() + how.effort;
  TilingRefiner refiner(network, pins, how.reach, timer, schedule);
  const std::vector<AlikeGroups> all = refiner.find_alike(score.groups);
  // An excerpt misses what weights that load far ahead do to other layers. So each change is
  // confirmed on the whole network, if that takes only a part of the effort.
  const bool confirms = score.effort * std::ssize(all) < how.effort / 2;
  double least = score.total;
  double score_left = 0;
  for (const AlikeGroups& alike : all) score_left += alike.score;
  Phase phase("tilings refined", std::ssize(all));
  remarks.begin_pass("policy");
  for (const AlikeGroups& alike : all) {
    phase.reach(&alike - all.data());
    const auto left = static_cast<double>(end - timer.effort_spent());
    if (left <= 0 || alike.score <= 0) break;
    const double share =
        std::min(alike.score / std::exchange(score_left, score_left - alike.score), 1.0);
    const Tiling before = schedule.groups[alike.groups[0]].tiling;
    refiner.refine(alike.groups[0], std::llround(left * share));
    const Tiling tiling = schedule.groups[alike.groups[0]].tiling;
    if (tiling == before) continue;
    schedule.groups[alike.groups[0]].tiling = before;
    const auto retile = [&](Schedule& changed) {
      for (const int index : alike.groups) changed.groups[index].tiling = tiling;
    };
    if (confirms) {
      Schedule trial = schedule;
      retile(trial);
      const double total = timer.score(trial).total;
      if (total >= least) continue;
      least = total;
    }
    retile(schedule);
    for (const int index : alike.groups) {
      remarks.applied(
          "refined-tile", {network.name_of_layer(schedule.groups[index].layers[0])},
          {fmt::format("in simulation, tile {} depth {}, {}, beats the estimate's choice",
                       format_shape(tiling.tile), tiling.depth_tile, describe(tiling.order))});
    }
  }
}

}  // namespace anesim::compiler
