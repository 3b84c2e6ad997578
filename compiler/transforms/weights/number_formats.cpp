#include "anesim/compiler/transforms/weights/number_formats.hpp"

#include <map>
#include <numeric>
#include <set>

#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/ir/stored_weights.hpp"
#include "anesim/compiler/transforms/layers.hpp"
#include "anesim/compiler/transforms/weights/cache_format.hpp"
#include "anesim/compiler/transforms/weights/compress.hpp"

namespace anesim::compiler {
namespace {

bool is_engine_product(const Node& node) { return is_product(node.op) && !node.on_host; }
bool is_engine_copy(const Node& node) { return is_copy(node.op) && !node.on_host; }

/// The axis of a product's argument along which it sums.
int64_t depth_axis(const Graph& graph, const Node& product, std::size_t argument) {
  const int64_t rank = graph[product.inputs[argument]].rank();
  if (product.op == Op::matmul) return rank - 1 - static_cast<int64_t>(argument);
  return argument == 0 && is_channels_last(product) ? rank - 1 : 1;
}

/// Whether the task of `layer` has `axis` of its result as an axis of its own, and so can make its
/// blocks.
bool can_write_blocks(const Node& layer, int64_t axis) {
  if (layer.on_host || !layer.epilogue.transpose.empty()) return false;
  if (is_elementwise(layer.op)) return axis >= layer.rank() - 4;
  const bool is_last = axis == layer.rank() - 1;
  if (is_row_op(layer.op)) return is_last && layer.attrs.list("axes") == Shape{axis};
  if (layer.op == Op::matmul || (layer.op == Op::conv && is_channels_last(layer))) return is_last;
  const int64_t groups = layer.attrs.integer("groups", 1);
  return (layer.op == Op::conv || layer.op == Op::pool) && axis == 1 &&
         (groups == 1 || groups == layer.shape()[1]);
}

class FormatChooser {
 public:
  FormatChooser(const Graph& graph, const WeightChoices& choices, const isa::Target& target,
                Remarks& remarks)
      : graph_(graph),
        choices_(choices),
        target_(target),
        remarks_(remarks),
        family_(graph.size()),
        cache_(cache_of_nodes(graph)) {
    std::iota(family_.begin(), family_.end(), 0);
  }

  Graph run() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (is_engine_product(graph_[id])) choose_for(id);
      if (!is_engine_copy(graph_[id])) continue;
      for (const NodeId input : graph_[id].inputs) {
        if (graph_[input].op != Op::constant) family_[family_of(input)] = family_of(id);
      }
    }
    Graph marked = with_stored_formats();
    return rewrite(marked, [&](Builder& b, Node node, NodeId id) -> std::optional<NodeId> {
      if (node.on_host) return std::nullopt;
      for (std::size_t i = 0; i < node.arguments().size(); ++i)
        node.inputs[i] = converted(b, node.inputs[i], format_read(node, id, i, b));
      if (node.stored != StoredAs{}) node.attrs = without_slice_hazard(node.attrs);
      return b.append(std::move(node));
    });
  }

 private:
  using Use = std::pair<NodeId, std::size_t>;  ///< A node, and one of its arguments.

  /// Copies move bits, so the tensors that they join form a family that has one format.
  NodeId family_of(NodeId id) {
    while (family_[id] != id) id = family_[id] = family_[family_[id]];
    return id;
  }

  /// The format of every float tensor that no product narrows.
  StoredAs usual() const {
    return {choices_.model.activations == NumberFormat::bf16 ? NumberFormat::bf16
                                                             : NumberFormat::fp16};
  }

  void choose_for(NodeId id) {
    const Node& product = graph_[id];
    // A resize or a pool that was lowered to a product is not one of the model's.
    if (graph_[product.inputs[1]].constant.is_generated() ||
        graph_[product.inputs[0]].constant.is_generated())
      return;
    const WeightChoice choice = choice_for(graph_, product, choices_);
    const NumberFormat activations = choice.activations.value_or(NumberFormat::fp16);
    std::optional<NumberFormat> right = activations;
    if (has_constant_weights(graph_, product)) {
      const bool is_streamed = product.weights && product.weights->streamed;
      const bool is_named = !choice.format.empty() && choice.format != kAutoFormat;
      if (is_streamed || is_named) right = choice.number_format();
    }
    if (product.sums_integers()) {
      if (activations != NumberFormat::fp16 || right.value_or(activations) != activations)
        remarks_.missed("number-format", {graph_.label(product)},
                        {"it is quantised to int8, and stays so"});
      return;
    }
    if (traits_of(activations).bits < 16 && !right && !std::exchange(warned_of_decoding_, true))
      remarks_.warn(
          fmt::format("layer '{}': its weights are decoded to fp16, so it multiplies at the rate "
                      "of fp16 and not "
                      "of {}; leave out --weight-format",
                      graph_.label(product), name_of(activations)));
    want({id, 0}, activations);
    want({id, 1}, right.value_or(NumberFormat::fp16));
  }

