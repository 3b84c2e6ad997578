// How a call gets at values that the network computes. A program has fixed shapes, so an import
// for timing takes a bound in their place. An import for values stops where it needs one, and a
// later import goes on from what the first part has computed.
#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/ir/evaluator.hpp"

namespace anesim::compiler {
namespace {

template <class Test>
bool has_ancestor(const Graph& graph, NodeId id, Test test) {
  std::set<NodeId> seen{id};
  for (std::vector pending{id}; !pending.empty();) {
    const Node& node = graph[pending.back()];
    pending.pop_back();
    if (node.op != Op::constant && test(node)) return true;
    for (const NodeId input : node.inputs) {
      if (seen.insert(input).second) pending.push_back(input);
    }
  }
  return false;
}

/// Follows the small integer arithmetic before `id`, and takes what it starts from as `bound`.
Tensor at_bound(const Graph& graph, NodeId id, int64_t bound, std::map<NodeId, Tensor>& found) {
  constexpr std::size_t kMostSteps = 200;
  const Node& node = graph[id];
  if (node.constant.is_known()) return node.constant.value();
  const auto [entry, is_new] = found.try_emplace(
      id, Tensor::of<int64_t>({}, {bound}).cast(node.type.dtype).expand(node.shape()));
  const bool follows =
      (is_copy(node.op) || is_elementwise(node.op) || node.op == Op::gather) &&
      std::ranges::all_of(node.inputs, [&](NodeId x) {
        return !is_float(graph[x].type.dtype) && std::cmp_less_equal(graph[x].size(), kLargestRank);
      });
  if (!is_new || !follows || found.size() > kMostSteps) return entry->second;
  std::vector<Tensor> inputs;
  inputs.reserve(node.inputs.size());
  for (const NodeId input : node.inputs) inputs.push_back(at_bound(graph, input, bound, found));
  return entry->second = evaluate_node(node, inputs);
}

}  // namespace

bool Call::is_computed(NodeId id) const {
  return has_ancestor(b.graph(), id, [&](const Node& each) {
    const bool combines = !each.inputs.empty() && is_float(b.dtype(each.inputs[0])) &&
                          !is_elementwise(each.op) && !is_copy(each.op) && !is_lookup(each.op);
    return combines || each.op == Op::opaque;
  });
}

bool Call::has_given_inputs(NodeId id) const {
  return std::ranges::all_of(inputs_behind(b.graph(), id), [&](auto& name) {
    return options.inputs.contains(name) || b.graph().initial.contains(name);
  });
}

std::optional<Tensor> Call::run_time_value(NodeId id) const {
  const Node& source = b[id];
  if (source.size() == 0) return Tensor(source.type.dtype, source.shape());
  if (source.constant.is_known()) return source.constant.value();
  if (options.computed == nullptr) return std::nullopt;
  reads_values = true;
  if (source.op == Op::constant) return source.constant.value();
  if (source.op != Op::input) throw NeedsValues();
  return b.graph().initial.at(source.name).value();
}

std::optional<int64_t> Call::decision(NodeId id) const {
  if (is_sequence(id) || b[id].size() != 1)
    refuse("its condition and its count must be one value each");
  if (!b.is_constant(id)) {
    if (options.computed != nullptr) throw NeedsValues();
    const bool is_of_data = has_ancestor(b.graph(), id, [](const Node& each) {
      return is_float(each.type.dtype) || each.op == Op::opaque;
    });
    if (!is_of_data && has_given_inputs(id)) throw NeedsConstants(inputs_behind(b.graph(), id));
  }
  const auto known = run_time_value(id);
  return known ? std::optional(known->to_vector<int64_t>()[0]) : std::nullopt;
}

Tensor Call::value_at_bound(NodeId id) const {
  std::map<NodeId, Tensor> found;
  return at_bound(b.graph(), id, bound(std::nullopt), found);
}

int64_t Call::bound(std::optional<int64_t> most) const {
  constexpr int64_t kAssumed = 256;
  is_bound_assumed = !most && options.size_bound == 0;
  size = options.size_bound == 0 ? most.value_or(kAssumed)
                                 : std::min(options.size_bound, most.value_or(kLargestAxis));
  return *size;
}

Outputs Call::stand_ins(Outputs read, const std::vector<Type>& types, Attr cost) const {
  std::erase_if(read, is_sequence);
  // The builder would fold an operator on constants alone.
  const bool is_constant =
      std::ranges::all_of(read, [&](NodeId id) { return b.is_constant(id) || b[id].size() == 0; });
  Outputs outputs;
  for (const Type& type : types) {
    const Attrs own{{"dtype", std::string(name_of(type.dtype))}, {"shape", type.shape}, cost};
    outputs.push_back(is_constant ? b.constant(type, {}) : b.add(Op::opaque, read, own));
    if (b.is_constant(outputs.back())) continue;
    // The first output bears the cost, and the others follow from it.
    read = {outputs.back()};
    cost.value = int64_t{0};
  }
  if (!size) size = 0;
  return outputs;
}

}  // namespace anesim::compiler
