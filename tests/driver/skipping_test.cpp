// Compares the time from a profile with that of an array which is told, for every tile, exactly how
// many of its cycles had only zero activations. ANESIM_SKIPPING_MODEL and ANESIM_SKIPPING_INPUT
// name a trained model and a file for its input, in place of the seeded network.
#include "anesim/base/random.hpp"
#include "anesim/compiler/emit/host_call.hpp"
#include "anesim/driver/extend.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/isa/descriptor/limits.hpp"
#include "anesim/isa/units/transposes.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"

namespace anesim::test {
namespace {

/// Walks over the groups of lanes one at a time, as the cores would.
double exact_share_kept(const isa::Task& task, const isa::Tile& tile, std::span<const float> input,
                        const isa::Target& target) {
  using namespace isa;
  Task own = task;
  own.tile = tile.out.extent;
  const SkipGroup group = array_model(target).skip_group(own, target);
  if (group.lanes == 0) return 1;
  const Dims in = value_box(task, *task.find(Role::in0), tile).extent;
  const Dims& out = tile.out.extent;
  const Window& window = task.window;
  const int64_t row = round_up(out[kW], group.row_multiple);
  const int64_t positions = out[kN] * out[kH] * row;
  double cycles = 0;
  double needed = 0;
  for (int64_t term = 0; term < in[kG] * in[kC] * window.taps(); ++term) {
    const int64_t tap = term % window.taps();
    for (int64_t first = 0; first < positions; first += group.lanes, ++cycles) {
      bool any = false;
      for (int64_t p = first; !any && p < std::min(first + group.lanes, positions); ++p) {
        const int64_t plane = p / row / out[kH] * in[kG] * in[kC] + term / window.taps();
        const int64_t y =
            p / row % out[kH] * window.stride[0] + tap / window.kernel[1] * window.dilation[0];
        const int64_t x = p % row * window.stride[1] + tap % window.kernel[1] * window.dilation[1];
        any = p % row < out[kW] && input[(plane * in[kH] + y) * in[kW] + x] != 0;
      }
      needed += any ? 1 : 0;
    }
  }
  return needed / cycles;
}

class CountedArray final : public isa::ArrayModel {
 public:
  using Key = std::tuple<int64_t, isa::Dims, int64_t>;
  static Key key_of(const isa::Task& task, const isa::Tile& tile) {
    return {task.layer, tile.out.origin, tile.depth_origin};
  }

  Cycles cycles(const isa::Task& task, const isa::Tile& tile,
                const isa::Target& target) const override {
    const Cycles turning = isa::transpose_cycles(task, tile, target);
    const Cycles busy = plain_.cycles(task, tile, target) - turning;
    const auto share = kept.find(key_of(task, tile));
    return turning + Cycles(isa::scaled_up(busy.count, share == kept.end() ? 1 : share->second));
  }
  double reads(const isa::Task& task, isa::Role role, const isa::Tile& tile,
               const isa::Target& target) const override {
    return plain_.reads(task, role, tile, target);
  }
  isa::ArrayPass full_pass(const isa::Task& task, const isa::Target& target) const override {
    return plain_.full_pass(task, target);
  }
  int64_t multipliers(const isa::Target& target) const override {
    return plain_.multipliers(target);
  }

  std::map<Key, double> kept;

 private:
  const isa::ArrayModel& plain_ = isa::array_model(isa::load_target("m1"));
};

TEST(Skipping, AProfileGivesTheTimeOfCountingEveryGroup) {
  const char* trained = std::getenv("ANESIM_SKIPPING_MODEL");
  const Model model =
      trained != nullptr ? Model::load(trained) : Model::from_graph("m", graph_of(R"(
      %x = input : f32 1x64x28x28
      %w = constant : f32 128x64x3x3
      %v = constant : f32 128x128x3x3
      %a = conv %x %w pads=[1,1,1,1]
      %b = unary %a fn=relu
      %c = conv %b %v pads=[1,1,1,1]
      output %c)"));
  Options options{.set = {{"sram.size", trained != nullptr ? "2MiB" : "256KiB"}}};
  const compiler::Graph graph = import_model(model, options).graph;
  const compiler::Node& x = graph[graph.inputs[0]];
  Tensor input = Random(1).uniform(x.shape(), -1, 1);
  // Only a patch of the seeded image has values, so its tiles differ in their zeros.
  input.slice(2, 0, 17).assign(Tensor::of<float>({}, {0}));
  if (const char* file = std::getenv("ANESIM_SKIPPING_INPUT")) input = load_tensor(file);

  const Scratch scratch;
  Options measuring = options;
  measuring.inputs = {{x.name, input}};
  measuring.save_profile = options.profile = scratch.path("profile.json");
  const traces::Result plain = run(model, measuring).result;
  options.set.push_back({"engine.activation_skipping", "true"});
  isa::Program program = compile(model, options);

  const auto counted = std::make_shared<CountedArray>();
  register_array_model("counted", counted);
  simulator::Values values{{input}, compiler::run_host_call};
  values.input_tap = [&](const isa::Task& task, const isa::Tile& tile,
                         std::span<const float> read) {
    counted->kept[CountedArray::key_of(task, tile)] =
        exact_share_kept(task, tile, read, program.target);
  };
  const traces::Result from_profile = simulator::simulate(program, values).result;
  program.target.engine.array = "counted";
  program.target.engine.activation_skipping = false;
  // Values make the simulator visit every tile, and skip no steady state.
  values.input_tap = nullptr;
  const traces::Result from_counts = simulator::simulate(program, values).result;
  const auto array_cycles = [](const traces::Result& result) {
    return result.modules[isa::Module::mac][traces::Cause::compute].real();
  };
  EXPECT_NEAR(array_cycles(from_profile) / array_cycles(from_counts), 1, 0.02);
  const double profiled = from_profile.engine_cycles.real();
  const double exact = from_counts.engine_cycles.real();
  std::cout << fmt::format("cycles: {} plain, {} from the profile, {} counted\n",
                           plain.engine_cycles.count, profiled, exact);
  if (trained != nullptr) {
    EXPECT_NEAR(profiled / exact, 1, 0.05);
  } else {
    // Its zeros come first, while the array waits for weights anyway, so only that unit's time
    // agrees.
    EXPECT_LT(array_cycles(from_counts), 0.5 * array_cycles(plain));
  }
}

}  // namespace
}  // namespace anesim::test
