#include "anesim/compiler/schedule/tile/estimate.hpp"

#include "anesim/isa/cost/cost.hpp"

namespace anesim::compiler {

TileCosts tile_costs(const isa::Task& task, const isa::Target& target) {
  isa::Tile tile{{task.region.origin, task.tile}, task.depth - task.depth_tile, task.depth_tile};
  for (int axis = 0; axis < isa::kAxes; ++axis) {
    tile.out.origin[axis] +=
        (ceil_div(task.region.extent[axis], task.tile[axis]) - 1) / 2 * task.tile[axis];
  }
  // The first tile of a row is always aligned to DRAM bursts, so the second is the typical one.
  if (task.region.extent[isa::kW] >= 2 * task.tile[isa::kW])
    tile.out.origin[isa::kW] = task.region.origin[isa::kW] + task.tile[isa::kW];
  const auto transfer = [&](const isa::Operand& operand, isa::Stage stage) {
    const isa::Cost cost = isa::transfer_cost(task, operand, tile, stage, target);
    return TileCosts::Transfer{std::max({cost.dram_cycles, cost.unit.real(), cost.banks.real()}),
                               cost.dram_cycles};
  };
  const isa::Cost work = isa::work_cost(task, tile, target);
  TileCosts costs{.work = std::max(work.unit, work.banks).real()};
  for (const isa::Operand& operand : task.operands) {
    if (!operand.moved()) continue;
    costs.transfers[operand.role] = transfer(operand, isa::stage_of(operand));
    if (operand.spilled()) costs.refill = transfer(operand, isa::Stage::input);
  }
  return costs;
}

Estimate estimate(const isa::Task& task, bool double_buffered, const isa::Target& target) {
  return estimate(task, tile_costs(task, target), double_buffered, target);
}

Estimate estimate(const isa::Task& task, const TileCosts& costs, bool double_buffered,
                  const isa::Target& target) {
  const isa::Grid grid(task);
  const auto tiles = static_cast<double>(grid.steps());
  Estimate result{.tiles = grid.steps()};
  const double latency = isa::dram_latency(target).real();
  EnumArray<isa::Stage, double> busy;
  EnumArray<isa::Stage, double> one_job;
  double spilling = 0;
  // Returns the cycles of all the operand's transfers by `stage`.
  const auto add_transfers = [&](const isa::Operand& operand, isa::Stage stage,
                                 const TileCosts::Transfer& each) {
    const auto transfers = static_cast<double>(grid.transfers(operand));
    result.dram_cycles += transfers * each.dram;
    busy[stage] += transfers * each.alone;
    one_job[stage] += each.alone;
    return transfers * (each.alone + latency);
  };
  for (const isa::Operand& operand : task.operands) {
    if (!operand.moved()) continue;
    const double cycles =
        add_transfers(operand, isa::stage_of(operand), costs.transfers[operand.role]);
    // A buffer of sums is stored and then filled again, one after the other.
    if (operand.spilled())
      spilling = cycles + add_transfers(operand, isa::Stage::input, costs.refill);
  }

  double all_transfers = 0;
  double slowest = std::max(result.dram_cycles, spilling);
  for (const isa::Stage stage : {isa::Stage::kernel, isa::Stage::input, isa::Stage::output}) {
    if (grid.interval(stage) == 0) continue;
    busy[stage] += tiles / static_cast<double>(grid.interval(stage)) * latency;
    all_transfers += busy[stage];
    slowest = std::max(slowest, busy[stage]);
  }
  // About half of the first load of weights overlaps the previous task. With only one staging
  // buffer for weights, none of their loads can overlap arithmetic.
  const isa::Operand* weights = task.find(isa::Role::kernel);
  const double exposed_weight_loads = weights != nullptr && weights->slots == 1
                                          ? busy[isa::Stage::kernel]
                                          : one_job[isa::Stage::kernel] / 2;
  const double fill_and_drain =
      exposed_weight_loads + one_job[isa::Stage::input] + one_job[isa::Stage::output];
  result.cycles = double_buffered
                      ? std::max(tiles * costs.work + fill_and_drain, slowest + costs.work)
                      : tiles * costs.work + all_transfers;
  return result;
}

}  // namespace anesim::compiler
