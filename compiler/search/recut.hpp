// Improves how cascades are cut into bands and batches, by simulation.
//
// The estimate knows little of how well two units overlap, so it may choose a band that is too
// tall or too low. Each short cascade is simulated between its neighbours with taller and lower
// bands for as long as that pays, then with one batch for each plane, with and without skew, and
// with its halos kept and fetched again.
#pragma once

#include <set>

#include "anesim/compiler/search/splice.hpp"
#include "anesim/compiler/search/timer.hpp"

namespace anesim::compiler {

/// Cascades, each as the list of its layers.
using CascadeSet = std::set<std::vector<int>>;

/// The plan with the best cuts that `effort` finds. `finished` is the schedule that it became. The
/// cascades in `tried` are left alone, and the others are added to it.
PlannedSchedule recut_cascades(const Network& network, const PlannedSchedule& planned,
                               Schedule finished, int64_t effort, ScheduleTimer& timer,
                               CascadeSet& tried);

}  // namespace anesim::compiler
