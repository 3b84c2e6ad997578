#include "anesim/compiler/schedule/tile/tiler.hpp"

#include "anesim/base/progress.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/schedule/tile/estimate.hpp"
#include "anesim/compiler/schedule/tile/helper_tasks.hpp"
#include "anesim/compiler/schedule/tile/staging.hpp"
#include "anesim/compiler/schedule/tile/tile_search.hpp"
#include "anesim/isa/encoding/binary.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::compiler {
namespace {

/// Apple's compiler keeps the weights of a linear layer, which is a channels-last convolution here,
/// in place where it can. On a weight-stationary array it does so for every product.
WeightReuse weight_reuse(const Network& network, int layer, const isa::Task& task,
                         const LayerGroup& group) {
  if (group.spills && task.form() == isa::Form::conv) return WeightReuse::any_with_spills;
  if (group.any_loop_order || task.is_routed() || !uses_weight_memory(task))
    return WeightReuse::any;
  if (isa::array_model(network.target).is_weight_stationary(network.target))
    return WeightReuse::stationary;
  return is_channels_last(network.graph[network.layers[layer].node])
             ? WeightReuse::whole_filters_if_full
             : WeightReuse::any;
}

void explain_tiling(const Network& network, int layer, isa::Task task, const LayerGroup& group,
                    Remarks& remarks) {
  const Footprint footprint = apply_tiling(task, group.tiling, network.target);
  const Estimate expected = estimate(task, group.tiling.staging_buffers > 1, network.target);
  remarks.applied(
      "tile", {network.name_of_layer(layer)},
      {fmt::format("{} x tile {} depth {} of {} depth {}, {}; {} of the {} workspace, {} of each "
                   "core; about {:.0f} cycles",
                   expected.tiles, format_shape(task.tile), task.depth_tile,
                   format_shape(task.region.extent), task.depth, describe(group.tiling.order),
                   footprint.sram, group.workspace_size, footprint.weight_memory,
                   expected.cycles)});
  if (group.tiling.staging_buffers == 1) {
    remarks.missed(
        "double-buffer", {network.name_of_layer(layer)},
        {"two of its smallest tiles do not fit, so its transfers and its arithmetic take turns",
         "raise sram.size or engine.kernel_memory"});
  }
}

/// Tiles the tasks of one layer.
struct LayerTiler {
  const Network& network;
  const LayerGroup& settings;
  const Pins& pins;
  TilingCache& cache;
  int layer;

  LayerPin pin_of(const isa::Task& task) const {
    return task.purpose == isa::Purpose::result ? pins.of(layer) : LayerPin{};
  }

  Tiling tile(const isa::Task& task, Bytes workspace) const {
    const WeightReuse reuse = weight_reuse(network, layer, task, settings);
    const auto search = [&] {
      return search_tiling(task, pin_of(task), workspace, reuse, network.target);
    };
    if (pins.layers.contains(layer)) return static_cast<const Tiling&>(search());
    std::vector<FoundTiling>& known =
        cache[static_cast<char>(reuse) + task_signature(task, network.target)];
    const auto found = std::ranges::find_if(known, [&](const FoundTiling& each) {
      return each.least_workspace <= workspace && workspace <= each.most_workspace;
    });
    const Tiling& tiling = found != known.end() ? *found : known.emplace_back(search());
    return tiling;
  }

  /// The tilings of all the tasks, unless scratch memory would take over half of the workspace or
  /// leave one of them too little for double buffers.
  std::optional<std::vector<Tiling>> tile_all(const LayerTasks& split, Bytes workspace) const {
    const Bytes rest = workspace - split.scratch_size;
    if (rest < split.scratch_size) return std::nullopt;
    std::vector<Tiling> tilings;
    for (const isa::Task& task : split.tasks) {
      if (smallest_footprint(task, pin_of(task), Bytes(INT64_MAX), network.target).sram > rest ||
          tilings.emplace_back(tile(task, rest)).staging_buffers == 1)
        return std::nullopt;
    }
    return tilings;
  }

  /// Sets the group's tilings, and returns the layer's own task.
  isa::Task run(const isa::Task& task, LayerGroup& group, Remarks& remarks) const {
    const LayerTasks split = with_helpers(network, layer, task, group.workspace);
    group.omits_helpers =
        split.tasks.size() > 1 && !pins.of(layer).has_helpers.value_or(!group.omits_helpers);
    if (split.tasks.size() > 1 && !group.omits_helpers) {
      if (const auto tilings = tile_all(split, group.workspace_size)) {
        group.helper_tilings.assign(tilings->begin(), tilings->end() - 1);
        group.tiling = tilings->back();
        return split.tasks.back();
      }
      remarks.missed("helper-tasks", {network.name_of_layer(layer)},
                     {fmt::format("its helper tasks would take {} of the {} workspace, so it does "
                                  "their work itself",
                                  split.scratch_size, group.workspace_size)});
    }
    group.tiling = tile(task, group.workspace_size);
    return task;
  }
};

}  // namespace

std::string task_signature(isa::Task task, const isa::Target& target) {
  task.epilogue = {};
  task.routing.route = 0;
  for (isa::Operand& operand : task.operands) {
    operand.reading = {};
    for (isa::Piece& piece : operand.pieces) piece.address.value %= target.dram.burst.count;
  }
  return isa::encode(task);
}

Bytes least_workspace(isa::Task task, const LayerPin& pin, const isa::Target& target) {
  // A pinned tile may need less than this once its operands are resident, so it is checked
  // later, when the layer is tiled.
  const Bytes room = pin.tile || pin.depth_tile ? Bytes(INT64_MAX) : target.sram.size;
  return std::min(smallest_footprint(std::move(task), pin, room, target).sram * 2,
                  target.sram.size);
}

void tile_layers(const Network& network, const Pins& pins, TilingCache& cache, Schedule& schedule,
                 Remarks& remarks) {
  Phase phase("layers tiled", std::ssize(schedule.groups));
  for (int index = 0; index < std::ssize(schedule.groups); ++index) {
    phase.reach(index);
    LayerGroup& group = schedule.groups[index];
    const int layer = group.layers[0];
    if (group.is_cascade() || group.kept_weights || network.layers[layer].is_standalone()) {
      group.omits_helpers = false;
      continue;
    }
    within(network.name_of_layer(layer), [&] {
      const isa::Task task = LayerTiler{network, group, pins, cache, layer}.run(
          placed_task(network, schedule, layer, index), group, remarks);
      explain_tiling(network, layer, task, group, remarks);
    });
  }
}

}  // namespace anesim::compiler
