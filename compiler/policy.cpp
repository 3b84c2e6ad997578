#include "anesim/compiler/policy.hpp"

#include "anesim/compiler/emit/emit.hpp"
#include "anesim/compiler/schedule/scheduler.hpp"

namespace anesim::compiler {
namespace {

/// Cascades, resident tensors and tiles compete for SRAM, and only a simulation shows which
/// deserves it. The default strategy is among these, so `best` is never slower than `ane`.
std::vector<Strategy> candidate_strategies() {
  using enum BranchOrder;
  constexpr double kTight = 0.97;
  constexpr double kLoose = 0.75;
  return {
      {},
      {.partition_margin = kTight, .any_loop_order = true},
      {.cascade_share = 0.2, .any_loop_order = true},
      {.branches = on_demand, .cascade_share = 0.5, .any_loop_order = true},
      {.branches = smaller_first,
       .cascade_share = 0.5,
       .partition_margin = kTight,
       .any_loop_order = true},
      {.cascade_share = 0.5, .partition_margin = kLoose, .any_loop_order = true},
      {.branches = on_demand, .cascade_share = 1, .any_loop_order = true},
      {.cascade_share = 1, .any_loop_order = true, .traffic_weight = 4},
      {.partition_margin = kTight, .any_loop_order = true, .spills = true},
  };
}

}  // namespace

Schedule choose_schedule(const Network& network, const Pins& pins, const CycleCounter& count_cycles,
                         Remarks& remarks) {
  TilingCache tilings;
  if (!count_cycles || std::ranges::all_of(network.layers, &Layer::is_standalone))
    return make_schedule(network, {}, pins, tilings, remarks);

  struct Candidate {
    Schedule schedule;
    Remarks remarks;
    std::vector<isa::Task> tasks;
    Cycles cycles;
  };
  std::vector<Candidate> timed;
  std::exception_ptr refusal;
  for (const Strategy& strategy : candidate_strategies()) {
    Candidate candidate{.remarks = remarks};
    isa::Program program;
    try {
      candidate.schedule = make_schedule(network, strategy, pins, tilings, candidate.remarks);
      program = emit(network, candidate.schedule, false);
    } catch (const Error&) {
      // A pin or a limit may suit only some strategies.
      if (!refusal) refusal = std::current_exception();
      continue;
    }
    // Strategies often lead to the same tasks, which need only one simulation.
    if (std::ranges::count(timed, program.tasks, &Candidate::tasks) > 0) continue;
    candidate.cycles = count_cycles(program);
    candidate.tasks = std::move(program.tasks);
    timed.push_back(std::move(candidate));
  }
  if (timed.empty()) std::rethrow_exception(refusal);

  Candidate& fastest = *std::ranges::min_element(timed, {}, &Candidate::cycles);
  std::vector<int64_t> cycles;
  cycles.reserve(timed.size());
  for (const Candidate& candidate : timed) cycles.push_back(candidate.cycles.count);
  remarks = fastest.remarks;
  remarks.begin_pass("policy");
  remarks.applied("fastest-finalist", {},
                  {fmt::format("the finalists took {} cycles, and the one of {} is kept",
                               join(cycles, ", "), fastest.cycles.count)});
  return std::move(fastest.schedule);
}

}  // namespace anesim::compiler
