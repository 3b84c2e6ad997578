// The search of the `best` policy, and the bound that it is measured against.
#include "anesim/driver/anesim.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"

namespace anesim::test {
namespace {

/// The sizes that cut `extent` into each of these numbers of tiles.
std::vector<int64_t> tile_sizes(int64_t extent) {
  std::vector<int64_t> sizes;
  for (const int64_t tiles : {1, 2, 4, 8, 16}) sizes.push_back(ceil_div(extent, tiles));
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

/// Simulates the layer `y` with each tile and order, and returns the fewest cycles.
Cycles fewest_cycles(const Model& model, Options options) {
  const isa::Task whole = compile(model, options).tasks.back();
  const isa::Dims& extent = whole.region.extent;
  Cycles fewest(INT64_MAX);
  const auto try_pin = [&](const std::string& pin) {
    for (const char* weights : {"halves", "ring"}) {
      options.schedule_text = fmt::format("weights: {}\nlayers: {{y: {{{}}}}}", weights, pin);
      try {
        const traces::Result result = run(model, options).result;
        EXPECT_GE(result.engine_cycles, result.tight_bound_cycles) << pin;
        fewest = std::min(fewest, result.engine_cycles);
      } catch (const Error& error) {
        EXPECT_CONTAINS(error.what(), "pinned tile");
      }
    }
  };
  for (const int64_t channels : tile_sizes(extent[isa::kC])) {
    for (const int64_t rows : tile_sizes(extent[isa::kH])) {
      for (const int64_t depth : tile_sizes(whole.depth)) {
        for (const char* order : {"channels_outer", "positions_outer"})
          try_pin(fmt::format("tile: [1, 1, {}, {}, {}], depth_tile: {}, order: {}", channels, rows,
                              extent[isa::kW], depth, order));
      }
    }
  }
  return fewest;
}

class SmallLayers : public testing::TestWithParam<int> {};

TEST_P(SmallLayers, TheSearchIsWithinTwoPercentOfAnExhaustiveOne) {
  constexpr std::array kLayers{
      "%x = input : f16 1x32x28x28\n%w = constant : f16 64x32x3x3\n%y = conv %x %w pads=[1,1,1,1]",
      "%x = input : f16 1x256x14x14\n%w = constant : f16 512x256x1x1\n%y = conv %x %w",
      "%x = input : f16 128x384\n%w = constant : f16 384x256\n%y = matmul %x %w"};
  const Model model =
      Model::from_graph("m", graph_of(std::string(kLayers.at(GetParam() / 2)) + "\noutput %y"));
  Options options{.target = GetParam() % 2 == 0 ? "m1" : "generic"};
  const Cycles exhaustive = fewest_cycles(model, options);
  options.policy = "best";
  EXPECT_LE(run(model, options).result.engine_cycles.real(), 1.02 * exhaustive.real());
}

INSTANTIATE_TEST_SUITE_P(Layer, SmallLayers, testing::Range(0, 6));

const char* const kMixedLayers = R"(
  %x = input : f16 1x64x56x56
  %w = constant : f16 128x64x3x3
  %v = constant : f16 512x128x3x3
  %u = constant : f16 1024x512x3x3
  %a = conv %x %w pads=[1,1,1,1]
  %b = conv %a %v pads=[1,1,1,1] strides=[2,2]
  %y = conv %b %u strides=[4,4]
  output %y)";

traces::Result searched(const char* graph, Options options) {
  options.policy = "best";
  options.effort = 0.1;
  return run(Model::from_graph("m", graph_of(graph)), options).result;
}

TEST(Search, EachObjectiveIsLeastUnderItsOwnSearch) {
  Options options{.target = "generic", .set = {{"sram.size", "256KiB"}}};
  const traces::Result fast = searched(kMixedLayers, options);
  options.objective = "energy";
  const traces::Result frugal = searched(kMixedLayers, options);
  EXPECT_LT(fast.latency_us(), frugal.latency_us());
  EXPECT_LT(frugal.energy_uj(), fast.energy_uj());
  options.objective = "power";
  EXPECT_REFUSED(searched(kMixedLayers, options), "--objective");
}

TEST(Search, CutsACascadeAsWellAsAnyPinnedBand) {
  const Model model = Model::from_graph("m", graph_of(R"(
    %x = input : f32 1x4x192x256
    %w = constant : f32 256x256
    %p = softmax %x axes=[3]
    %y = matmul %p %w
    output %y)"));
  const Cycles found = run(model, {.policy = "best", .effort = 0.1}).result.engine_cycles;
  for (const int batches : {1, 4}) {
    for (const int band : {8, 16, 32, 64, 96}) {
      Options pinned;
      pinned.schedule_text = fmt::format(
          "weights: ring\ncascades: [{{layers: [p, y], band: {}, batches: {}}}]", band, batches);
      EXPECT_LE(found, run(model, pinned).result.engine_cycles) << batches << " " << band;
    }
  }
}

TEST(Search, FindsACascadeThatItsEstimateCutsBadly) {
  // This is ShuffleNet's stem. The estimate gives it bands of one row, which take twice as long.
  const Model model = Model::from_graph("m", graph_of(R"(
    %x = input : f16 1x3x224x224
    %w = constant : f16 24x3x3x3
    %a = conv %x %w pads=[1,1,1,1] strides=[2,2]
    %y = pool %a fn=max kernel=[3,3] pads=[1,1,1,1] strides=[2,2]
    output %y)"));
  for (const char* sram : {"2MiB", "8MiB"}) {
    Options options{.set = {{"sram.size", sram}}};
    options.schedule_text = "cascades: [{layers: [a, y], band: 16, halos: fetch}]";
    EXPECT_LE(
        run(model, {.set = options.set, .policy = "best", .effort = 0.1}).result.engine_cycles,
        run(model, options).result.engine_cycles)
        << sram;
  }
}

TEST(Search, LeavesOutHelperTasksAndItsScheduleSaysSo) {
  const Model model = Model::from_graph(
      "m", graph_of("%x = input : f32 50x96\n%y = softmax %x axes=[1]\noutput %y"));
  const Scratch scratch;
  Options options{.policy = "best"};
  options.save_schedule = scratch.write("saved.yaml", "");
  const traces::Result found = run(model, options).result;
  EXPECT_EQ(found.tasks, 1);

  Options pinned;
  pinned.schedule = options.save_schedule;
  EXPECT_EQ(run(model, pinned).result.engine_cycles, found.engine_cycles);

  Options forced{.policy = "best"};
  forced.schedule_text = "layers: {y: {helpers: true}}";
  EXPECT_EQ(run(model, forced).result.tasks, 5);
}

TEST(Search, SaysWhenItRanOutOfEffort) {
  const Model model = Model::from_graph("m", graph_of(kMixedLayers));
  Options options{.policy = "best"};
  options.effort = 1e-4;
  const isa::Program hurried = compile(model, options);
  const auto remark = std::ranges::find(hurried.remarks, "fastest-finalist", &isa::Remark::rule);
  ASSERT_NE(remark, hurried.remarks.end());
  EXPECT_CONTAINS(remark->message, "ran out of effort");
  options.effort = -1;
  EXPECT_REFUSED(compile(model, options), "--effort");
}

TEST(Search, WeightsLoadAheadWhileAnEarlierLayerComputes) {
  // The first layer is all arithmetic, and the second all weights, which nearly fill their memory.
  const Model model = Model::from_graph("m", graph_of(R"(
    %x = input : f16 1x64x64x64
    %w = constant : f16 64x64x3x3
    %v = constant : f16 6144x64x1x1
    %a = conv %x %w pads=[1,1,1,1]
    %y = conv %a %v strides=[64,64]
    output %y)"));
  const auto waited = [&](const char* weights) {
    Options options{.set = {{"cache.size", "0B"}, {"dma.reads_take_turns", "false"}}};
    options.schedule_text = fmt::format(
        "weights: {}\nlayers: {{y: {{tile: [1, 1, 768, 1, 1], depth_tile: 64}}}}", weights);
    return run(model, options).result.layers.back().causes[traces::Cause::weights].real();
  };
  EXPECT_LT(waited("ring"), waited("halves") / 2);
}

TEST(Search, HeadsThatShareKeysKeepTheirScoresOnChip) {
  const traces::Result result = searched(R"(
    %q = input : f16 2x4x1024x32
    %k = input : f16 2x1x32x1024
    %v = input : f16 2x1x1024x32
    %scores = matmul %q %k
    %weights = softmax %scores axes=[3]
    %y = matmul %weights %v
    output %y)",
                                         {.set = {{"sram.size", "1MiB"}}});
  EXPECT_EQ(result.dram_write_bytes(), Bytes(2 * 4 * 1024 * 32 * 2));
}

TEST(TightBound, CountsThePlanarEngine) {
  const traces::Result result =
      run(Model::from_graph("m", graph_of("%x = input : f16 256x1024\n%y = unary %x fn=exp\n"
                                          "output %y")),
          {.set = {{"planar.lanes", "4"}}})
          .result;
  EXPECT_GE(result.tight_bound_cycles, Cycles(256 * 1024 / 4));
  EXPECT_LT(result.lower_bound_cycles, Cycles(256 * 1024 / 4));
  EXPECT_GE(result.engine_cycles, result.tight_bound_cycles);
}

TEST(TightBound, DoesNotDependOnTheSchedule) {
  for (const char* name : {"mobilenetv2", "resnet18"}) {
    const Model model = Model::load(name);
    Options options{.policy = "best"};
    options.effort = 0.01;
    EXPECT_EQ(run(model, options).result.tight_bound_cycles,
              run(model, {}).result.tight_bound_cycles);
  }
}

}  // namespace
}  // namespace anesim::test
