#include "anesim/compiler/schedule/homes.hpp"

#include "anesim/compiler/passes/envelope.hpp"

namespace anesim::compiler {
namespace {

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

IndexMap moved_map(const Node& node, const Homes& homes) {
  const IndexMap& first = homes.map[node.inputs[0]];
  const Attrs& attrs = node.attrs;
  switch (node.op) {
    case Op::transpose: return first.transpose(attrs.list("order"));
    case Op::expand: return first.expand(node.shape());
    case Op::slice: {
      const IndexMap part = first.slice(attrs.integer("axis"), attrs.integer("start"),
                                        attrs.integer("count"), attrs.integer("step", 1));
      return attrs.has("width_offset") ? part.cropped() : part;
    }
    case Op::concat: {
      std::vector<IndexMap> parts;
      parts.reserve(node.inputs.size());
      for (const NodeId input : node.inputs) parts.push_back(homes.map[input]);
      return IndexMap::concat(parts, attrs.integer("axis"));
    }
    case Op::pad: return padded(first, attrs.list("pads"), homes.map[node.inputs[1]].reshape({}));
    default: return first.reshape(node.shape());
  }
}

Homes assign_homes(const Graph& graph) {
  Homes homes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool shares = node.op == Op::reshape || is_exact_cast(graph, node);
    homes.map.push_back(shares ? moved_map(node, homes) : IndexMap(id, node.shape()));
    homes.elided.push_back(shares);
  }
  return homes;
}

}  // namespace anesim::compiler
