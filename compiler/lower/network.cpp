#include "anesim/compiler/lower/network.hpp"

namespace anesim::compiler {
namespace {

void add_once(std::vector<int>& list, int item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

std::vector<int> buffers_of(const Layer& layer, bool written) {
  std::vector<int> found;
  for (const LayerOperand& operand : layer.operands) {
    if ((operand.role == isa::Role::out) != written) continue;
    for (const Patch& patch : operand.map.patches()) add_once(found, patch.buffer);
  }
  for (const Binding& binding : layer.bindings) {
    if ((&binding == &layer.bindings.back()) == written) add_once(found, binding.buffer);
  }
  if (layer.route && !written) add_once(found, layer.route->buffer);
  return found;
}

Bytes allocation_size(const Network& network, int buffer, isa::Space space) {
  return Bytes(round_up(network.layout(buffer, space).size().count,
                        allocation_alignment(space, network.target).count));
}

}  // namespace

Bytes Network::sram_size(int buffer) const {
  return allocation_size(*this, buffer, isa::Space::sram);
}

std::vector<std::string> Network::producers_of(int buffer) const {
  std::vector<std::string> found;
  for (const int layer : buffers[buffer].writers)
    found.push_back(graph.label(graph[layers[layer].node]));
  return found;
}

std::vector<int> Network::reads(int layer) const { return buffers_of(layers[layer], false); }
std::vector<int> Network::writes(int layer) const { return buffers_of(layers[layer], true); }

Bytes dram_size(const Network& network, int buffer) {
  return allocation_size(network, buffer, isa::Space::dram);
}

int output_buffer(const Network& network, int layer) {
  return network.layers[layer].output().map.patches().front().buffer;
}

}  // namespace anesim::compiler