  void want(Use use, NumberFormat format) {
    const Node& product = graph_[use.first];
    const Node& operand = graph_[product.inputs[use.second]];
    if (format != NumberFormat::fp16 && !target_.engine.formats[format]) {
      refuse("{} has no {}; use --target generic, or add it to engine.formats", target_.name,
             name_of(format));
    }
    // Converting a whole KV cache in every step would cost more than it saves.
    if (is_8_bit(operand.type.dtype) || cache_[product.inputs[use.second]] >= 0) return;
    if (!traits_of(format).in_blocks) return void(wanted_[use] = {format});

    const int64_t depth = graph_[product.inputs[1]].shape()[depth_axis(graph_, product, 1)];
    const bool spans_groups = product.attrs.integer("groups", 1) > 1 && depth % kBlockLength != 0;
    if (!spans_groups && packed_length(format, depth) < depth * size_of(DType::f16)) {
      wanted_[use] = {format, depth_axis(graph_, product, use.second)};
    } else if (kept_wide_.insert(use.first).second) {
      remarks_.missed(
          "number-format", {graph_.label(product)},
          {fmt::format(
              "its depth of {} does not suit the blocks of {} in {}, so it multiplies in 16 bits",
              depth, kBlockLength, name_of(format))});
    }
  }

  /// The graph with the format of every value but the constants.
  Graph with_stored_formats() {
    // For each family, the formats that its readers need. One that takes any needs the usual one.
    std::map<NodeId, std::set<StoredAs>> needed;
    std::set<NodeId> settled;
    std::map<NodeId, int> members;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      ++members[family_of(id)];
      // Indices and truth values need the mantissa of fp16, and a KV cache may have its format
      // already.
      if (!is_float(node.type.dtype) || node.op == Op::constant || node.attrs.has("wide") ||
          node.stored != StoredAs{})
        settled.insert(family_of(id));
      for (std::size_t i = 0; !is_engine_copy(node) && i < node.inputs.size(); ++i) {
        const auto wanted = wanted_.find({id, i});
        needed[family_of(node.inputs[i])].insert(wanted != wanted_.end() ? wanted->second
                                                                         : usual());
      }
    }
    for (const Output& output : graph_.outputs) needed[family_of(output.node)].insert(usual());
    for (const State& state : graph_.states)
      needed[family_of(graph_.inputs[state.input])].insert(usual());

    Graph marked = graph_;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const NodeId family = family_of(id);
      if (settled.contains(family)) continue;
      const StoredAs only = needed[family].size() == 1 ? *needed[family].begin() : usual();
      // Blocks are made from fp16, and no view can be made of them.
      const bool is_direct = !only.in_blocks() || (members[family] == 1 && usual() == StoredAs{} &&
                                                   can_write_blocks(graph_[id], only.axis));
      marked.nodes[id].stored = is_direct ? only : usual();
    }
    return marked;
  }

  /// The format in which argument `i` of `node`, which was `id`, must be stored.
  StoredAs format_read(const Node& node, NodeId id, std::size_t i, const Builder& b) const {
    if (const auto wanted = wanted_.find({id, i}); wanted != wanted_.end()) return wanted->second;
    const Node& input = b[node.inputs[i]];
    if (input.op != Op::constant) return input.stored;
    if (is_copy(node.op)) return node.stored;
    return is_float(input.type.dtype) ? usual() : StoredAs{};
  }

  NodeId converted(Builder& b, NodeId x, const StoredAs& format) {
    if (b[x].stored == format) return x;
    const auto [entry, is_new] = conversions_.try_emplace({x, format});
    if (!is_new) return entry->second;
    Node node = b[x];
    if (!b.is_constant(x)) {
      node = identity_layer({.name = fmt::format("{}.{}", node.name, name_of(format.format))}, x);
      remarks_.missed(
          "direct-format", {b.graph().label(b[x])},
          {fmt::format("it is not stored as {} itself, so a layer of its own converts it",
                       name_of(format.format)),
           "", engine_bytes(b[x])});
    }
    node.stored = format;
    return entry->second = b.append(std::move(node));
  }

  const Graph& graph_;
  const WeightChoices& choices_;
  const isa::Target& target_;
  Remarks& remarks_;
  std::vector<NodeId> family_;  ///< A union-find forest.
  std::vector<int> cache_;
  std::map<Use, StoredAs> wanted_;
  std::set<NodeId> kept_wide_;
  bool warned_of_decoding_ = false;
  std::map<std::pair<NodeId, StoredAs>, NodeId> conversions_;
};

bool asks_for_number_format(const WeightChoice& choice) {
  return choice.activations.value_or(NumberFormat::fp16) != NumberFormat::fp16 ||
         choice.number_format().value_or(NumberFormat::fp16) != NumberFormat::fp16;
}

/// Every model must run somehow, so a target without fp16 or int8 gives a warning and no refusal.
void warn_of_missing_multipliers(const Graph& graph, const isa::Target& target, Remarks& remarks) {
  for (const Node& node : graph.nodes) {
    if (!is_engine_product(node) || target.engine.formats[arithmetic_of(graph, node)]) continue;
    return remarks.warn(
        fmt::format("layer '{}': {} has no {} multipliers, and is timed as if it had{}",
                    graph.label(node), target.name, name_of(arithmetic_of(graph, node)),
                    target.engine.formats[NumberFormat::int8]
                        ? "; add --activation-format int8, or quantise the model"
                        : ""));
  }
}

}  // namespace

Graph transforms::number_formats(Graph graph, const WeightChoices& choices,
                                 const isa::Target& target, Remarks& remarks) {
  if (asks_for_number_format(choices.model) ||
      std::ranges::any_of(choices.layers, asks_for_number_format, &WeightChoices::Entry::choice)) {
    graph = FormatChooser(graph, choices, target, remarks).run();
    if (std::ranges::count(graph.nodes, StoredAs{}, &Node::stored) == graph.size())
      remarks.warn(
          "the number format changed nothing: no product on the engine can take it; --explain says "
          "why");
  }
  warn_of_missing_multipliers(graph, target, remarks);
  return graph;
}

}  // namespace anesim::compiler
