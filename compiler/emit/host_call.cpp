#include "anesim/compiler/emit/host_call.hpp"

#include <cmath>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/evaluator.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/ir/text.hpp"

namespace anesim::compiler {
namespace {

/// The node alone, as a graph whose inputs are the node's.
std::string host_code(const Graph& graph, Node node) {
  Graph single;
  Builder builder(single);
  for (NodeId& input : node.inputs) input = builder.input("in", graph[input].type);
  node.name = "out";
  node.sources.clear();
  node.stored = {};
  single.outputs.push_back({node.name, builder.append(node), node.type.dtype});
  return print_graph(single);
}

/// A gather reads only the elements that it picks. The updates of one weight are one loop, in which
/// a value that has just been computed is not read again.
int64_t elements_read(const Graph& graph, const Node& node, std::size_t index) {
  if (node.op == Op::update && graph[node.inputs[index]].op == Op::update) return 0;
  const bool picks = index == 0 && is_lookup(node.op);
  const int64_t size = graph[node.inputs[index]].size();
  return picks || node.op == Op::slice ? std::min(size, node.size()) : size;
}

int64_t host_operations(const Graph& graph, const Node& node) {
  const int64_t visited = std::max(node.size(), elements_read(graph, node, 0));
  if (node.op == Op::pool)
    return checked_mul(node.size(), element_count(node.attrs.list("kernel")));
  if (node.op == Op::top_k)
    return visited * static_cast<int64_t>(std::ceil(std::log2(node.attrs.integer("count") + 1)));
  return std::max(visited, work_of(graph, node));
}

}  // namespace

isa::HostCall make_host_call(const Graph& graph, const Node& node,
                             std::vector<isa::Binding> bindings) {
  isa::HostCall call{host_code(graph, node), host_operations(graph, node)};
  if (node.op == Op::opaque) call.stated_nanoseconds = node.attrs.integer("nanoseconds", -1);
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    const bool input = i < node.inputs.size();
    call.bytes +=
        Bytes((input ? elements_read(graph, node, i) : node.size()) * size_of(bindings[i].stored));
    (input ? call.inputs : call.outputs).push_back(std::move(bindings[i]));
  }
  return call;
}

std::vector<Tensor> run_host_call(const isa::HostCall& call, const std::vector<Tensor>& inputs) {
  return evaluate(parse_graph(call.code), inputs);
}

}  // namespace anesim::compiler
