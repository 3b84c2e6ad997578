#include "anesim/isa/units/unit_model.hpp"

#include <gtest/gtest.h>

#include "anesim/isa/cost/cost.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::test {
namespace {

using isa::Counter;
using isa::Opcode;
using isa::Role;

/// 4 cores of 8 channels by 16 positions, and a planar engine of 32 lanes.
isa::Target small_engine() {
  isa::Target target;
  target.engine.cores = 4;
  target.engine.channels_per_cycle = 8;
  target.engine.positions_per_cycle = 16;
  target.engine.accumulators = 8;
  target.engine.kernel_memory = Bytes(4096);
  target.planar.lanes = 32;
  target.dma.width = Bytes(64);
  return target;
}

/// 48 output channels at 40 positions, from 10 input channels through a 3x3 window.
isa::Task small_convolution() {
  isa::Task task{.op = Opcode::conv, .depth = 10};
  task.region.extent = {1, 1, 48, 5, 8};
  task.window.kernel = {3, 3};
  return task;
}

TEST(UnitModel, TheArrayTakesWholePassesAndReadsItsOperandsAgain) {
  const isa::Target target = small_engine();
  const isa::Task task = small_convolution();
  const isa::UnitModel& unit = isa::unit_model(task, target);
  EXPECT_EQ(unit.cycles(task, whole(task), target), Cycles(540));
  EXPECT_EQ(unit.operations(task, whole(task), target), 48 * 40 * 90);
  EXPECT_EQ(unit.reads(task, Role::kernel, whole(task), target), 3);
  EXPECT_EQ(unit.reads(task, Role::in0, whole(task), target), 2);
  EXPECT_EQ(unit.tile_granules(task, target), (isa::Dims{0, 1, 32, 0, 16}));
  EXPECT_EQ(unit.staging_space(Role::gain, target), isa::Space::kernel);
  EXPECT_EQ(unit.staging_space(Role::partial, target), isa::Space::sram);
}

TEST(UnitModel, ARadixFourAccumulatorLimitsWhereTheDepthIsCut) {
  isa::Target target = small_engine();
  isa::Task task = small_convolution();
  EXPECT_EQ(isa::array_model(target).depth_multiple(task, target), 1);
  target.numerics.accumulator = isa::Accumulator::radix4;
  EXPECT_EQ(isa::array_model(target).depth_multiple(task, target), 4);
  task.window.kernel = {2, 3};
  EXPECT_EQ(isa::array_model(target).depth_multiple(task, target), 2);
}

TEST(UnitModel, FiltersGoToTheCoresInTurn) {
  const isa::Target target = small_engine();
  isa::Operand weights{Role::kernel};
  weights.staging.box.extent = {1, 6, 10, 3, 3};
  // A filter has 180 bytes, and the first two cores hold two each.
  EXPECT_EQ(isa::array_model(target).lay_out_weights(weights, target), Bytes(360));
  EXPECT_EQ(weights.staging.stride, (isa::Dims{180, 4096, 18, 6, 2}));
  EXPECT_EQ(weights.staging.wrap, (isa::Wrap{{0, 4, 0, 0, 0}, {0, 180, 0, 0, 0}}));
  EXPECT_EQ(isa::array_model(target).filters_held(Bytes(180), target), 88);
}

TEST(UnitModel, ANormPassesOverItsRowsThreeTimesAndACopyOnce) {
  const isa::Target target = small_engine();
  isa::Task task{.op = Opcode::layer_norm};
  task.region.extent = {1, 1, 64, 10, 1};
  EXPECT_EQ(isa::compute_cycles(task, whole(task), target), Cycles(60));
  EXPECT_EQ(isa::unit_model(task, target).reads(task, Role::in0, whole(task), target), 3);
  task.op = Opcode::copy;
  EXPECT_EQ(isa::compute_cycles(task, whole(task), target), Cycles(20));
}

TEST(UnitModel, EachUnitCountsItsOwnOperations) {
  const isa::Target target = small_engine();
  isa::Task product = small_convolution();
  product.products.arithmetic = isa::Arithmetic::int8;
  isa::Counters counters;
  isa::count_job(product, isa::Stage::work, {.operations = 100}, target, counters);
  isa::count_job({.op = Opcode::add}, isa::Stage::work, {.operations = 7}, target, counters);
  isa::count_job(product, isa::Stage::output, {.dram = Bytes(64)}, target, counters);
  EXPECT_EQ(counters[Counter::tiles], 2);
  EXPECT_EQ(counters[Counter::macs], 100);
  EXPECT_EQ(counters[Counter::planar_operations], 7);
  EXPECT_EQ(counters[Counter::dram_write_bytes], 64);
  // An int8 product takes half of a multiplier's cycle.
  EXPECT_EQ(isa::array_model(target).multiplier_cycles(counters, target), 50);
}

}  // namespace
}  // namespace anesim::test
