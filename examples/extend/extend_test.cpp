// Registers the four extensions, and tests each one alone and then by its name.
#include "anesim/driver/extend.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "adder_trees.hpp"
#include "anesim/compiler/ir/text.hpp"
#include "anesim/driver/anesim.hpp"
#include "anesim/simulator/memory/arbiter.hpp"
#include "relu_after_pool.hpp"
#include "shortest_first.hpp"

namespace anesim {
namespace {

const std::string kPooled = R"(
  %x = input : f32 1x16x128x128
  %r = unary %x fn=relu
  %y = pool %r fn=max kernel=[2,2] strides=[2,2]
  output %y
)";

std::vector<float> values(const Run& done) { return done.outputs.at(0).to_vector<float>(); }

TEST(ExtendPass, SavesALayerAndKeepsEveryValue) {
  const Model model = Model::from_graph("pooled", compiler::parse_graph(kPooled));
  // With many lanes, both would only wait for the same input.
  const std::vector<isa::Setting> narrow{{"planar.lanes", "16"}};
  const anesim::Run with = run(model, {.set = narrow, .random = 1});
  const anesim::Run without =
      run(model, {.set = narrow, .random = 1, .disable = {"relu-after-pool"}});
  ASSERT_EQ(with.result.layers.size(), 1);
  EXPECT_EQ(with.result.layers[0].info.nodes, (std::vector<std::string>{"y", "r"}));
  EXPECT_EQ(without.result.layers.size(), 2);
  EXPECT_LT(with.result.engine_cycles, without.result.engine_cycles);
  EXPECT_EQ(values(with), values(without));
}

TEST(ExtendPass, LeavesASharedReluAndSaysWhy) {
  const compiler::Graph graph = compiler::parse_graph(kPooled + "output %r");
  const isa::Target target;
  compiler::Remarks remarks;
  EXPECT_EQ(print_graph(compiler::relu_after_pool(graph, {target, remarks})), print_graph(graph));
  ASSERT_EQ(remarks.all().size(), 1);
  EXPECT_EQ(remarks.all()[0].outcome, isa::Outcome::missed);
}

TEST(ExtendArray, TakesItsOwnCyclesAndKeepsEveryValue) {
  const std::string table = testing::TempDir() + "anesim-extend-conv.csv";
  std::ofstream(table) << "conv,12,12,3,3,96,40,1\n";
  const Model model = Model::load(table);
  const anesim::Run trees =
      run(model, {.target = "generic", .set = {{"engine.array", "adder-trees"}}, .random = 1});
  // 40 filters need 3 rounds of the trees, and 96 channels need 2 of their leaves.
  EXPECT_EQ(trees.result.layers.at(0).compute_cycles, Cycles(3 * 2 * 9 * 100));
  EXPECT_EQ(values(trees), values(run(model, {.target = "generic", .random = 1})));
}

TEST(ExtendPolicy, LetsAShortTransferOvertake) {
  const simulator::ShortestFirst policy;
  simulator::Arbiter arbiter(policy);
  arbiter.add(Cycles(0), {.client = 0, .ready = Cycles(0), .work = 100});
  arbiter.add(Cycles(40), {.client = 1, .ready = Cycles(40), .work = 10});
  EXPECT_EQ(arbiter.next_event(), Cycles(50));
  EXPECT_EQ(arbiter.take_finished(Cycles(50)), 1);
  EXPECT_EQ(arbiter.next_event(), Cycles(110));
}

TEST(ExtendPolicy, ChangesTimeAndNotTraffic) {
  const Model model = Model::load("resnet50");
  const traces::Result fair = run(model).result;
  const traces::Result shortest =
      run(model, {.set = {{"dram.arbitration", "shortest-first"}}}).result;
  EXPECT_NE(shortest.engine_cycles, fair.engine_cycles);
  EXPECT_EQ(shortest.dram_read_bytes(), fair.dram_read_bytes());
}

TEST(ExtendFormat, BeatsOneMaskOnVerySparseWeightsAndKeepsEveryValue) {
  const std::string table = testing::TempDir() + "anesim-extend-gemv.csv";
  std::ofstream(table) << "gemv,1,256,1024\n";
  const auto stored_as = [model = Model::load(table)](const std::string& format) {
    return run(model, {.target = "research", .random = 1, .weight_format = format, .prune = "98%"});
  };
  const anesim::Run two = stored_as("two-masks");
  const anesim::Run one = stored_as("mask");
  EXPECT_EQ(two.result.layers.at(0).info.weight_format, "two-masks");
  EXPECT_LT(two.result.layers.at(0).info.weight_bytes, one.result.layers.at(0).info.weight_bytes);
  EXPECT_EQ(values(two), values(stored_as("fp16")));
}

}  // namespace
}  // namespace anesim

int main(int argc, char** argv) {
  // Nodes have no fusion stages and no placement before `legalize`, so a rewrite is simplest there.
  anesim::register_pass({"relu-after-pool", anesim::compiler::relu_after_pool}, "legalize");
  anesim::register_array_model("adder-trees", std::make_shared<anesim::isa::AdderTrees>());
  anesim::register_arbitration_policy("shortest-first",
                                      std::make_unique<anesim::simulator::ShortestFirst>());
  anesim::register_weight_format("two-masks", "i: dense, j/16: mask, j%16: mask");

  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
