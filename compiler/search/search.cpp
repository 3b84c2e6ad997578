#include "anesim/compiler/search/search.hpp"

#include <numeric>

#include "anesim/compiler/schedule/memory/allocate.hpp"
#include "anesim/compiler/schedule/scheduler.hpp"
#include "anesim/compiler/search/recut.hpp"
#include "anesim/compiler/search/refine.hpp"
#include "anesim/compiler/search/splice.hpp"

namespace anesim::compiler {
namespace {

/// The likeliest to win come first, since a large model may have the effort for only a few.
std::vector<Strategy> search_strategies() {
  using enum BranchOrder;
  std::vector<Strategy> all{
      {.branches = on_demand, .cascade_share = 1},
      {.cascade_share = 0.5},
      {.partition_margin = 0.97, .spills = true},
      {.cascade_share = 0.2, .overlaps_units = false},
      {.cascade_share = 0.5, .weight_share = 0.5, .overlaps_units = false},
      {.cascade_share = 1, .traffic_weight = 4},
      {.branches = on_demand, .cascade_share = 0.5, .cascade_bias = 0.8},
      {.branches = smaller_first, .cascade_share = 0.5, .partition_margin = 0.97},
      {.cascade_share = 0.5, .partition_margin = 0.75},
      {.branches = on_demand, .cascade_share = 1, .partition_margin = 0.5, .traffic_weight = 0.05},
      {.cascade_share = 0.1, .partition_margin = 0.97, .traffic_weight = 0.05},
      {.branches = on_demand, .cascade_share = 0.25, .partition_margin = 0.25},
      {.cascade_share = 0.35, .partition_margin = 0.5, .traffic_weight = 1},
      {.branches = on_demand, .cascade_share = 0.7, .partition_margin = 0.97, .traffic_weight = 1},
      {.partition_margin = 0.75},
      {.branches = on_demand,
       .cascade_share = 0.5,
       .partition_margin = 0.97,
       .overlaps_units = false},
      {.branches = smaller_first, .cascade_share = 1, .partition_margin = 0.97},
      {.cascade_share = 0.05, .partition_margin = 0.1},
  };
  // These propose the cascades that a smaller SRAM would get, so that a larger one is not slower.
  for (const double share : {1.0 / 2, 1.0 / 8, 1.0 / 32}) {
    all.push_back({.sram_share = share});
    all.push_back({.branches = on_demand, .cascade_share = 1, .sram_share = share});
    all.push_back({.cascade_share = 0.2, .sram_share = share, .overlaps_units = false});
  }
  for (Strategy& strategy : all) {
    strategy.any_loop_order = strategy.prefetches = true;
    // Helper tasks seldom pay, and a splice can still take them from the few that keep them.
    strategy.omits_helpers = strategy.cascade_share > 0;
  }
  all.insert(all.begin(), Strategy{});
  return all;
}

std::vector<int> layers_in_order(const Schedule& schedule) {
  std::vector<int> order;
  for (const LayerGroup& group : schedule.groups)
    order.insert(order.end(), group.layers.begin(), group.layers.end());
  return order;
}

bool have_one_order(const Schedule& a, const Schedule& b) {
  return layers_in_order(a) == layers_in_order(b);
}

bool have_one_plan(const Schedule& a, const Schedule& b) {
  return a.prefetches == b.prefetches &&
         std::ranges::equal(a.groups, b.groups, {}, &LayerGroup::layers, &LayerGroup::layers);
}

class ScheduleSearch {
 public:
  ScheduleSearch(const Network& network, const Pins& pins, const Judging& judging)
      : network_(network), pins_(pins), timer_(network, judging) {}

  FoundSchedule run(Remarks& remarks) && {
    try_strategies();
    const Finalist first = *first_;  // NOLINT(bugprone-unchecked-optional-access)
    const std::size_t strategies = planned_.size();
    splice_repeatedly({1e-3, 1e-3, 1e-4, 1e-4, 3e-5});
    recut();
    refine_finalists();
    if (!pins_.prefetches && timer_.effort_left() > -timer_.effort_spent() / 2)
      vary(best_, [](Finalist& next) { next.schedule.prefetches = !next.schedule.prefetches; });

    // An abridged cascade is timed to a few percent, so a narrow win has to be confirmed.
    constexpr double kClearWin = 0.9;
    if (!(best_.score.is_exact && first.score.is_exact) && best_.schedule != first.schedule &&
        best_.score.total > kClearWin * first.score.total &&
        timer_.score(best_.schedule, false).total > timer_.score(first.schedule, false).total)
      best_ = first;

    for (const isa::Remark& remark : best_.remarks.all()) remarks.add(remark);
    remarks.begin_pass("policy");
    remarks.applied("fastest-finalist", {},
                    {fmt::format("{} distinct schedules were simulated, spliced and refined, and "
                                 "the best scores {:.1f}% of the first{}",
                                 strategies, 100 * best_.score.total / first.score.total,
                                 timer_.effort_left() > 0 ? "" : "; the search ran out of effort"),
                     timer_.effort_left() > 0 ? "" : "raise --effort"});
    return {std::move(best_.schedule), best_.score.total};
  }

 private:
  struct Finalist {
    Schedule schedule;
    Remarks remarks;
    ScheduleTimer::Score score{HUGE_VAL};
  };

