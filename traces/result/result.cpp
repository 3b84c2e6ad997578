#include "anesim/traces/result/result.hpp"

#include <numeric>

#include "anesim/isa/cost/cost.hpp"
#include "anesim/isa/descriptor/limits.hpp"
#include "anesim/isa/units/array_model.hpp"
#include "anesim/traces/result/confidence.hpp"
#include "anesim/traces/result/loop_nest.hpp"

namespace anesim::traces {
namespace {

/// The bytes of `space` that are allocated during each task, and after the last.
std::vector<Bytes> live_bytes(const isa::Program& program, isa::Space space) {
  const int64_t end = std::ssize(program.tasks) + 1;
  std::vector<Bytes> live(end + 1);
  for (const isa::Allocation& allocation : program.allocations) {
    if (allocation.space != space) continue;
    // A tensor written in place takes over its input's memory once that task ends.
    const bool shares = allocation.placement == isa::Placement::in_place;
    live[std::min(allocation.first_task + (shares ? 1 : 0), end)] += allocation.size;
    live[std::min(allocation.last_task + 1, end)] -= allocation.size;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

std::string describe_tiling(const isa::Task& task) {
  const std::string tile = format_shape(task.tile);
  return task.depth == 1 ? tile : fmt::format("{} depth {}", tile, task.depth_tile);
}

void add_sparse_task(const isa::Task& task, const isa::Target& target, LayerResult& layer) {
  layer.compute_cycles += isa::compute_cycles(task, isa::whole(task), target);
  layer.core_nonzeros.resize(target.engine.cores);
  for (const isa::CoreLoads& load : task.loads) {
    std::ranges::transform(layer.core_nonzeros, load.nonzeros, layer.core_nonzeros.begin(),
                           std::plus{});
    layer.busiest_nonzeros += std::ranges::max(load.nonzeros);
  }
  layer.filled_share = static_cast<double>(layer.info.macs) /
                       static_cast<double>(isa::array_model(target).multipliers(target)) /
                       std::max(layer.compute_cycles.real(), 1.0);
}

void describe_layers(const isa::Program& program, Result& result) {
  for (const isa::LayerInfo& info : program.layers) result.layers.push_back({info});
  std::vector<isa::Dims> extents(program.layers.size());
  std::vector<Cycles> helper_cycles(program.layers.size());
  std::vector<int64_t> result_tasks(program.layers.size());
  for (const isa::Task& task : program.tasks)
    result_tasks[task.layer] += task.purpose == isa::Purpose::result ? 1 : 0;
  for (const isa::Task& task : program.tasks) {
    LayerResult& layer = result.layers[task.layer];
    const bool is_helper = task.purpose == isa::Purpose::helper;
    if (!is_helper && layer.kind == isa::LayerKind::none) layer.kind = kind_of(task, layer.info);
    if (task.op == isa::Opcode::host) continue;
    ++result.tasks;
    result.partitions = std::max(result.partitions, layer.info.partition + 1);
    // A copy computes nothing.
    const auto cycles_of = [&](const isa::Dims& extent) {
      return task.op == isa::Opcode::copy
                 ? Cycles(0)
                 : isa::compute_cycles(task, {{{}, extent}, 0, task.depth}, program.target);
    };
    if (is_helper) {
      helper_cycles[task.layer] += cycles_of(task.region.extent);
      continue;
    }
    // The tasks of a layer may be parts of it, so its extent is that of all of them so far.
    isa::Dims& extent = extents[task.layer];
    for (int axis = 0; axis < isa::kAxes; ++axis)
      extent[axis] = std::max(extent[axis], task.region.origin[axis] + task.region.extent[axis]);
    if (task.unit() == isa::Unit::mac) layer.arithmetic = task.products.arithmetic;
    if (task.form() == isa::Form::sparse) {
      add_sparse_task(task, program.target, layer);
    } else {
      layer.compute_cycles = helper_cycles[task.layer] + cycles_of(extent);
      if (layer.arithmetic)
        layer.filled_share = isa::array_model(program.target)
                                 .filled_share(task, {{{}, extent}, 0, task.depth}, program.target);
    }
    if (!layer.tiling.empty()) continue;
    layer.loop_nest = describe_loop_nest(task, result_tasks[task.layer], program.target);
    layer.weight_cycles =
        isa::whole_cycles(layer.info.weight_bytes.real() / program.target.dram_bytes_per_cycle());
    layer.tiling = describe_tiling(task);
    layer.placement = name_of(isa::Placement::streamed);
  }
  for (const isa::Allocation& allocation : program.allocations) {
    if (allocation.space != isa::Space::sram || allocation.placement == isa::Placement::staging)
      continue;
    if (allocation.first_task >= std::ssize(program.tasks)) continue;
    result.layers[program.tasks[allocation.first_task].layer].placement =
        name_of(allocation.placement);
  }
}

}  // namespace

std::vector<Bytes> sram_by_task(const isa::Program& program) {
  return live_bytes(program, isa::Space::sram);
}

Cycles total(const CyclesByCause& cycles) {
  return std::accumulate(cycles.values.begin(), cycles.values.end(), Cycles(0));
}

double LayerResult::core_imbalance() const {
  const auto all = static_cast<double>(std::reduce(core_nonzeros.begin(), core_nonzeros.end()));
  return all > 0 ? static_cast<double>(busiest_nonzeros * std::ssize(core_nonzeros)) / all : 1;
}

std::string_view LayerResult::bound() const {
  if (cycles() == Cycles(0)) return info.unit == isa::Unit::host ? "host" : "none";
  return kNames<Cause>[std::ranges::max_element(causes.values) - causes.values.begin()];
}

int64_t Result::count(Counter counter) const {
  int64_t sum = 0;
  for (const LayerResult& layer : layers) sum += layer.counters[counter];
  return sum;
}

double Result::utilisation() const {
  const isa::ArrayModel& array = isa::array_model(target);
  double used = 0;
  for (const LayerResult& layer : layers) used += array.multiplier_cycles(layer.counters, target);
  if (used == 0) return 0;
  return used / (engine_cycles.real() * static_cast<double>(array.multipliers(target)));
}

bool Result::has_estimated_sizes() const {
  return std::ranges::any_of(
      layers, [](const LayerResult& layer) { return layer.info.sizing == isa::Sizing::estimated; });
}

Result blank_result(const isa::Program& program) {
  Result result;
  result.model = program.model;
  result.model_hash = program.model_hash;
  result.options = program.options;
  result.target = program.target;
  result.host_copy_us = isa::copy_microseconds(program);
  result.lower_bound_cycles = isa::lower_bound(program);
  result.macs = program.macs;
  result.weight_bytes = program.weight_bytes;
  result.compulsory_bytes = program.compulsory_bytes;
  result.sram_peak_bytes = std::ranges::max(sram_by_task(program));
  result.dram_peak_bytes = std::ranges::max(live_bytes(program, isa::Space::dram));
  for (const isa::Constant& constant : program.constants) result.dram_peak_bytes += constant.size;
  result.remarks = program.remarks;
  result.warnings = program.warnings;
  describe_layers(program, result);
  return result;
}

}  // namespace anesim::traces
