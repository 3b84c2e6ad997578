// Simulates schedules for the search, and counts the effort that this takes.
#pragma once

#include "anesim/compiler/schedule/plan/schedule.hpp"
#include "anesim/compiler/search/objective.hpp"

namespace anesim::compiler {

/// A longer cascade is simulated only for this many tasks, and its time is scaled up.
inline constexpr int64_t kMostTasksOfACascade = 512;

class ScheduleTimer {
 public:
  /// The search aims to stay within `effort` times its usual work.
  ScheduleTimer(const Network& network, const Judging& judging);

  /// The objective for the whole schedule, and each group's share of it. Lower is better.
  struct Score {
    double total = 0;
    std::vector<double> groups;
    bool is_exact = true;  ///< It is not if a long cascade was abridged.
    int64_t effort = 0;    ///< What it took to simulate.
  };
  Score score(const Schedule& schedule, bool abridges = true);

  /// What the groups from `first` to `last` add to the objective, if they run by themselves. It
  /// can be compared only with other figures for the same groups. `score` must have been called.
  double score_of_excerpt(const Schedule& schedule, int first, int last);

  /// It is counted in simulated tiles, with some for each task, so it is the same on any computer.
  int64_t effort_spent() const { return spent_; }
  int64_t effort_left() const { return allowed_ - spent_; }

 private:
  Measurement measure(const isa::Program& program);
  double linear(const Expense& expense) const;

  const Network& network_;
  const Judging& judging_;
  int64_t allowed_;
  int64_t spent_ = 0;
  std::optional<Expense> reference_;  ///< The first schedule's.
  double host_us_ = 0;                ///< It is the same for every schedule.
  bool fits_cache_ = false;
};

}  // namespace anesim::compiler
