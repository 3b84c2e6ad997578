// The engine's sequencer. It hands each job to its module as soon as the scoreboard allows, and
// records in the result where every cycle and byte went.
#pragma once

#include <cmath>
#include <deque>
#include <optional>

#include "anesim/base/progress.hpp"
#include "anesim/base/random.hpp"
#include "anesim/simulator/energy/energy.hpp"
#include "anesim/simulator/engine/run_context.hpp"
#include "anesim/simulator/engine/scoreboard.hpp"
#include "anesim/simulator/engine/tile_skipper.hpp"
#include "anesim/simulator/engine/unit_module.hpp"

namespace anesim::simulator {

/// The tasks from `first` up to, but not including, `last`, which the engine runs in one dispatch.
struct Segment {
  int64_t first = 0;
  int64_t last = 0;
};

class TaskManager final : public TimedModule {
 public:
  /// Without a `skipper`, every job is simulated.
  TaskManager(const sc_core::sc_module_name& name, const RunContext& run, TileSkipper* skipper)
      : TimedModule(name),
        segments("segments", [this](const Segment& segment) { open(segment); }),
        sinks_(run.sinks),
        guard_(run.guard),
        result_(run.result),
        scoreboard_(run.program),
        progress_("tiles simulated", tile_count(run.program)),
        stalls_(run.stalls),
        skipper_(skipper) {
    for (const traces::Module module : all_of<traces::Module>()) {
      modules.emplace_back(name_of(module).data(),
                           [this, module](const JobRequest&) { finish(module); });
    }
  }

  Responder<Segment> segments;
  std::deque<Requester<JobRequest>> modules;  ///< Indexed by `traces::Module`.

  std::string describe_waits() const { return scoreboard_.describe_waits(); }

  void describe(Snapshot& state) const {
    for (const ModuleState& each : states_.values)
      state.add(each.busy ? each.request.task->index : -1);
  }

 private:
  struct ModuleState {
    JobRequest request;
    bool busy = false;
    traces::Cause stall = traces::Cause::idle;  ///< Why it is not busy.
    traces::StateEvent announced;               ///< The last state that the sinks were sent.
  };

  static int64_t tile_count(const isa::Program& program) {
    int64_t tiles = 0;
    for (const isa::Task& task : program.tasks) {
      if (task.op != isa::Opcode::host) tiles = checked_add(tiles, isa::Grid(task).steps());
    }
    return tiles;
  }

  void open(const Segment& segment) {
    scoreboard_.open(segment.first, segment.last);
    charged_until_ = now();
    wake_at(now());
  }

  void finish(traces::Module module) {
    charge_elapsed_cycles();
    ModuleState& state = states_[module];
    const JobRequest& request = state.request;
    TaskInFlight& task = *request.task;
    state.busy = false;
    // The job's own tile index is out of date if tiles were skipped while it ran, but `next` isn't.
    const isa::Stage stage = request.job.stage;
    task.finished[stage] = task.next[stage] - task.grid.interval(stage) + 1;
    request.charge(result_.modules[module], request.start, now());
    traces::LayerResult& layer = result_.layers[task.task->layer];
    count(request, layer.counters);
    // SystemC's clock leaves out the cycles that were skipped, and the result's count does not.
    traces::CycleRange& span = layer.spans[stage];
    if (span.end == Cycles(0)) span.start = result_.engine_cycles - (now() - request.start);
    span.end = result_.engine_cycles;
    sinks_.tell_observer(
        [&](Observer& observer) { observer.job_finished(*task.task, task.grid, request.job); });
    if (sinks_.has_sinks()) announce_job(module);
    guard_.run([&] {
      isa::check_cycles(std::max(now(), result_.engine_cycles).real());
      if (stage == isa::Stage::work) progress_.reach(scoreboard_.tiles_done());
    });
    // New jobs are chosen a delta cycle later, when all the jobs that end in this cycle have been
    // recorded. The choice then does not depend on the order in which SystemC ended them.
    wake_at(now());
  }

