// The systolic array's cycles and accesses, against figures worked out by hand.
#include "anesim/compiler/ir/text.hpp"
#include "anesim/isa/cost/cost.hpp"
#include "anesim/isa/target/target_file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/graphs.hpp"

namespace anesim::test {
namespace {

using isa::AccessCount;
using isa::OperandKind;
using isa::Space;

/// A product of M = 10 positions, N = 16 filters and K = 6 terms.
const std::string kProduct =
    "%x = input : f16 10x6\n%w = constant : f16 6x16\n%y = matmul %x %w\noutput %y";

/// Runs `graph` on one array of 4 rows and 8 columns that overlaps nothing. Its layer is one tile,
/// unless `pin` says otherwise.
traces::LayerResult on_small_array(
    const Settings& settings, const std::string& graph = kProduct,
    const std::string& pin = "{tile: [1, 1, 16, 10, 1], depth_tile: 6}") {
  Settings all{{"engine.rows", "4"}, {"engine.columns", "8"}, {"engine.overlap_loads", "false"}};
  all.insert(all.end(), settings.begin(), settings.end());
  const compiler::CompileOptions options{.pins = "layers: {y: " + pin + "}"};
  return simulator::simulate(
             compiler::compile(graph_of(graph), isa::load_target("generic", all), options).program)
      .layers.at(0);
}

int64_t cycles_on_small_array(const Settings& settings) {
  const traces::LayerResult layer = on_small_array(settings);
  EXPECT_EQ(layer.causes[traces::Cause::compute], layer.compute_cycles);
  return layer.compute_cycles.count;
}

TEST(SystolicArray, WeightStationary) {
  // K has 2 folds and N has 2. Each loads for 4 cycles, streams for 10 and drains for 10.
  const traces::LayerResult layer = on_small_array({});
  EXPECT_EQ(layer.compute_cycles, Cycles(4 * 24));
  EXPECT_EQ(layer.accesses[OperandKind::inputs][Space::sram], (AccessCount{2 * 60, 60}));
  EXPECT_EQ(layer.accesses[OperandKind::weights][Space::kernel], (AccessCount{96, 96}));
  EXPECT_EQ(layer.accesses[OperandKind::partial_sums][Space::accumulator], (AccessCount{160, 160}));
  EXPECT_EQ(layer.accesses[OperandKind::outputs][Space::sram], (AccessCount{160, 160}));
  EXPECT_EQ(layer.accesses[OperandKind::outputs][Space::dram], (AccessCount{0, 160}));
  EXPECT_EQ(layer.counters[isa::Counter::accumulator_bytes], 2 * 160 * 4);
  EXPECT_GT(layer.energy[isa::Consumer::accumulator], 0);
  EXPECT_EQ(layer.filled_share, 6.0 / 8);
  EXPECT_EQ(join(layer.loop_nest, "; "),
            "DRAM; On chip; for K in [0:2); for CRS in [0:2); for NPQ in [0:10); "
            "for CRS in [0:4) (Spatial-Y); for K in [0:8) (Spatial-X)");
}

TEST(SystolicArray, OutputStationary) {
  // M has 3 folds and N has 2. Each streams for 6 cycles and drains for 10.
  const traces::LayerResult layer = on_small_array({{"engine.dataflow", "output-stationary"}});
  EXPECT_EQ(layer.compute_cycles, Cycles(6 * 16));
  EXPECT_EQ(layer.accesses[OperandKind::inputs][Space::sram].reads, 2 * 60);
  EXPECT_EQ(layer.accesses[OperandKind::weights][Space::kernel].reads, 3 * 96);
  EXPECT_EQ(layer.accesses[OperandKind::partial_sums][Space::accumulator], AccessCount{});
}

TEST(SystolicArray, InputStationary) {
  // K has 2 folds and M has 2. Each loads for 4 cycles, streams for 16 and drains for 10.
  const traces::LayerResult layer = on_small_array({{"engine.dataflow", "input-stationary"}});
  EXPECT_EQ(layer.compute_cycles, Cycles(4 * 30));
  EXPECT_EQ(layer.accesses[OperandKind::inputs][Space::sram].reads, 60);
  EXPECT_EQ(layer.accesses[OperandKind::weights][Space::kernel].reads, 2 * 96);
  EXPECT_EQ(layer.accesses[OperandKind::partial_sums][Space::accumulator], (AccessCount{160, 160}));
}

TEST(SystolicArray, OverlappedFoldsTakeOnlyTheirStream) {
  const isa::Setting overlap{"engine.overlap_loads", "true"};
  EXPECT_EQ(cycles_on_small_array({overlap}), 24 + 3 * 10);
  EXPECT_EQ(cycles_on_small_array({overlap, {"engine.dataflow", "output-stationary"}}), 16 + 5 * 6);
  // With 12 rows there are 2 folds, and loading the second takes longer than streaming the first.
  EXPECT_EQ(cycles_on_small_array({overlap, {"engine.rows", "12"}}), (12 + 10 + 18) + 12);
}

TEST(SystolicArray, SeveralArraysShareTheFoldsAndThenTheStream) {
  EXPECT_EQ(cycles_on_small_array({{"engine.cores", "2"}}), 2 * 24);
  EXPECT_EQ(cycles_on_small_array({{"engine.cores", "4"}}), 2 * (4 + 5 + 10));
  EXPECT_EQ(
      on_small_array({{"engine.cores", "4"}}).accesses[OperandKind::weights][Space::kernel].reads,
      2 * 96);
}

TEST(SystolicArray, AShortInstructionTakesItsLeastTime) {
  // The 10 positions are instructions of 4, 4 and 2, and the last takes 3 cycles.
  EXPECT_EQ(cycles_on_small_array(
                {{"engine.instruction_length", "4"}, {"engine.instruction_cycles", "3"}}),
            4 * (4 + 11 + 10));
}

TEST(SystolicArray, TapsShareTheRowsOnlyIfTheyArePacked) {
  const std::string conv =
      "%x = input : f16 1x2x5x5\n%w = constant : f16 8x2x3x3\n%y = conv %x %w\noutput %y";
  const std::string whole = "{tile: [1, 1, 8, 3, 3], depth_tile: 2}";
  // The 18 terms need 5 folds of 4 rows, or one for each of the 9 taps.
  const traces::LayerResult packed = on_small_array({}, conv, whole);
  EXPECT_EQ(packed.compute_cycles, Cycles(5 * 23));
  EXPECT_EQ(packed.accesses[OperandKind::inputs][Space::sram].reads, 9 * 18);
  EXPECT_EQ(on_small_array({{"engine.packs_taps", "false"}}, conv, whole).compute_cycles,
            Cycles(9 * 23));
}

TEST(SystolicArray, WithoutMemoriesOfItsOwnItUsesSram) {
  const traces::LayerResult layer =
      on_small_array({{"engine.kernel_memory", "0B"}, {"engine.accumulator_memory", "0B"}});
  EXPECT_EQ(layer.accesses[OperandKind::weights][Space::sram], (AccessCount{96, 96}));
  EXPECT_EQ(layer.accesses[OperandKind::partial_sums][Space::sram], (AccessCount{160, 160}));
  EXPECT_EQ(layer.counters[isa::Counter::kernel_memory_bytes] +
                layer.counters[isa::Counter::accumulator_bytes],
            0);
}

TEST(LoopOrder, AnOperandIsLoadedAgainOnlyWhenALoopThatIndexesItMoves) {
  // There are 2 tiles of channels, 5 of the height and 3 of the depth.
  struct Case {
    std::string order;
    int64_t inputs;
    int64_t weights;
    int64_t spilled;
  };
  for (const Case& each : std::vector<Case>{{"[channels, height, depth]", 2 * 60, 5 * 96, 0},
                                            {"[]", 2 * 60, 5 * 96, 0},
                                            {"[channels, depth, height]", 2 * 60, 96, 2 * 160},
                                            {"[depth]", 2 * 60, 96, 2 * 160},
                                            {"[height, depth, channels]", 60, 5 * 96, 2 * 160}}) {
    SCOPED_TRACE(each.order);
    const isa::AccessCounts accesses =
        on_small_array({}, kProduct,
                       "{tile: [1, 1, 8, 2, 1], depth_tile: 2, order: " + each.order + "}")
            .accesses;
    EXPECT_EQ(accesses[OperandKind::inputs][Space::dram].reads, each.inputs);
    EXPECT_EQ(accesses[OperandKind::weights][Space::dram].reads, each.weights);
    EXPECT_EQ(accesses[OperandKind::partial_sums][Space::dram],
              (AccessCount{each.spilled, each.spilled}));
    EXPECT_EQ(accesses[OperandKind::outputs][Space::dram].writes, 160);
  }
}

TEST(LoopOrder, SpilledSumsAreWide) {
  const traces::LayerResult layer = on_small_array(
      {{"dram.burst", "1B"}}, kProduct, "{tile: [1, 1, 8, 2, 1], depth_tile: 2, order: [depth]}");
  EXPECT_EQ(layer.counters[isa::Counter::dram_write_bytes], 160 * (4 + 4 + 2));
  EXPECT_EQ(layer.loop_nest.at(1), "for C in [0:3)");
}

TEST(LoopOrder, ABadPinIsRefusedWithTheReason) {
  EXPECT_REFUSED(on_small_array({}, kProduct, "{order: [depth, height, depth]}"),
                 "y: order: depth is listed twice");
  EXPECT_REFUSED(on_small_array({}, kProduct, "{order: [rows]}"),
                 "batch, groups, channels, height, width, depth");
  EXPECT_REFUSED(on_small_array({}, kProduct, "{order: depth height}"), "or a list of loops");
  EXPECT_REFUSED(on_small_array({{"engine.accumulator_memory", "600B"}}),
                 "pinned tile has 640 bytes of partial sums");
}

}  // namespace
}  // namespace anesim::test
