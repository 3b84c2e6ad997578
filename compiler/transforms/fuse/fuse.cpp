#include "anesim/compiler/transforms/fuse/fuse.hpp"

#include <set>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/transforms/fuse/epilogue_op.hpp"
#include "anesim/compiler/transforms/fuse/input_stages.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

/// The axis of the shape `to` that `axis` of `from` becomes in a reshape, if it survives whole.
std::optional<int64_t> axis_after_reshape(const Shape& from, int64_t axis, const Shape& to) {
  const int64_t stride = dense_strides(from)[axis];
  const Shape strides = dense_strides(to);
  for (int64_t i = 0; i < std::ssize(to); ++i) {
    if (to[i] == from[axis] && strides[i] == stride) return i;
  }
  return std::nullopt;
}

/// Reshapes the gain and offset of `op`, which suit a tensor of `rank`, to suit one of `shape`.
/// `map_axis` gives the new place of an axis, and if it gives nothing this returns false.
template <class MapAxis>
bool realign_constants(Builder& b, EpilogueOp& op, int64_t rank, const Shape& shape,
                       MapAxis map_axis) {
  for (std::optional<NodeId>* constant : {&op.gain, &op.offset}) {
    if (!*constant) continue;
    const int64_t axis = varying_axis(b[**constant].shape(), rank).value_or(-1);
    Shape aligned;
    if (axis >= 0) {
      const std::optional<int64_t> new_axis = map_axis(axis);
      if (!new_axis) return false;
      aligned.assign(shape.size() - *new_axis, 1);
      aligned[0] = shape[*new_axis];
    }
    *constant = b.reshape(**constant, aligned);
  }
  return true;
}

/// Whether the layer's gain and offset may vary along `axis`. Those of a product follow its output
/// channels. Those of any other layer may follow any axis, as long as they share it.
bool takes_constants_along(const Builder& b, const Node& layer, int64_t axis) {
  if (layer.op == Op::matmul || layer.op == Op::conv) return axis == result_channel_axis(layer);
  return std::ranges::all_of(std::span(layer.inputs).subspan(layer.arguments().size()),
                             [&](NodeId constant) {
                               const auto used = varying_axis(b[constant].shape(), layer.rank());
                               return used == -1 || used == axis;
                             });
}

/// Makes room for another activation or a gain-offset, and returns false if there is none. The
/// `post` stage has to be empty for either, so an activation there moves to `pre` if the stages
/// before it are unused. A unary layer's own function occupies `pre`.
bool free_post_stage(Node& layer) {
  Epilogue& epilogue = layer.epilogue;
  if (epilogue.post.is_identity()) return true;
  if (epilogue.has_gain || epilogue.has_offset || !epilogue.pre.is_identity() ||
      layer.op == Op::unary)
    return false;
  epilogue.pre = std::exchange(epilogue.post, {});
  return true;
}

/// Puts `op`, which restates `node`, into the epilogue of `layer`. Returns the reason if it cannot.
/// Elementwise stages commute with a transpose, so they may enter ahead of one that is there.
std::optional<std::string> fill_stage(Builder& b, Node& layer, EpilogueOp& op, const Node& node) {
  Shape& order = layer.epilogue.transpose;
  const auto full = [&] {
    return fmt::format("the slots of '{}' are full", b.graph().label(layer));
  };
  const auto axis_before_transpose = [&](int64_t axis) {
    const int64_t inner = order.empty() ? axis : order[axis];
    return takes_constants_along(b, layer, inner) ? std::optional(inner) : std::nullopt;
  };
  switch (op.stage) {
    case EpilogueStage::activation:
      if (!free_post_stage(layer)) return full();
      layer.epilogue.post = op.activation;
      break;
    case EpilogueStage::gain_offset:
      if (!free_post_stage(layer)) return full();
      if (!realign_constants(b, op, layer.rank(), layer.inner_shape(), axis_before_transpose))
        return fmt::format("its constant does not follow the channels of '{}'",
                           b.graph().label(layer));
      add_gain_offset(b, layer, op);
      break;
    case EpilogueStage::transpose:
      order = order.empty() ? op.transpose : permuted(order, op.transpose);
      break;
    case EpilogueStage::requantise:
      layer.epilogue.requantise = op.requantise;
      layer.type.dtype = node.type.dtype;
      break;
  }
  return std::nullopt;
}

/// The rule for `rewrite`. It never changes a layer in place: it appends a copy with one more stage
/// filled, and `rewrite` drops the old layer, which has then lost its only consumer.
class Fuser {
 public:
  Fuser(const Graph& graph, Remarks& remarks) : uses_(graph.use_counts()), remarks_(remarks) {
    for (const State& state : graph.states) {
      if (graph[graph.outputs[state.output].node].op == Op::update)
        weights_.insert(graph[graph.inputs[state.input]].name);
    }
  }

  std::optional<NodeId> operator()(Builder& b, const Node& node, NodeId id) {
    mark_trained(b);
    const auto op = as_epilogue_op(b, node, is_trained_);
    const NodeId result = op ? fuse_or_keep(b, *op, node) : start_layer(b, node);
    is_shared_.resize(b.graph().nodes.size());
    is_shared_[result] = uses_[id] > 1;
    return result;
  }

