#include "anesim/compiler/schedule/cascade/cascade.hpp"

#include <cmath>

#include "anesim/compiler/schedule/cascade/bands.hpp"
#include "anesim/compiler/schedule/cascade/cascade_cost.hpp"

namespace anesim::compiler {
namespace {

using isa::Placement;

/// Makes `groups` the schedule's, and plans the intermediates of the cascades among them.
void adopt_groups(const Network& network, std::vector<LayerGroup> groups, Schedule& schedule) {
  schedule.groups = std::move(groups);
  for (int index = 0; index < std::ssize(schedule.groups); ++index) {
    if (schedule.groups[index].is_cascade()) plan_intermediates(network, index, schedule);
  }
}

/// The reason why `chain_greedily` must not add the last layer of `group`, or nothing if it may. In
/// that case the group's band and workspace are set.
std::optional<std::string> greedy_obstacle(const Network& network, const CascadeSizer& sizer,
                                           Bytes sram, LayerGroup& group) {
  // A cascade takes its SRAM from resident tensors, which save more traffic, so it gets a quarter.
  const Bytes budget(sram.count / 4);
  const int between = output_buffer(network, group.layers[group.layers.size() - 2]);
  if (network.buffers[between].readers != std::vector{group.layers.back()})
    return "it does not have one consumer, scheduled next";
  if (network.dense_size(between) > sram) return "it is larger than the working set";
  if (auto reason = cascade_obstacle(network, group)) return reason;
  const CascadeNeeds needs = sizer.fit_band(group, budget);
  if (auto reason = sizer.shortfall(needs, budget)) return reason;
  // Each intermediate would have been written to DRAM and read back.
  Bytes saved;
  for (const int layer : std::span(group.layers).first(group.layers.size() - 1))
    saved += network.dense_size(output_buffer(network, layer)) * 2;
  if (needs.extra_cycles.real() >= saved.real() / network.target.dram_bytes_per_cycle())
    return "bands small enough to fit would cost more time than the traffic";
  return std::nullopt;
}

}  // namespace

void plan_intermediates(const Network& network, int index, Schedule& schedule) {
  const LayerGroup& group = schedule.groups[index];
  const Bands bands(network, group);
  for (std::size_t member = 0; member + 1 < group.layers.size(); ++member) {
    BufferPlan& plan = schedule.buffers[output_buffer(network, group.layers[member])];
    plan = bands.intermediate_plan(member);
    plan.first_group = plan.last_group = index;
  }
}

void chain_greedily(const Network& network, const std::vector<BufferPlan>& trial, const Pins& pins,
                    Schedule& schedule, Remarks& remarks, double sram_share) {
  const Bytes sram(static_cast<int64_t>(network.target.sram.size.real() * sram_share));
  const CascadeSizer sizer(network, schedule, /*may_reload=*/false);
  const auto can_join = [&](int layer) {
    return !network.layers[layer].is_standalone() && !pins.layers.contains(layer);
  };
  std::vector<LayerGroup> groups;
  for (const LayerGroup& next : schedule.groups) {
    const bool both_can_join =
        !groups.empty() && can_join(groups.back().layers.back()) && can_join(next.layers[0]);
    const int between = both_can_join ? output_buffer(network, groups.back().layers.back()) : 0;
    if (both_can_join && trial[between].placement == Placement::streamed &&
        !network.buffers[between].readers.empty()) {
      LayerGroup joined = groups.back();
      joined.layers.push_back(next.layers[0]);
      const auto reason = greedy_obstacle(network, sizer, sram, joined);
      if (!reason) {
        groups.back() = joined;
        continue;
      }
      remarks.missed("ring", network.producers_of(between),
                     {"its output is neither chained nor in a ring buffer: " + *reason, "",
                      network.dense_size(between)});
    }
    groups.push_back(next);
  }
  adopt_groups(network, groups, schedule);
}

void search_cascades(const Network& network, const std::vector<BufferPlan>& trial, const Pins& pins,
                     const Strategy& strategy, Schedule& schedule) {
  const CascadeTimer timer(network, trial, schedule, strategy);
  const int count = static_cast<int>(schedule.groups.size());

  // Entry `end` has the least time for the first `end` layers, and the group that this way ends
  // with. That group is either layer `end - 1` alone, or a cascade from some layer `first` up to
  // it.
  std::vector<double> least_time(count + 1);
  std::vector<LayerGroup> last_group(count + 1);
  for (int end = 1; end <= count; ++end) {
    last_group[end] = schedule.groups[end - 1];
    least_time[end] = least_time[end - 1] + timer.single_layer(last_group[end].layers[0]);
    LayerGroup group{last_group[end].layers};
    bool may_pay = false;
    for (int first = end - 2; first >= std::max<int64_t>(end - kLongestCascade, 0); --first) {
      const int layer = schedule.groups[first].layers[0];
      if (network.layers[layer].is_standalone() || pins.layers.contains(layer) ||
          pins.layers.contains(group.layers.back()))
        break;
      group.layers.insert(group.layers.begin(), layer);
      const bool changes_unit =
          network.layers[layer].task.unit() != network.layers[group.layers[1]].task.unit();
      may_pay = may_pay || trial[output_buffer(network, layer)].in_dram ||
                (strategy.overlaps_units && changes_unit);
      LayerGroup fitted = group;
      const double cycles = may_pay ? timer.best_cascade(fitted) * strategy.cascade_bias : 0;
      // If this cascade is impossible, so is every one that starts earlier.
      if (std::isinf(cycles)) break;
      if (may_pay && least_time[first] + cycles < least_time[end])
        std::tie(least_time[end], last_group[end]) = std::pair(least_time[first] + cycles, fitted);
    }
  }

  std::vector<LayerGroup> groups;
  for (std::size_t end = count; end > 0; end -= last_group[end].layers.size())
    groups.push_back(last_group[end]);
  std::ranges::reverse(groups);
  adopt_groups(network, groups, schedule);
}

void form_cascades(const Network& network, const std::vector<LayerGroup>& cascades,
                   Schedule& schedule) {
  const CascadeSizer sizer(network, schedule, /*may_reload=*/true);
  std::vector<LayerGroup> groups = schedule.groups;
  for (LayerGroup cascade : cascades) {
    within(fmt::format("the cascade from '{}'", network.name_of_layer(cascade.layers[0])), [&] {
      const auto found = std::ranges::search(
          groups, cascade.layers,
          [](const LayerGroup& group, int layer) { return group.layers == std::vector{layer}; });
      if (found.empty())
        refuse("its layers do not follow each other in the order, or are in another cascade");
      if (const auto reason = cascade_obstacle(network, cascade))
        refuse("a tensor in it cannot be a link: {}", *reason);
      const CascadeNeeds needs = sizer.needs_of(cascade);
      if (const auto reason = sizer.shortfall(needs, network.target.sram.size))
        refuse("{}", *reason);
      cascade.workspace_size = needs.sram;
      *groups.erase(found.begin(), found.end() - 1) = cascade;
    });
  }
  adopt_groups(network, groups, schedule);
}

}  // namespace anesim::compiler