  void try_strategies() {
    constexpr std::size_t kFewest = 4;
    for (const Strategy& strategy : search_strategies()) {
      // Two thirds of the effort are kept for the later steps.
      if (planned_.size() >= kFewest && 2 * timer_.effort_spent() > timer_.effort_left()) break;
      unless_refused([&] {
        PlannedSchedule planned;
        planned.plan = plan_memory(network_, strategy, pins_, planned.remarks);
        consider(std::move(planned));
      });
    }
    if (planned_.empty()) std::rethrow_exception(refusal_);
  }

  /// Each splice knows how the joints of those before it turned out. The gains are fractions of the
  /// best score.
  void splice_repeatedly(std::initializer_list<double> least_gains) {
    for (const double least_gain : least_gains) {
      if (planned_.size() > 1 && timer_.effort_left() > 0)
        consider(splice(network_, planned_, least_gain * best_.score.total));
    }
  }

  /// The best schedule comes first. A cascade of another may have lost only through its cut.
  void recut() {
    if (pins_.cascades || timer_.effort_left() <= 0) return;
    std::vector<std::size_t> ranks(finished_.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::stable_sort(ranks, {}, [&](std::size_t i) { return finished_[i].score.total; });
    const int64_t end = timer_.effort_spent() + timer_.effort_left() / 3;
    CascadeSet tried;
    for (const std::size_t i : ranks) {
      if (timer_.effort_spent() >= end) break;
      unless_refused([&] {
        const std::size_t known = tried.size();
        PlannedSchedule planned = recut_cascades(network_, planned_[i], finished_[i].schedule,
                                                 end - timer_.effort_spent(), timer_, tried);
        if (tried.size() > known) consider(std::move(planned));
      });
    }
    // Some of the new cuts may have turned out worse among their real neighbours.
    if (planned_.size() > ranks.size()) splice_repeatedly({1e-3, 1e-4, 3e-5});
  }

  /// Refining gains several percent, and not equally for all, so close rivals are refined too.
  void refine_finalists() {
    constexpr std::size_t kMostStarts = 3;
    constexpr double kClose = 1.06;
    std::ranges::stable_sort(finished_, {}, [](const Finalist& each) { return each.score.total; });
    std::vector<Finalist> starts;
    // Those that run the layers in another order come first, since they differ most.
    for (const auto are_alike : {have_one_order, have_one_plan}) {
      for (const Finalist& each : finished_) {
        if (starts.size() < kMostStarts && each.score.total <= kClose * best_.score.total &&
            std::ranges::none_of(starts, [&](const Finalist& start) {
              return are_alike(start.schedule, each.schedule);
            }))
          starts.push_back(each);
      }
    }
    const int64_t each = timer_.effort_left() / 16;
    for (const Finalist& start : starts) refine(start, {.effort = each, .reach = 2});
    // The winner gets most of the effort and more neighbours, since weights that load ahead delay
    // the reads of several layers.
    constexpr std::array kReaches{6, 6, 20};
    for (int64_t left = std::ssize(kReaches); const int reach : kReaches)
      refine(best_, {.effort = timer_.effort_left() / left--, .reach = reach});
  }

  void refine(const Finalist& start, Refining how) {
    vary(start, [&](Finalist& next) {
      refine_tilings(network_, pins_, next.score, how, timer_, next.schedule, next.remarks);
    });
  }

  /// A pin or a limit may suit only some schedules.
  template <class Action>
  void unless_refused(Action action) {
    try {
      action();
    } catch (const Error&) {
      if (!refusal_) refusal_ = std::current_exception();
    }
  }

  void consider(PlannedSchedule planned) {
    unless_refused([&] {
      // The first schedule must stay that of `ane`.
      if (first_ && !pins_.allocates_longest_first) choose_allocation_order(network_, planned.plan);
      Finalist finalist{planned.plan, planned.remarks};
      finish_schedule(network_, pins_, tilings_, finalist.schedule, finalist.remarks);
      if (std::ranges::any_of(finished_, [&](const Finalist& other) {
            return other.schedule.runs_as(finalist.schedule);
          }))
        return;
      finalist.score = timer_.score(finalist.schedule);
      planned.scores = finalist.score.groups;
      planned_.push_back(std::move(planned));
      blame_sources(planned_);
      finished_.push_back(finalist);
      if (!first_) first_ = finalist;
      if (finalist.score.total < best_.score.total) best_ = std::move(finalist);
    });
  }

  template <class Change>
  void vary(const Finalist& start, Change change) {
    unless_refused([&] {
      Finalist next = start;
      change(next);
      if (next.schedule == start.schedule) return;
      next.score = timer_.score(next.schedule);
      if (next.score.total < best_.score.total) best_ = std::move(next);
    });
  }

  const Network& network_;
  const Pins& pins_;
  ScheduleTimer timer_;
  TilingCache tilings_;
  std::vector<PlannedSchedule> planned_;
  std::vector<Finalist> finished_;
  std::optional<Finalist> first_;
  Finalist best_;
  std::exception_ptr refusal_;
};

}  // namespace

FoundSchedule search_schedule(const Network& network, const Pins& pins, const Judging& judging,
                              Remarks& remarks) {
  return ScheduleSearch(network, pins, judging).run(remarks);
}

}  // namespace anesim::compiler
