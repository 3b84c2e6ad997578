// Improves the tiling of single layers by simulation, where the estimate only comes near.
//
// A tiling is tried by simulating its layer between its neighbouring groups. The tilings with
// the best estimates are tried first, and then the neighbours of the best so far, until none is
// better or the layer has had its share of the effort. A layer that repeats with the same
// neighbours is refined once.
#pragma once

#include "anesim/compiler/ir/remarks.hpp"
#include "anesim/compiler/schedule/plan/pins.hpp"
#include "anesim/compiler/search/timer.hpp"

namespace anesim::compiler {

struct Refining {
  int64_t effort = 0;
  int reach = 1;  ///< How many groups before and after a layer are simulated with it.
};

/// `score` is the schedule's. A group's share of it decides that group's share of the effort.
void refine_tilings(const Network& network, const Pins& pins, const ScheduleTimer::Score& score,
                    Refining how, ScheduleTimer& timer, Schedule& schedule, Remarks& remarks);

}  // namespace anesim::compiler
