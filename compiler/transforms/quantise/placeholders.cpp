#include "anesim/compiler/transforms/quantise/placeholders.hpp"

#include <map>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

bool is_product(const Node& node) { return node.op == Op::conv || node.op == Op::matmul; }

/// Whether ONNX Runtime quantises the operands and the result of such an operator.
bool is_quantised_operator(const Node& node) {
  const bool global_pool = node.is(ReduceFn::mean) && node.rank() > 3 &&
                           node.attrs.list("axes") == axis_range(2, node.rank());
  return is_product(node) || global_pool || node.op == Op::pool || node.op == Op::select ||
         node.op == Op::softmax || node.op == Op::layer_norm || node.is(BinaryFn::add) ||
         node.is(BinaryFn::mul) || node.is(UnaryFn::sigmoid) || node.is(UnaryFn::leaky_relu);
}

/// The rule for `rewrite`. A chain is a quantised operator and the nodes after it that ONNX Runtime
/// treats as part of it, such as a bias and a ReLU. Only its operands and its end are quantised.
class PlaceholderInserter {
 public:
  explicit PlaceholderInserter(const Graph& graph)
      : graph_(graph), only_reader_(graph.size(), -1), chain_start_(graph.size(), -1) {
    const std::vector<int> uses = graph.use_counts();
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId input : graph[id].inputs) {
        if (uses[input] == 1) only_reader_[input] = id;
      }
    }
  }

  std::optional<NodeId> operator()(Builder& b, Node node, NodeId id) {
    if (node.on_host || !is_float(node.type.dtype)) return std::nullopt;
    if (chain_start_[id] >= 0) return quantised_at_chain_end(b, b.append(std::move(node)), id);
    // ONNX Runtime would see the sigmoid and the product that `recognize` has joined.
    if (node.is(UnaryFn::silu) && node.sources.size() > 1) {
      const NodeId x = round_trip(b, node.inputs[0]);
      return round_trip(b, b.binary(BinaryFn::mul, x, round_trip(b, b.unary(UnaryFn::sigmoid, x))));
    }
    // A concatenation with a model input may append to a cache, whose old rows must stay as floats.
    const bool joins_quantised =
        node.op == Op::concat &&
        std::ranges::any_of(node.inputs, [&](NodeId part) { return is_dequantised(b, part); }) &&
        std::ranges::none_of(node.inputs, [&](NodeId part) { return is_part_of_input(b, part); });
    if (!is_quantised_operator(node) && !joins_quantised) return std::nullopt;
    for (std::size_t i = 0; i < node.arguments().size(); ++i)
      node.inputs[i] = round_trip(b, node.inputs[i]);
    if (is_product(node) && b.is_constant(node.inputs[1]))
      node.inputs[1] = quantised_weights(b, node);
    chain_start_[id] = id;
    return quantised_at_chain_end(b, b.append(std::move(node)), id);
  }

 private:
  static bool is_part_of_input(const Builder& b, NodeId x) {
    return b[b[x].op == Op::slice ? b[x].inputs[0] : x].op == Op::input;
  }

  static bool is_dequantised(const Builder& b, NodeId x) {
    while (is_movement(b[x].op) && b[x].op != Op::concat && !b[x].on_host) x = b[x].inputs[0];
    return b[x].op == Op::dequantise;
  }

  /// Quantises `x` and dequantises it again, unless that has been done already.
  NodeId round_trip(Builder& b, NodeId x) {
    if (b.is_constant(x) || !is_float(b.dtype(x)) || is_dequantised(b, x)) return x;
    if (const auto found = round_trips_.find(x); found != round_trips_.end()) return found->second;
    // Each tensor gets a different scale, as it would from calibration, so that a concatenation is
    // charged for rescaling its parts.
    const NodeId scale = b.scalar(static_cast<double>(round_trips_.size() + 2), DType::f32);
    const NodeId zero = b.scalar(0, DType::i8);
    // A converter has a name of its own, so that a pin on the operator's name finds the operator.
    const std::string name = b[x].name + ".int8";
    const NodeId integers =
        b.append({.op = Op::quantise, .inputs = {x, scale, zero}, .name = name});
    return round_trips_[x] =
               b.append({.op = Op::dequantise, .inputs = {integers, scale, zero}, .name = name});
  }

  static NodeId quantised_weights(Builder& b, const Node& product) {
    const Node weight = b[product.inputs[1]];
    if (weight.constant.quantised() != nullptr) return product.inputs[1];
    const Constant absent =
        Constant::missing(weight.name, "--activation-format int8 only times a model");
    Shape block = weight.shape();
    block[weight_channel_axis(b, product)] = 1;
    return b.append({.op = Op::constant,
                     .type = weight.type,
                     .constant = absent.stored_as(Quantised{absent, absent, absent, block})
                                     .folded_from(weight.weight_name()),
                     .name = weight.name});
  }

  /// Whether the reader of `id` is in the same chain: both come from one operator of the model, or
  /// the reader is a batch norm that ONNX Runtime folds, or a ReLU that saturation replaces.
  bool chain_continues(NodeId id) const {
    if (only_reader_[id] < 0) return false;
    const Node& reader = graph_[only_reader_[id]];
    const bool others_are_constants = std::ranges::all_of(reader.inputs, [&](NodeId input) {
      return input == id || graph_[input].op == Op::constant;
    });
    if (reader.on_host || !is_float(reader.type.dtype) || is_product(reader) ||
        !others_are_constants)
      return false;
    return graph_.label(reader) == graph_.label(graph_[id]) || reader.is(UnaryFn::relu) ||
           reader.is(UnaryFn::clip) ||
           (reader.op == Op::binary && graph_[chain_start_[id]].op == Op::conv);
  }

  NodeId quantised_at_chain_end(Builder& b, NodeId result, NodeId id) {
    if (!chain_continues(id)) return round_trip(b, result);
    chain_start_[only_reader_[id]] = chain_start_[id];
    return result;
  }

  const Graph& graph_;
  std::vector<NodeId> only_reader_;  ///< For each node, its one consumer, or else -1.
  std::vector<NodeId> chain_start_;  ///< For each node, the first node of its chain, or else -1.
  std::map<NodeId, NodeId> round_trips_;
};

}  // namespace

Graph with_placeholder_quantisation(const Graph& graph, Remarks& remarks) {
  if (std::ranges::count(graph.nodes, Op::quantise, &Node::op) > 0) {
    remarks.missed("activation-format", {},
                   {"the model quantises its activations itself, so it is timed as it is"});
    remarks.warn(
        "--activation-format int8 changed nothing: the model quantises its activations itself");
    return graph;
  }
  remarks.applied("activation-format", {},
                  {"the model is timed as if quantised to int8, with a scale for each channel of "
                   "a weight"});
  Graph result = rewrite(graph, PlaceholderInserter(graph));
  if (std::ranges::count(result.nodes, Op::quantise, &Node::op) == 0)
    remarks.warn(
        "--activation-format int8 changed nothing: a quantiser would leave all of this model's "
        "operators in floats");
  for (Output& output : result.outputs) {
    if (is_8_bit(output.dtype) && result[output.node].op == Op::dequantise)
      output.node = result[output.node].inputs[0];
  }
  return without_dead_nodes(std::move(result));
}

}  // namespace anesim::compiler
