#include "anesim/compiler/schedule/cascade/cascade_cost.hpp"

#include <cmath>
#include <set>

#include "anesim/compiler/schedule/cascade/band_tasks.hpp"
#include "anesim/compiler/schedule/tile/tiler.hpp"
#include "anesim/isa/cost/cost.hpp"

namespace anesim::compiler {

CascadeSizer::CascadeSizer(const Network& network, const Schedule& streamed, bool may_reload)
    : network_(network),
      target_(network.target),
      weight_memory_(weight_memory_size(target_)),
      may_reload_(may_reload),
      streamed_{.buffers = streamed.buffers},
      tasks_(network.layers.size()) {}

const isa::Task& CascadeSizer::task_of(int layer) const {
  std::unique_ptr<isa::Task>& task = tasks_[layer];
  if (!task) task = std::make_unique<isa::Task>(placed_task(network_, streamed_, layer, 0));
  return *task;
}

Cycles CascadeSizer::whole_layer_cycles(int layer) const {
  return isa::compute_cycles(task_of(layer), isa::whole(task_of(layer)), target_);
}

std::vector<isa::Task> CascadeSizer::member_tasks(const LayerGroup& group) const {
  std::vector<isa::Task> tasks;
  std::vector<int> intermediates;
  for (const int layer : group.layers) {
    if (layer != group.layers.back()) intermediates.push_back(output_buffer(network_, layer));
    isa::Task& task = tasks.emplace_back(task_of(layer));
    for (const LayerOperand& operand : network_.layers[layer].operands) {
      if (std::ranges::any_of(intermediates, [&](int buffer) { return operand.touches(buffer); }))
        std::ranges::find(task.operands, operand.role, &isa::Operand::role)->slots = 0;
    }
  }
  return tasks;
}

CascadeNeeds CascadeSizer::needs_of(const LayerGroup& group) const {
  const Bands bands(network_, group);
  const auto& envelope = target_.envelope;
  CascadeNeeds total;
  std::vector<BandTask> tasks = band_tasks(bands, member_tasks(group), target_);
  if (may_reload_) reload_weights(network_, group, tasks);
  for (const BandTask& each : tasks) {
    const isa::Task& task = each.task;
    total.sram += each.footprint.sram;
    total.weight_memory += each.weight_memory();
    total.reloaded += each.reloaded() * bands.iterations();
    total.accumulator = std::max(total.accumulator, each.footprint.accumulator);
    total.within_envelope = total.within_envelope && task.tile[isa::kH] <= envelope.max_height &&
                            task.tile[isa::kW] <= envelope.max_width &&
                            std::max(task.tile[isa::kC], task.depth_tile) <= envelope.max_channels;
  }
  EnumArray<isa::Unit, double> by_unit;
  for (std::size_t member = 0; member < group.layers.size(); ++member) {
    const int layer = group.layers[member];
    if (member + 1 < group.layers.size())
      total.sram +=
          ring_size(network_, output_buffer(network_, layer), bands.intermediate_plan(member));
    const Cycles cycles = bands.cycles(member);
    total.cycles += cycles;
    total.bands.push_back(bands.largest_box(member));
    total.extra_cycles += cycles - whole_layer_cycles(layer);
    by_unit[task_of(layer).unit()] += cycles.real();
  }
  // The units overlap from the second band on, as far as the task window lets them. A skewed
  // cascade drains at the end of each batch and strip.
  total.iterations = bands.iterations();
  const int64_t in_a_row = total.iterations / (group.is_skewed ? group.batches * group.strips : 1);
  const double busiest = std::ranges::max(by_unit.values);
  total.overlapped_cycles =
      std::lerp(busiest, total.cycles.real(), 0.25 + 0.75 / static_cast<double>(in_a_row));
  return total;
}

CascadeNeeds CascadeSizer::fit_band(LayerGroup& group, Bytes budget) const {
  // A cascade that is cut no other way needs at least two bands, or its intermediates would be
  // whole.
  const int64_t height = task_of(group.layers.back()).region.extent[isa::kH];
  group.band = group.batches * group.strips > 1 ? height : ceil_div(height, 2);
  for (;;) {
    const CascadeNeeds needs = needs_of(group);
    group.workspace_size = needs.sram;
    // A lower band does not shrink the weights.
    if (group.band == 1 || needs.weight_memory > weight_memory_ ||
        (needs.sram <= budget && needs.accumulator <= target_.engine.accumulator_memory &&
         needs.within_envelope))
      return needs;
    // SRAM is roughly proportional to the band, which lets this skip most bands that cannot fit.
    const auto proportional =
        static_cast<int64_t>(static_cast<double>(group.band) * budget.real() / needs.sram.real()) +
        1;
    group.band = std::max<int64_t>(std::min(group.band * 3 / 4, proportional), 1);
  }
}

std::optional<std::string> CascadeSizer::shortfall(const CascadeNeeds& needs, Bytes budget) const {
  if (needs.weight_memory > weight_memory_) {
    return fmt::format("the coefficients of its layers take {} of each core's {} of kernel memory",
                       needs.weight_memory, weight_memory_);
  }
  if (needs.sram > budget)
    return fmt::format("its bands take {} of SRAM, and may take {}", needs.sram, budget);
  if (needs.accumulator > target_.engine.accumulator_memory)
    return fmt::format("a band has {} of partial sums, and the accumulator memory holds {}",
                       needs.accumulator, target_.engine.accumulator_memory);
  if (!needs.within_envelope) return "a band is outside the envelope";
  return std::nullopt;
}

CascadeTimer::CascadeTimer(const Network& network, const std::vector<BufferPlan>& trial,
                           const Schedule& streamed, const Strategy& strategy)
    : network_(network),
      trial_(trial),
      sizer_(network, streamed, /*may_reload=*/true),
      budget_(static_cast<int64_t>(network.target.sram.size.real() * strategy.sram_share *
                                   strategy.cascade_share)),
      weight_budget_(
          static_cast<int64_t>(weight_memory_size(network.target).real() * strategy.weight_share)),
      traffic_weight_(strategy.traffic_weight),
      kinds_(network.layers.size()) {
  const std::vector<int> place = streamed.group_of_layers();
  std::map<std::string, int> kinds;
  for (int layer = 0; layer < std::ssize(network.layers); ++layer) {
    const Layer& own = network.layers[layer];
    if (own.is_standalone()) continue;
    std::string text = fmt::format("{} {} {} {} ", format_shape(network.graph[own.node].shape()),
                                   own.split.parts, own.split.pipeline, own.split.stage);
    for (const LayerOperand& operand : own.operands) {
      for (const Patch& patch : operand.map.patches()) {
        const Buffer& buffer = network.buffers[patch.buffer];
        const int64_t distance =
            buffer.writers.empty() ? -1 : place[layer] - place[buffer.writers[0]];
        text += fmt::format("{} {} {} {} {} {} {} {};", std::min(distance, kLongestCascade),
                            buffer.writers.size(), buffer.readers.size(), buffer.needs_dram,
                            trial[patch.buffer].in_dram, buffer.shape.planes, buffer.shape.rows,
                            patch.offset);
      }
    }
    text += task_signature(placed_task(network, streamed, layer, 0), network.target);
    kinds_[layer] = kinds.try_emplace(text, kinds.size()).first->second;
  }
}

double CascadeTimer::single_layer(int layer) const {
  if (network_.layers[layer].is_standalone()) return 0;
  const Traffic moved = traffic({layer});
  return overlapped(sizer_.whole_layer_cycles(layer).real(), moved.activations + moved.weights);
}

double CascadeTimer::best_cascade(LayerGroup& group) const {
  std::vector<int> key;
  key.reserve(group.layers.size());
  for (const int layer : group.layers) key.push_back(kinds_[layer]);
  const auto [entry, is_new] = known_.try_emplace(key, 0, group);
  auto& [cycles, found] = entry->second;
  if (is_new) cycles = search_cascade(found);
  found.layers = std::move(group.layers);
  group = found;
  return cycles;
}

bool CascadeTimer::is_intermediate(int buffer, const std::vector<int>& layers) const {
  const std::vector<int>& writers = network_.buffers[buffer].writers;
  return !writers.empty() && std::ranges::count(layers, writers[0]) > 0 &&
         writers[0] != layers.back();
}

double CascadeTimer::traffic_of_bands(const LayerGroup& group, const CascadeNeeds& needs) const {
  double added = 0;
  for (std::size_t member = 0; member < group.layers.size(); ++member) {
    const isa::Task& task = sizer_.task_of(group.layers[member]);
    for (const LayerOperand& operand : network_.layers[group.layers[member]].operands) {
      const int buffer = operand.map.patches().front().buffer;
      // Weights stay from band to band, and so do the halos of a window.
      if (!trial_[buffer].in_dram || is_intermediate(buffer, group.layers) ||
          task.is_weights(operand.role) ||
          (operand.role == isa::Role::in0 && task.window.taps() > 1))
        continue;
      const auto whole_layer_in = [&](const isa::Box& box) {
        const isa::Cost cost = isa::transfer_cost(task, *task.find(operand.role),
                                                  {box, 0, task.depth}, network_.target);
        return cost.dram_cycles * static_cast<double>(isa::volume(task.region.extent)) /
               static_cast<double>(isa::volume(box.extent));
      };
      added += std::max(whole_layer_in(needs.bands[member]) - whole_layer_in(task.region), 0.0);
    }
  }
  return added;
}

double CascadeTimer::cycles_of(const LayerGroup& group, const CascadeNeeds& needs,
                               const Traffic& moved) const {
  // Weights that stay have only one staging buffer, so arithmetic cannot hide their loads. Nor can
  // it hide the first load and the last store.
  const double reloads = needs.reloaded.real() / network_.target.dram_bytes_per_cycle();
  return overlapped(needs.overlapped_cycles,
                    moved.activations + reloads + traffic_of_bands(group, needs)) +
         moved.weights +
         std::min(moved.activations, needs.overlapped_cycles) /
             static_cast<double>(needs.iterations);
}

double CascadeTimer::lower_band(LayerGroup& group, const Traffic& moved, double cycles) const {
  constexpr int kMostTried = 4;
  const int64_t tallest = group.band * 4 / 3;
  LayerGroup candidate = group;
  int tried = 0;
  for (const int64_t band : band_choices(network_, group)) {
    if (tried == kMostTried) break;
    if (band > tallest || band == group.band) continue;
    candidate.band = band;
    const CascadeNeeds needs = sizer_.needs_of(candidate);
    if (sizer_.shortfall(needs, budget_)) continue;
    ++tried;
    candidate.workspace_size = needs.sram;
    if (const double own = cycles_of(candidate, needs, moved); own < cycles)
      std::tie(cycles, group, tried) = std::tuple(own, candidate, 0);
  }
  return cycles;
}

double CascadeTimer::search_cascade(LayerGroup& group) const {
  double least = HUGE_VAL;
  if (network_.layers[group.layers.back()].is_standalone()) return least;
  const Buffer& first = network_.buffers[output_buffer(network_, group.layers[0])];
  const Traffic moved = traffic(group.layers);
  LayerGroup candidate = group;
  candidate.keeps_halos = true;
  candidate.is_skewed = returns_to_units(network_, group).back() > 0;
  // The choices are a single batch, one for each image, and one for each plane, such as a head.
  for (const int64_t batches :
       std::set<int64_t>{1, network_.graph[first.node].shape()[0], first.shape.planes}) {
    double previous = HUGE_VAL;
    for (const int64_t strips : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32}) {
      candidate.batches = batches;
      candidate.strips = strips;
      if (cascade_obstacle(network_, candidate)) break;
      const CascadeNeeds needs = sizer_.fit_band(candidate, budget_);
      if (needs.weight_memory > weight_budget_) break;
      if (sizer_.shortfall(needs, budget_)) continue;
      const double cycles = cycles_of(candidate, needs, moved);
      // More strips allow taller bands but compute more halos twice. Stop once they cease to pay.
      if (cycles >= std::exchange(previous, cycles)) break;
      if (cycles < least) std::tie(least, group) = std::pair(cycles, candidate);
    }
  }
  return std::isinf(least) ? least : lower_band(group, moved, least);
}

CascadeTimer::Traffic CascadeTimer::traffic(const std::vector<int>& layers) const {
  Traffic moved;
  for (const int layer : layers) {
    for (const LayerOperand& operand : network_.layers[layer].operands) {
      for (const Patch& patch : operand.map.patches()) {
        if (is_intermediate(patch.buffer, layers) || !trial_[patch.buffer].in_dram) continue;
        const double bytes =
            static_cast<double>(patch.size() * size_of(network_.buffers[patch.buffer].dtype));
        (network_.layers[layer].task.is_weights(operand.role) ? moved.weights
                                                              : moved.activations) +=
            bytes / network_.target.dram_bytes_per_cycle();
      }
    }
  }
  return moved;
}

double CascadeTimer::overlapped(double compute, double dram) const {
  return std::max(compute, dram) + traffic_weight_ * dram;
}

}  // namespace anesim::compiler
