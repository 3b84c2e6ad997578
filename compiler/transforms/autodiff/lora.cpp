#include "anesim/compiler/transforms/autodiff/lora.hpp"

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/seeded.hpp"

namespace anesim::compiler {

Graph with_adapters(const Graph& graph, int64_t rank,
                    const std::function<bool(const std::string&)>& chosen) {
  auto initial = graph.initial;
  std::map<NodeId, std::pair<NodeId, NodeId>> adapters;
  std::vector<std::string> names;
  int64_t macs = 0;
  Graph adapted =
      rewrite(graph, [&](Builder& b, const Node& node, NodeId /*id*/) -> std::optional<NodeId> {
        if (node.op != Op::matmul) return std::nullopt;
        const Node weight = b[node.inputs[1]];
        if (weight.op != Op::constant || weight.rank() != 2 || weight.constant.is_generated() ||
            !chosen(weight.weight_name()))
          return std::nullopt;
        const auto [inputs, outputs] = std::pair(weight.shape()[0], weight.shape()[1]);
        const auto [entry, is_new] = adapters.try_emplace(node.inputs[1]);
        if (is_new) {
          // The parts of a joined matrix have its name, and are told apart by a number.
          const auto earlier = std::ranges::count(names, weight.weight_name());
          const std::string name = earlier == 0
                                       ? weight.weight_name()
                                       : fmt::format("{}#{}", weight.weight_name(), earlier + 1);
          names.push_back(weight.weight_name());
          const auto parameter = [&](std::string_view ending, const Shape& shape, bool zeros) {
            const std::string own = name + std::string(ending);
            const Type type{weight.type.dtype, shape};
            initial[own] = zeros ? Constant::deferred([shape] { return Tensor(DType::f32, shape); })
                                 : seeded_weight(own, type, WeightUse::matrix, 3 * shape[1], 0);
            return b.input(own, type);
          };
          entry->second = {parameter(kLoraDown, {rank, inputs}, false),
                           parameter(kLoraUp, {outputs, rank}, true)};
        }
        const auto [down, up] = entry->second;
        const NodeId y = b.append(node);
        macs += node.size() / outputs * rank * (inputs + outputs);
        return b.binary(
            BinaryFn::add, y,
            b.matmul(b.matmul(node.inputs[0], b.swap_last_axes(down)), b.swap_last_axes(up)));
      });
  // The model's own inputs come first again, since its states count them.
  std::ranges::rotate(adapted.inputs, adapted.inputs.begin() + 2 * std::ssize(adapters));
  adapted.initial = std::move(initial);
  adapted.macs += macs;
  return adapted;
}

}  // namespace anesim::compiler