 private:
  void mark_trained(const Builder& b) {
    const auto is_trained = [&](NodeId id) -> bool { return is_trained_[id]; };
    for (const Node& node : std::span(b.graph().nodes).subspan(is_trained_.size())) {
      const bool from_weights =
          is_float(node.type.dtype) && std::ranges::any_of(node.inputs, is_trained) &&
          std::ranges::all_of(node.inputs,
                              [&](NodeId id) { return is_trained(id) || b.is_constant(id); });
      is_trained_.push_back(node.op == Op::input ? weights_.contains(node.name) : from_weights);
    }
  }

  /// Adds a node that no epilogue can compute.
  NodeId start_layer(Builder& b, Node node) {
    if (node.on_host) return b.append(std::move(node));
    fuse_input_stages(b, node, remarks_);
    if (node.op == Op::binary && !b.is_constant(node.inputs[0]) && !b.is_constant(node.inputs[1])) {
      remarks_.missed(
          "two-live-inputs", {b.graph().label(node)},
          {"an operator with two live inputs stays a layer of its own", "", engine_bytes(node)});
    }
    return b.append(std::move(node));
  }

  NodeId fuse_or_keep(Builder& b, const EpilogueOp& op, const Node& node) {
    if (const auto fused = fuse_into_producer(b, op, node)) return *fused;
    if (op.stage != EpilogueStage::gain_offset) return b.append(node);

    // As the gain-offset of an identity layer, the arithmetic keeps its constants in fp32, and
    // later gains, offsets and an activation can join it.
    Node layer = identity_layer(node, op.input);
    if (is_8_bit(b.dtype(op.input)))
      layer.dequantise = {node.reading_of(node.inputs[0] == op.input ? 0 : 1)};
    add_gain_offset(b, layer, op);
    return b.append(std::move(layer));
  }

  /// Computes `op`, which restates `node`, in the layer that produces its input. Returns the value
  /// that replaces `node`, or nothing if that is not possible.
  std::optional<NodeId> fuse_into_producer(Builder& b, EpilogueOp op, const Node& node) {
    Node producer = b[op.input];
    const bool transposes = op.stage == EpilogueStage::transpose;
    const bool can_swap =
        (producer.op == Op::reshape || producer.op == Op::transpose) && !transposes;
    // Once a layer requantises its result, only a transpose can still join it.
    const bool accepts =
        is_float(producer.type.dtype) || (producer.epilogue.requantise && transposes);
    if ((!is_compute(producer.op) && !can_swap) || producer.on_host || !accepts)
      return std::nullopt;
    if (is_shared_[op.input])
      return explain_miss(b, node,
                          "its input has another consumer, which needs the value as it is");
    if (can_swap) return fuse_past_movement(b, std::move(op), node, std::move(producer));

    if (const auto obstacle = fill_stage(b, producer, op, node))
      return explain_miss(b, node, *obstacle);
    const std::string_view stage = name_of(op.stage);
    for (const int source : node.sources) {
      if (std::ranges::count(producer.sources, source) > 0) continue;
      producer.sources.push_back(source);
      remarks_.applied(
          stage, {b.graph().sources[source].name},
          {fmt::format("it runs in the {} slot of '{}'", stage, b.graph().label(producer)), "",
           engine_bytes(node)});
    }
    producer.name = node.name;
    return b.append(std::move(producer));
  }

  /// Turns `op(movement(x))` into `movement(op(x))`, where `movement` is a reshape or a transpose,
  /// if the producer of x can then take `op`.
  std::optional<NodeId> fuse_past_movement(Builder& b, EpilogueOp op, const Node& node,
                                           Node movement) {
    op.input = movement.inputs[0];
    const Shape inner = b.shape(op.input);
    const auto inner_axis = [&](int64_t axis) {
      return movement.op == Op::reshape ? axis_after_reshape(movement.shape(), axis, inner)
                                        : movement.attrs.list("order")[axis];
    };
    if (!realign_constants(b, op, movement.rank(), inner, inner_axis)) return std::nullopt;
    const auto fused = fuse_into_producer(b, std::move(op), node);
    if (!fused) return std::nullopt;
    movement.inputs[0] = *fused;
    movement.name = node.name;
    return b.append(std::move(movement));
  }

  std::optional<NodeId> explain_miss(const Builder& b, const Node& node,
                                     const std::string& obstacle) {
    remarks_.missed("epilogue", b.graph().source_names(node),
                    {"it stays a layer of its own: " + obstacle, "", engine_bytes(node)});
    return std::nullopt;
  }

  std::vector<int> uses_;  ///< For each node of the original graph, the number of its consumers.
  Remarks& remarks_;
  std::vector<bool> is_shared_;    ///< For each node of the new graph, whether it has several.
  std::set<std::string> weights_;  ///< The inputs that a step of training updates.
  std::vector<bool> is_trained_;
};

}  // namespace

Graph transforms::fuse(const Graph& graph, Remarks& remarks) {
  return rewrite(graph, Fuser(graph, remarks));
}

}  // namespace anesim::compiler
