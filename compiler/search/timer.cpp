#include "anesim/compiler/search/timer.hpp"

#include "anesim/compiler/emit/emit.hpp"
#include "anesim/compiler/emit/tasks.hpp"
#include "anesim/isa/cost/cost.hpp"

namespace anesim::compiler {
namespace {

constexpr double kUsualEffort = 3.5e6;
constexpr int64_t kEffortOfARun = 150;
constexpr int64_t kEffortOfATask = 25;
// Beyond this many tiles, the simulator mostly skips a task's steady states.
constexpr int64_t kMostEffortOfTiles = 2000;

}  // namespace

ScheduleTimer::ScheduleTimer(const Network& network, const Judging& judging)
    : network_(network), judging_(judging), allowed_(std::llround(judging.effort * kUsualEffort)) {}

Measurement ScheduleTimer::measure(const isa::Program& program) {
  spent_ += kEffortOfARun;
  for (const isa::Task& task : program.tasks) {
    if (task.op != isa::Opcode::host)
      spent_ += kEffortOfATask + std::min(isa::Grid(task).steps(), kMostEffortOfTiles);
  }
  return judging_.measure(program);
}

/// A small change of a product is the sum of the relative changes of its factors.
double ScheduleTimer::linear(const Expense& expense) const {
  const Expense reference = reference_.value_or(Expense{});
  switch (judging_.objective) {
    case Objective::latency: return expense.microseconds;
    case Objective::energy: return expense.microjoules;
    case Objective::edp: break;
  }
  return (expense.microseconds * reference.microjoules +
          expense.microjoules * reference.microseconds) /
         2;
}

ScheduleTimer::Score ScheduleTimer::score(const Schedule& schedule, bool abridges) {
  const Sample sample = emit_sample(network_, schedule,
                                    {0, static_cast<int>(schedule.groups.size()) - 1,
                                     abridges ? kMostTasksOfACascade : INT64_MAX});
  const int64_t spent_before = spent_;
  const Measurement measured = measure(sample.program);
  Score score{.effort = spent_ - spent_before};
  Expense total = measured.total;
  std::vector<Expense> groups(schedule.groups.size());
  for (std::size_t group = 0, layer = 0; group < groups.size(); ++group) {
    for (std::size_t i = 0;
         i < schedule.groups[group].layers.size() && layer < measured.layers.size(); ++i) {
      groups[group].microseconds += measured.layers[layer].microseconds * sample.scales[group];
      groups[group].microjoules += measured.layers[layer++].microjoules * sample.scales[group];
    }
    const double left_out = 1 - 1 / sample.scales[group];
    total.microseconds += groups[group].microseconds * left_out;
    total.microjoules += groups[group].microjoules * left_out;
    score.is_exact = score.is_exact && left_out == 0;
  }
  if (!score.is_exact && measured.layers.empty()) return this->score(schedule, false);

  if (!reference_) {
    const isa::Target& target = network_.target;
    if (judging_.objective == Objective::edp) {
      for (const isa::HostCall& call : emit(network_, schedule, false).calls)
        host_us_ += isa::host_microseconds(call, target);
    }
    fits_cache_ =
        sample.program.dram_size.real() < target.cache.size.real() * target.cache.share * 1.5;
    reference_ = {total.microseconds + host_us_, total.microjoules};
  }
  score.total = judging_.objective == Objective::edp
                    ? (total.microseconds + host_us_) * total.microjoules
                    : linear(total);
  for (const Expense& group : groups) score.groups.push_back(linear(group));
  return score;
}

double ScheduleTimer::score_of_excerpt(const Schedule& schedule, int first, int last) {
  Sample sample = emit_sample(network_, schedule, {first, last, kMostTasksOfACascade});
  // A few layers would stay in the cache from call to call even where the whole model does not.
  const bool is_whole = first == 0 && last + 1 == std::ssize(schedule.groups);
  if (!is_whole && !fits_cache_) sample.program.target.cache.warm = false;
  return linear(measure(sample.program).total);
}

}  // namespace anesim::compiler
