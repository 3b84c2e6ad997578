#include "anesim/compiler/schedule/scheduler.hpp"

#include "anesim/compiler/schedule/cascade/cascade.hpp"
#include "anesim/compiler/schedule/memory/allocate.hpp"
#include "anesim/compiler/schedule/memory/partition.hpp"
#include "anesim/compiler/schedule/order.hpp"
#include "anesim/compiler/schedule/tile/kept_weights.hpp"
#include "anesim/compiler/schedule/tile/tiler.hpp"

namespace anesim::compiler {
namespace {

using isa::Placement;

void explain_placements(const Network& network, const Schedule& schedule, Remarks& remarks) {
  for (int buffer = 0; buffer < std::ssize(network.buffers); ++buffer) {
    const BufferPlan& plan = schedule.buffers[buffer];
    if (plan.placement == Placement::streamed) continue;
    std::string message = fmt::format("its output stays in SRAM at {:#x}", plan.sram.value);
    if (plan.placement == Placement::in_place)
      message += fmt::format(", over '{}'", network.name_of_buffer(plan.overwrites));
    if (plan.is_intermediate())
      message += fmt::format(", {} of its {} rows at a time", plan.ring.rows,
                             network.buffers[buffer].shape.rows);
    if (plan.ring.columns > 0)
      message += fmt::format(", in strips of {} columns whose halos are computed again",
                             plan.ring.columns);
    if (plan.in_dram) message += ", and is also stored to DRAM";
    remarks.applied(name_of(plan.placement), network.producers_of(buffer),
                    {message, "", network.dense_size(buffer)});
  }
}

}  // namespace

Schedule plan_memory(const Network& network, const Strategy& strategy, const Pins& pins,
                     Remarks& remarks) {
  const isa::Target& target = network.target;
  const auto margin_for = [&](double share) {
    const double usable = share * strategy.partition_margin.value_or(target.sram.partition_margin);
    return Bytes(static_cast<int64_t>(target.sram.size.real() * (1 - usable)));
  };
  Schedule schedule{.buffers = std::vector<BufferPlan>(network.buffers.size()),
                    .margin = margin_for(1),
                    .prefetches = pins.prefetches.value_or(strategy.prefetches),
                    .allocates_longest_first = pins.allocates_longest_first.value_or(false)};
  if (!pins.order.empty()) check_order(network, pins.order);
  for (const int layer :
       pins.order.empty() ? order_layers(network, strategy.branches) : pins.order) {
    schedule.groups.push_back({{layer}});
    if (network.layers[layer].is_standalone()) continue;
    // SRAM is reserved for a pinned tile, unless the placement is pinned too. Then the placement
    // comes first, and the tile must fit in what remains.
    const LayerPin pin = pins.of(layer).placement ? LayerPin{} : pins.of(layer);
    schedule.groups.back().workspace_size = within(network.name_of_layer(layer), [&] {
      return least_workspace(placed_task(network, schedule, layer, 0), pin, target);
    });
  }

  remarks.begin_pass("plan-dma");
  if (pins.cascades) {
    form_cascades(network, *pins.cascades, schedule);
  } else {
    // A cascade pays only for tensors that would otherwise go through DRAM. A trial partitioning
    // without cascades shows which those are.
    Schedule trial = schedule;
    trial.margin = margin_for(strategy.sram_share);
    Remarks discarded;
    partition(network, pins, trial, discarded);
    strategy.cascade_share > 0
        ? search_cascades(network, trial.buffers, pins, strategy, schedule)
        : chain_greedily(network, trial.buffers, pins, schedule, remarks, strategy.sram_share);
  }

  remarks.begin_pass("partition");
  partition(network, pins, schedule, remarks);
  for (LayerGroup& group : schedule.groups)
    std::tie(group.any_loop_order, group.spills, group.omits_helpers) =
        std::tie(strategy.any_loop_order, strategy.spills, strategy.omits_helpers);
  return schedule;
}

void finish_schedule(const Network& network, const Pins& pins, TilingCache& tilings,
                     Schedule& schedule, Remarks& remarks) {
  remarks.begin_pass("allocate");
  allocate(network, schedule, remarks);
  remarks.begin_pass("plan-dma");
  explain_placements(network, schedule, remarks);
  remarks.begin_pass("tile");
  keep_weights(network, pins, schedule, remarks);
  tile_layers(network, pins, tilings, schedule, remarks);
}

Schedule make_schedule(const Network& network, const Strategy& strategy, const Pins& pins,
                       TilingCache& tilings, Remarks& remarks) {
  Schedule schedule = plan_memory(network, strategy, pins, remarks);
  finish_schedule(network, pins, tilings, schedule, remarks);
  return schedule;
}

}  // namespace anesim::compiler
