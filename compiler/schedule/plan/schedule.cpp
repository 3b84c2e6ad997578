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

Bytes ring_size(const Network& network, int buffer, const BufferPlan& plan) {
  return network.layout(buffer, isa::Space::sram, plan.ring).size();
}

isa::Task placed_task(const Network& network, const Schedule& schedule, int layer, int group) {
  using isa::Space;
  isa::Task task = network.layers[layer].task;
  for (const LayerOperand& source : network.layers[layer].operands) {
    isa::Operand operand{.role = source.role, .reading = source.reading, .blocks = source.blocks};
    std::ranges::copy(source.map.shape(), operand.shape.begin());
    for (const Patch& patch : source.map.patches()) {
      const BufferPlan& plan = schedule.buffers[patch.buffer];
      const bool in_sram = plan.in_sram(group) && !source.in_weight_memory;
      operand.dtype = network.buffers[patch.buffer].dtype;
      if (in_sram)
        network.layout(patch.buffer, Space::sram, plan.ring)
            .add_pieces(patch, plan.sram, operand.pieces);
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
