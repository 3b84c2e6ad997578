// Which groups of a schedule are simulated together when one of them is refined.
#pragma once

#include "anesim/compiler/schedule/plan/schedule.hpp"

namespace anesim::compiler {

/// The groups that are alike, with their neighbours. They share one search.
struct AlikeGroups {
  std::vector<int> groups;
  double score = 0;
};

class Neighbourhoods {
 public:
  /// `reach` is how many groups before and after a group are simulated with it.
  Neighbourhoods(const Network& network, const Schedule& schedule, int reach)
      : network_(network), schedule_(schedule), reach_(reach) {}

  /// Sparse weights with values would have to be encoded for every trial.
  bool can_simulate(int index) const;

  /// The first and last group. Other cascades are left out, since they would take most of the
  /// effort.
  std::pair<int, int> around(int index) const;

  /// Sorts the `chosen` groups into those that are alike, the costliest by `scores` first.
  std::vector<AlikeGroups> find_alike(std::span<const int> chosen,
                                      std::span<const double> scores) const;

 private:
  const Network& network_;
  const Schedule& schedule_;
  int reach_;
};

}  // namespace anesim::compiler
