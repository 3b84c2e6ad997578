#include "anesim/compiler/transforms/weights/cache_format.hpp"

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

int64_t elements_after(const Shape& shape, int64_t axis) {
  return element_count(std::span(shape).subspan(axis + 1));
}

/// The axis of a copy's result that is `axis` of its input, unless the copy cuts or merges that.
std::optional<int64_t> axis_through(const Node& copy, const Shape& input, int64_t axis) {
  if (copy.op == Op::transpose) return inverse_permutation(copy.attrs.list("order"))[axis];
  if (copy.op == Op::pad || copy.op == Op::windows) return std::nullopt;
  if (copy.op != Op::reshape) {
    const int64_t same = axis + copy.rank() - std::ssize(input);
    const bool is_whole =
        copy.shape()[same] == input[axis] && copy.attrs.integer("axis", -1) != same;
    return is_whole ? std::optional(same) : std::nullopt;
  }
  for (int64_t same = 0; same < copy.rank(); ++same) {
    if (copy.shape()[same] == input[axis] &&
        elements_after(copy.shape(), same) == elements_after(input, axis))
      return same;
  }
  return std::nullopt;
}

class CacheFormatter {
 public:
  CacheFormatter(const Graph& graph, NumberFormat format)
      : graph_(graph),
        format_(format),
        cache_(cache_of_nodes(graph)),
        axis_(graph.size()),
        obstacles_(graph.states.size()) {}

  Graph run(Remarks& remarks) {
    for (std::size_t state = 0; state < graph_.states.size(); ++state) start(state);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (std::size_t i = 0; i < graph_[id].inputs.size(); ++i) follow(id, i);
    }
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      if (const int cache = cache_[graph_.outputs[i].node];
          cache >= 0 && graph_.states[cache].output != i)
        obstacles_[cache] = "another output is a copy of it";
    }
    const auto obstacle = std::ranges::find_if_not(obstacles_, &std::string::empty);
    if (obstacle != obstacles_.end())
      remarks.warn(fmt::format(
          "--kv-format leaves '{}' as it is: {}",
          graph_[graph_.inputs[graph_.states[obstacle - obstacles_.begin()].input]].name,
          *obstacle));
    return with_formats();
  }

 private:
  /// A row is the last axis, unless the cache grows along that.
  void start(std::size_t state) {
    const NodeId old = graph_.inputs[graph_.states[state].input];
    const NodeId updated = graph_.outputs[graph_.states[state].output].node;
    const int64_t last = graph_[old].rank() - 1;
    if (!is_float(graph_[old].type.dtype)) obstacles_[state] = "it is not a float";
    if (last < 1 || cache_[updated] != static_cast<int>(state)) {
      obstacles_[state] = "its new value is not its old one with rows added or replaced";
      return;
    }
    axis_[old] = graph_[updated].attrs.integer("axis", -1) == last ? last - 1 : last;
    if (graph_[old].shape()[axis_[old]] == 1) obstacles_[state] = "its rows have one element";
  }

  void follow(NodeId id, std::size_t argument) {
    const Node& node = graph_[id];
    const NodeId input = node.inputs[argument];
    if (cache_[input] < 0 || !obstacles_[cache_[input]].empty()) return;
    std::string& obstacle = obstacles_[cache_[input]];
    if (cache_[id] != cache_[input]) {
      if (node.op != Op::matmul || node.on_host || argument != 1 ||
          axis_[input] < graph_[input].rank() - 2)
        obstacle = fmt::format("'{}' reads it, and not as the right operand of a matrix product",
                               graph_.label(node));
      if (cache_[id] >= 0) obstacles_[cache_[id]] = obstacle;
      return;
    }
    const std::optional<int64_t> axis = axis_through(node, graph_[input].shape(), axis_[input]);
    if (!axis || node.rank() - *axis > 4)
      obstacle = fmt::format("'{}' cuts or merges its rows", graph_.label(node));
    axis_[id] = axis.value_or(0);
  }

  Graph with_formats() const {
    Graph marked = graph_;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (cache_[id] >= 0 && obstacles_[cache_[id]].empty())
        marked.nodes[id].stored = {format_, traits_of(format_).in_blocks ? axis_[id] : 0};
    }
    return rewrite(marked, [&](Builder& b, Node node, NodeId id) -> std::optional<NodeId> {
      if (cache_[id] < 0 || node.stored == StoredAs{}) return std::nullopt;
      for (NodeId& part : node.inputs) {
        if (b[part].stored != StoredAs{}) continue;
        Node converter =
            identity_layer({.name = fmt::format("{}.{}", b[part].name, name_of(format_))}, part);
        converter.stored = node.stored;
        part = b.append(std::move(converter));
      }
      node.attrs = without_slice_hazard(node.attrs);
      return b.append(std::move(node));
    });
  }

  const Graph& graph_;
  NumberFormat format_;
  std::vector<int> cache_;
  Shape axis_;                          ///< For each node of a cache, the axis along its rows.
  std::vector<std::string> obstacles_;  ///< For each state, why it cannot have the format.
};

}  // namespace

NumberFormat parse_cache_format(std::string_view name) {
  using enum NumberFormat;
  constexpr std::array kFormats{fp16, mxint8, int4, fp8_e4m3};
  return kFormats.at(choose(lower_case(trim(name)), names("fp16", "int8", "int4", "fp8")));
}

std::vector<int> cache_of_nodes(const Graph& graph) {
  std::vector<int> cache(graph.size(), -1);
  for (std::size_t state = 0; state < graph.states.size(); ++state)
    cache[graph.inputs[graph.states[state].input]] = static_cast<int>(state);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_copy(graph[id].op) || graph[id].on_host) continue;
    for (const NodeId input : graph[id].inputs) cache[id] = std::max(cache[id], cache[input]);
  }
  return cache;
}

Graph transforms::cache_format(const Graph& graph, NumberFormat format, Remarks& remarks) {
  if (format == NumberFormat::fp16) return graph;
  if (graph.states.empty())
    remarks.warn(
        "--kv-format changed nothing: the model has no states; add --state, or use 'anesim "
        "generate'");
  return CacheFormatter(graph, format).run(remarks);
}

}  // namespace anesim::compiler
