#include "anesim/compiler/views/storage_map.hpp"

#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

/// A pad is a concat, along each axis, with borders that repeat the one element of `fill`.
IndexMap padded(IndexMap map, const Shape& pads, const IndexMap& fill) {
  const int64_t rank = std::ssize(map.shape());
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    const auto border = [&](int64_t width) {
      Shape shape = map.shape();
      shape[axis] = width;
      return fill.expand(shape);
    };
    std::vector<IndexMap> parts{map};
    if (pads[axis] > 0) parts.insert(parts.begin(), border(pads[axis]));
    if (pads[rank + axis] > 0) parts.push_back(border(pads[rank + axis]));
    map = IndexMap::concat(parts, axis);
  }
  return map;
}

}  // namespace

IndexMap map_of_result(const Node& node, const StorageMap& storage) {
  std::vector<IndexMap> inputs;
  inputs.reserve(node.inputs.size());
  for (const NodeId input : node.inputs) inputs.push_back(storage.map[input]);
  return map_of_result(node, inputs);
}

IndexMap map_of_result(const Node& node, std::span<const IndexMap> inputs) {
  const IndexMap& first = inputs[0];
  const Attrs& attrs = node.attrs;
  switch (node.op) {
    case Op::transpose: return first.transpose(attrs.list("order"));
    case Op::expand: return first.expand(node.shape());
    case Op::slice: {
      const IndexMap part = first.slice(attrs.integer("axis"), attrs.integer("start"),
                                        attrs.integer("count"), attrs.integer("step", 1));
      return attrs.has("width_offset") ? part.cropped() : part;
    }
    case Op::windows:
      return first.windows(attrs.integer("axis"), {attrs.integer("count"), attrs.integer("step")},
                           {attrs.integer("size"), attrs.integer("dilation")});
    case Op::concat: return IndexMap::concat(inputs, attrs.integer("axis"));
    case Op::pad: return padded(first, attrs.list("pads"), inputs[1].reshape({}));
    default:
      expect(node.op == Op::reshape || node.op == Op::cast, "the operator has no index map");
      return first.reshape(node.shape());
  }
}

IndexMap map_of_input(const Graph& graph, const Node& node, std::size_t index,
                      const IndexMap& result) {
  if (node.op == Op::transpose)
    return result.transpose(inverse_permutation(node.attrs.list("order")));
  if (node.op != Op::concat) return result.reshape(graph[node.inputs[0]].shape());
  const int64_t axis = node.attrs.integer("axis");
  int64_t start = 0;
  for (const NodeId earlier : std::span(node.inputs).first(index))
    start += graph[earlier].shape()[axis];
  return result.slice(axis, start, graph[node.inputs[index]].shape()[axis]);
}

NodeId all_rows_of(const Graph& graph, const State& state) {
  const NodeId updated = graph.outputs[state.output].node;
  if (graph[updated].op != Op::slice || graph[updated].on_host) return updated;
  const NodeId all = graph[updated].inputs[0];
  const bool slides = graph[all].op == Op::concat &&
                      drops_first_rows(graph, graph[updated], graph[all].attrs.integer("axis")) &&
                      std::ranges::count(graph.outputs, all, &Output::node) == 0;
  return slides ? all : updated;
}

bool drops_first_rows(const Graph& graph, const Node& node, int64_t axis) {
  if (node.op != Op::slice) return false;
  const int64_t kept = node.shape()[axis];
  return node.attrs == Attrs{{"axis", axis},
                             {"start", graph[node.inputs[0]].shape()[axis] - kept},
                             {"count", kept}};
}

bool is_contiguous_view(const Graph& graph, const Node& node) {
  return (node.op == Op::reshape && !node.attrs.has("copy")) || is_exact_cast(graph, node);
}

StorageMap contiguous_storage(const Graph& graph) {
  StorageMap storage{.shares_state = std::vector<bool>(graph.nodes.size())};
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    storage.elided.push_back(is_contiguous_view(graph, node));
    storage.map.push_back(storage.elided[id] ? map_of_result(node, storage)
                                             : IndexMap(id, node.shape()));
  }
  return storage;
}

}  // namespace anesim::compiler