  /// Starts a job on every idle module that has one ready.
  void wake() override {
    scoreboard_.refill();
    if (skipper_ != nullptr) guard_.run([&] { skipper_->skip_ahead(scoreboard_); });
    for (const traces::Module module : all_of<traces::Module>()) {
      ModuleState& state = states_[module];
      if (state.busy) continue;
      const auto [task, stall] = scoreboard_.choose(module);
      state.stall = stall;
      if (sinks_.has_sinks()) announce_state(module, task);
      if (task == nullptr) continue;
      const isa::Stage stage = stage_of(module);
      state.busy = true;
      state.request = {task,
                       {stage, task->next[stage]},
                       random_delay(),
                       &result_.layers[task->task->layer].accesses};
      task->next[stage] += task->grid.interval(stage);
      modules[static_cast<std::size_t>(module)].request(state.request);
    }
    if (scoreboard_.oldest() == nullptr) segments.respond();
  }

  /// With `--stalls`, a quarter of the jobs are delayed, some by up to 64 times their length. A job
  /// that should wait for one of them and does not will then overtake it and read wrong values.
  double random_delay() {
    if (!stalls_ || stalls_->between(0, 3) > 0) return 0;
    return std::ldexp(stalls_->uniform(0, 1), static_cast<int>(stalls_->between(0, 6)));
  }

  void announce_state(traces::Module module, const TaskInFlight* task) {
    ModuleState& state = states_[module];
    const auto index = task != nullptr ? std::optional(task->index) : std::nullopt;
    if (!index && !state.announced.task && state.announced.stall == state.stall) return;
    state.announced = {module, result_.latency_us(), index, state.stall};
    sinks_.tell_sinks(&traces::Sink::state, state.announced);
  }

  void announce_job(traces::Module module) {
    const ModuleState& state = states_[module];
    const JobRequest& request = state.request;
    traces::Counters counters;
    count(request, counters);
    sinks_.tell_sinks(
        &traces::Sink::job,
        {module, request.task->index, request.job, state.announced.time, result_.latency_us(),
         request.cost, traces::total(dynamic_energy(counters, result_.target))});
  }

  /// Accounts for the cycles since the last job ended. Each idle module is charged for its stall.
  /// The layer of the oldest task is charged for what its work stage was doing or waiting for.
  void charge_elapsed_cycles() {
    const Cycles from = std::exchange(charged_until_, now());
    const Cycles elapsed = charged_until_ - from;
    if (elapsed == Cycles(0)) return;
    result_.engine_cycles += elapsed;

    const TaskInFlight& oldest = *scoreboard_.oldest();
    traces::CyclesByCause& causes = result_.layers[oldest.task->layer].causes;
    bool working = false;
    for (const traces::Module module : all_of<traces::Module>()) {
      const ModuleState& state = states_[module];
      if (!state.busy) {
        result_.modules[module][state.stall] += elapsed;
      } else if (state.request.task == &oldest && state.request.job.stage == isa::Stage::work) {
        state.request.charge(causes, from, charged_until_);
        working = true;
      }
    }
    if (working) return;
    const auto cause = oldest.has_more(isa::Stage::work)
                           ? scoreboard_.blocker(oldest, isa::Stage::work)
                           : traces::Cause::output;
    // If an input is late because its load had to wait for an earlier task, that task is to blame.
    const bool delayed = cause == traces::Cause::input && oldest.has_delayed_load();
    causes[delayed ? traces::Cause::dependency : cause.value_or(traces::Cause::dependency)] +=
        elapsed;
  }

  void count(const JobRequest& request, traces::Counters& counters) const {
    isa::count_job(*request.task->task, request.job.stage, request.cost, result_.target, counters);
    counters[request.job.stage == isa::Stage::output ? traces::Counter::cache_write_hit_bytes
                                                     : traces::Counter::cache_read_hit_bytes] +=
        request.cache_hits.count;
  }

  TraceSinks& sinks_;
  ExceptionGuard& guard_;
  traces::Result& result_;
  Scoreboard scoreboard_;
  EnumArray<traces::Module, ModuleState> states_;
  Cycles charged_until_;
  Phase progress_;
  std::optional<Random> stalls_;
  TileSkipper* skipper_;
};

}  // namespace anesim::simulator
