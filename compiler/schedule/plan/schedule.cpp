#include "anesim/compiler/schedule/plan/schedule.hpp"

namespace anesim::compiler {

std::string describe(const TileOrder& order) {
  if (order.outer_loops.empty()) return std::string(name_of(order.order));
  std::vector<std::string_view> loops;
  loops.reserve(order.outer_loops.size());
  for (const isa::Loop loop : order.outer_loops) loops.push_back(name_of(loop));
  return fmt::format("[{}]", join(loops, ", "));
}

std::vector<int> Schedule::group_of_layers() const {
  std::vector<int> group_of;
  for (int group = 0; group < std::ssize(groups); ++group) {
    for (const int layer : groups[group].layers) {
      group_of.resize(std::max<std::size_t>(group_of.size(), layer + 1));
      group_of[layer] = group;
    }
  }
  return group_of;
}

bool Schedule::runs_as(const Schedule& other) const {
  const auto same = [](const LayerGroup& own, LayerGroup others) {
    std::tie(others.any_loop_order, others.spills, others.omits_helpers, others.partition) =
        std::tie(own.any_loop_order, own.spills, own.omits_helpers, own.partition);
    return own == others;
  };
  return prefetches == other.prefetches && buffers == other.buffers &&
         std::ranges::equal(groups, other.groups, same);
}

int Schedule::last_of_pipeline(const Network& network, int group) const {
  const auto pipeline_of = [&](int each) {
    return network.layers[groups[each].layers[0]].split.pipeline;
  };
  while (pipeline_of(group) > 0 && group + 1 < std::ssize(groups) &&
         pipeline_of(group + 1) == pipeline_of(group))
    ++group;
  return group;
}

Bytes ring_size(const Network& network, int buffer, const BufferPlan& plan) {
  return network.layout(buffer, isa::Space::sram, plan.ring).size();
}

isa::Task placed_task(const Network& network, const Schedule& schedule, int layer, int group,
                      int64_t part) {
  using isa::Space;
  isa::Task task = network.layers[layer].task;
  task.region = network.layers[layer].region_of(part);
  task.engine = network.layers[layer].split.engine_of(part);
  for (const LayerOperand& source : network.layers[layer].operands) {
    isa::Operand operand{.role = source.role, .reading = source.reading, .blocks = source.blocks};
    std::ranges::copy(source.map.shape(), operand.shape.begin());
    for (const Patch& patch : source.map.patches()) {
      const BufferPlan& plan = schedule.buffers[patch.buffer];
      const bool in_sram = plan.in_sram(group) && !source.reads_dram();
      operand.dtype = network.buffers[patch.buffer].dtype;
      if (in_sram) {
        const Layout layout = network.layout(patch.buffer, Space::sram, plan.ring);
        if (!network.buffers[patch.buffer].part_shape) {
          layout.add_pieces(patch, plan.sram, operand.pieces);
        } else {
          for (Patch own : network.layers[layer].cut_to_part(source, patch, part)) {
            own.offset -= part * layout.buffer_shape.size();
            layout.add_pieces(own, plan.sram, operand.pieces);
          }
        }
      }
      // An output that is kept in both memories is written to both.
      if (!in_sram || (operand.written() && plan.in_dram)) {
        network.layout(patch.buffer, Space::dram).add_pieces(patch, plan.dram, operand.pieces);
        operand.slots = 1;
      }
    }
    const auto zeros_of = [&](const Patch& patch) { return network.buffers[patch.buffer].zeros; };
    operand.zeros = zeros_of(std::ranges::min(source.map.patches(), {}, zeros_of));
    if (operand.staged())
      operand.staging.space = source.in_weight_memory ? Space::kernel : Space::sram;
    task.operands.push_back(std::move(operand));
  }
  if (const auto& weights = network.layers[layer].encoded_weights)
    task.operands.insert(task.operands.begin() + 1, *weights);
  return task;
}

}  // namespace anesim::compiler
