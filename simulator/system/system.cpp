#include "anesim/simulator/system/system.hpp"

#include <cstdlib>
#include <memory>
#include <mutex>

#include "anesim/simulator/energy/energy.hpp"
#include "anesim/simulator/engine/engine.hpp"
#include "anesim/simulator/memory/memory.hpp"
#include "anesim/simulator/memory/system_cache.hpp"
#include "anesim/simulator/steady_state/fast_forward.hpp"
#include "anesim/simulator/system/host.hpp"

// The SystemC library refers to this from its own `main`, which no program of ours uses.
extern "C" __attribute__((visibility("default"), weak)) int sc_main(int /*argc*/, char** /*argv*/) {
  return 1;
}

namespace anesim::simulator {
namespace {

/// Tiles can be skipped only if nobody has to be told of each job, and no job is delayed at random.
bool can_skip_tiles(const RunContext& run) { return run.sinks.is_empty() && !run.stalls; }

class System final : public sc_core::sc_module {
 public:
  System(const sc_core::sc_module_name& name, const RunContext& run,
         const ArbitrationPolicy& dram_policy)
      : sc_module(name),
        fast_forward_(run.result, [this](Snapshot& state) { describe(state); }),
        host_("host", run),
        engine_("engine", run, can_skip_tiles(run) ? &fast_forward_ : nullptr),
        dram_("dram", Engine::kModules, isa::dram_latency(run.program.target),
              run.program.target.dma.reads_take_turns, dram_policy) {
    if (run.program.target.cache.size > Bytes(0))
      memory_ = &cache_.emplace("cache", Engine::kModules, run.program, dram_);
    host_.engine.socket.bind(engine_.segments().socket);
    for (int i = 0; i < Engine::kModules; ++i)
      engine_.dram_port(i).socket.bind(memory_->port(i).socket);
  }

  /// A simulation that runs out of events before the host has finished is deadlocked.
  void check_finished() const {
    if (!host_.is_finished()) refuse("the program cannot progress: {}", engine_.describe_waits());
  }

 private:
  void describe(Snapshot& state) const {
    engine_.describe(state);
    memory_->describe(state);
  }

  FastForward fast_forward_;
  Host host_;
  Engine engine_;
  Memory dram_;
  std::optional<SystemCache> cache_;
  MemorySystem* memory_ = &dram_;  ///< The first that the engine's requests reach.
};

/// SystemC runs only one simulation in a context, and keeps the current context in globals. This
/// gives a run a new context, and keeps other threads from simulating for as long as it lives.
class SystemCContext {
 public:
  SystemCContext() : lock_(mutex()) {
    setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
    context_ = std::make_unique<sc_core::sc_simcontext>();
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context_.get();
  }
  SystemCContext(const SystemCContext&) = delete;
  SystemCContext& operator=(const SystemCContext&) = delete;
  ~SystemCContext() {
    context_.reset();
    sc_core::sc_curr_simcontext = callers_current_;
    sc_core::sc_default_global_context = callers_default_;
  }

 private:
  static std::mutex& mutex() {
    static std::mutex one;
    return one;
  }

  std::scoped_lock<std::mutex> lock_;
  /// The calling program may have a SystemC model of its own.
  sc_core::sc_simcontext* callers_current_ = sc_core::sc_curr_simcontext;
  sc_core::sc_simcontext* callers_default_ = sc_core::sc_default_global_context;
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

}  // namespace

traces::Result run_system(const isa::Program& program, Observer* observer, Sinks sinks,
                          Stalls stalls) {
  const ArbitrationPolicy* dram_policy = within(
      "dram.arbitration", [&] { return &arbitration_policy(program.target.dram.arbitration); });
  traces::Result result = traces::blank_result(program);
  if (stalls) result.options.push_back({"stalls", std::to_string(*stalls)});
  // SystemC prints a warning when it has nothing to simulate.
  if (!program.tasks.empty()) {
    ExceptionGuard guard;
    TraceSinks trace_sinks(observer, sinks, guard);
    const SystemCContext context;
    System system("system", {program, result, trace_sinks, guard, stalls}, *dram_policy);
    sc_core::sc_start();
    guard.rethrow();
    system.check_finished();
  }
  add_energy_and_area(result);
  add_update_energy(program, result);
  return result;
}

}  // namespace anesim::simulator
