#include "anesim/compiler/transforms/quantise/quantise.hpp"

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/ir/stored_form.hpp"
#include "anesim/compiler/transforms/layers.hpp"

namespace anesim::compiler {
namespace {

using Decoders = EnumArray<isa::Decoder, bool>;

/// A tensor of 8-bit integers, with the scale and zero point that turn them into real values.
struct QuantisedValue {
  NodeId integers = 0;
  Affine affine;
};

/// The integers that `id` reads, if it is a layer that does nothing but dequantise them.
std::optional<QuantisedValue> quantised_source(const Builder& b, NodeId id) {
  const Node& node = b[id];
  if (!node.is(UnaryFn::identity) || node.dequantise.empty() || node.epilogue != Epilogue{})
    return std::nullopt;
  return QuantisedValue{node.inputs[0], node.dequantise[0]};
}

void add_sources(Node& node, const Node& other) {
  for (const int source : other.sources) {
    if (std::ranges::count(node.sources, source) == 0) node.sources.push_back(source);
  }
}

NodeId dequantising_layer(Builder& b, const Node& node, const QuantisedValue& source) {
  Node layer = identity_layer(node, source.integers);
  layer.dequantise = {source.affine};
  return b.append(std::move(layer));
}

/// Makes one argument of `layer` read the integers directly, past the layer that dequantised them.
void read_quantised(const Builder& b, Node& layer, std::size_t argument,
                    const QuantisedValue& source) {
  add_sources(layer, b[layer.inputs[argument]]);
  layer.inputs[argument] = source.integers;
  layer.dequantise.resize(std::max(layer.dequantise.size(), argument + 1));
  layer.dequantise[argument] = source.affine;
}

/// The right operand of an integer product. Its scale, which is one number or one for each output
/// channel, is kept apart because it is applied after the sum.
struct IntegerWeight {
  QuantisedValue source;
  NodeId scale = 0;
};

/// The zero point that all blocks of a constant share, if they do.
std::optional<int64_t> common_zero(const Quantised& form) {
  if (form.symmetric) return 0;
  if (!form.zero.is_known()) return std::nullopt;
  const Shape zeros = form.zero.value().to_vector<int64_t>();
  return zeros == Shape(zeros.size(), zeros[0]) ? std::optional(zeros[0]) : std::nullopt;
}

/// The scales of a weight, shaped to broadcast along the channels of the product's result.
NodeId channel_scales(Builder& b, const Node& product, const Node& weight, const Quantised& form) {
  const int64_t axis = weight_channel_axis(b, product);
  const int64_t channels = weight.shape()[axis];
  const int64_t count = ceil_div(channels, form.block[axis]);
  const NodeId scales =
      b.constant({DType::f32, block_counts(weight.shape(), form.block)}, form.scale);
  if (count == 1) return b.reshape(scales, {});
  const NodeId repeated = b.expand(b.reshape(scales, {count, 1}), {count, form.block[axis]});
  Shape shape(product.rank() - result_channel_axis(product), 1);
  shape[0] = channels;
  return b.reshape(b.slice(b.reshape(repeated, {b[repeated].size()}), 0, 0, channels), shape);
}

/// Returns nothing if the right operand is not quantised, or if its scale changes within a sum.
std::optional<IntegerWeight> integer_weight(Builder& b, const Node& product,
                                            const Decoders& decoders) {
  if (const auto computed = quantised_source(b, product.inputs[1]))
    return IntegerWeight{{computed->integers, {1, computed->affine.zero}},
                         b.scalar(computed->affine.scale, DType::f32)};
  const Node weight = b[product.inputs[1]];
  const Quantised* form = weight.constant.quantised();
  if (form == nullptr) return std::nullopt;
  const int64_t axis = weight_channel_axis(b, product);
  const Shape counts = block_counts(weight.shape(), form->block);
  if (element_count(counts) != counts[axis]) return std::nullopt;

  b.set_origin(weight.name, {});
  const NodeId scale = channel_scales(b, product, weight, *form);
  Constant codes = form->codes.folded_from(weight.weight_name());
  if (const WeightPositions* positions = weight.constant.positions())
    codes = codes.with_positions(*positions);
  const NodeId integers = b.constant({form->dtype, weight.shape()}, codes);
  // Integers of under 8 bits stay packed only if the target can decode them. Otherwise a byte
  // for each is better than the fp16 that they would be expanded to.
  const bool packed =
      form->bits < 8 &&
      decoders[isa::WeightFormat::of(isa::AffineCodes{form->bits, 0, !form->symmetric}).decoder()];
  if (const auto zero = common_zero(*form); zero && !packed)
    return IntegerWeight{{integers, {1, *zero}}, scale};
  // With a scale of 1, the weight decoder only unpacks the integers and subtracts each channel's
  // zero point.
  const NodeId zero = form->symmetric ? b.constant(Tensor(form->dtype, counts))
                                      : b.constant({form->dtype, counts}, form->zero);
  return IntegerWeight{{b.add(Op::dequantise, {integers, b.scalar(1, DType::f32), zero},
                              {{"block", form->block}, {"bits", form->bits}})},
                       scale};
}

class Quantiser {
 public:
  Quantiser(const Graph& graph, const Decoders& decoders, Remarks& remarks)
      : graph_(graph), uses_(graph.use_counts()), decoders_(decoders), remarks_(remarks) {}

  std::optional<NodeId> operator()(Builder& b, const Node& node, NodeId id) {
    if (node.on_host || node.epilogue.requantise || !node.dequantise.empty()) return std::nullopt;
    const NodeId x = node.inputs[0];
    if (node.op == Op::cast && is_8_bit(b.dtype(x))) return dequantising_layer(b, node, {x});
    if (const auto affine = affine_of(b, node)) {
      if (node.op == Op::dequantise) return dequantising_layer(b, node, {x, *affine});
      return quantise_value(b, node, *affine, x, graph_[id].inputs[0]);
    }
    if (is_movement(node.op)) return move_integers(b, node);
    if (node.op == Op::conv || node.op == Op::matmul) return product_layer(b, node);
    if (!is_compute(node.op)) return std::nullopt;
    return planar_layer(b, node);
  }

 private:
  /// Applies the quantise `node` to `x`, whose id in the original graph is `old`.
  NodeId quantise_value(Builder& b, const Node& node, const Affine& affine, NodeId x, NodeId old) {
    const DType dtype = node.type.dtype;
    if (b.is_constant(x))
      return b.add(Op::quantise, {x, node.inputs[1], node.inputs[2]}, node.attrs);
    // Quantising each part of a concatenation lets its producer write the integers in place.
    if (b[x].op == Op::concat && !b[x].on_host && uses_[old] == 1) {
      Node concat = b[x];
      for (std::size_t i = 0; i < concat.inputs.size(); ++i)
        concat.inputs[i] = quantise_value(b, node, affine, concat.inputs[i], graph_[old].inputs[i]);
      concat.name = node.name;
      return b.append(std::move(concat));
    }
    const auto source = quantised_source(b, x);
    const bool narrow = node.attrs.integer("bits", 8) < 8;
    if (source && source->affine == affine && b.dtype(source->integers) == dtype && !narrow)
      return source->integers;

    Node layer = identity_layer(node, x);
    // The requantise stage saturates at 8 bits, so a narrower range needs a clip before it.
    if (narrow) {
      const auto value = [&](int64_t integer) {
        return static_cast<float>(integer - affine.zero) * affine.scale;
      };
      layer.epilogue.post = {UnaryFn::clip, value(quantised_range(node).low),
                             value(quantised_range(node).high)};
    }
    if (source) read_quantised(b, layer, 0, *source);
    layer.epilogue.requantise = affine;
    layer.type.dtype = dtype;
    return b.append(std::move(layer));
  }

  /// Applies a reshape, concatenation or the like to the integers and dequantises its result, so
  /// that a consumer can take over the dequantisation. All inputs must be quantised alike.
  static std::optional<NodeId> move_integers(Builder& b, Node node) {
    const auto first = quantised_source(b, node.inputs[0]);
    if (!first) return std::nullopt;
    const DType dtype = b.dtype(first->integers);
    const Node dequantise = b[node.inputs[0]];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const auto source = quantised_source(b, node.inputs[i]);
      if (node.op == Op::pad && i == 1 && b.scalar_value(node.inputs[i]) == 0) {
        node.inputs[i] = b.scalar(static_cast<double>(first->affine.zero), dtype);
      } else if (source && source->affine == first->affine && b.dtype(source->integers) == dtype) {
        node.inputs[i] = source->integers;
      } else {
        return std::nullopt;
      }
    }
    return dequantising_layer(b, dequantise, {b.append(std::move(node)), first->affine});
  }

  std::optional<NodeId> planar_layer(Builder& b, Node node) {
    const bool elementwise = node.op == Op::binary || node.op == Op::select;
    for (std::size_t i = 0; i < (elementwise ? node.arguments().size() : 1); ++i) {
      if (const auto source = quantised_source(b, node.inputs[i]))
        read_quantised(b, node, i, *source);
    }
    if (node.dequantise.empty()) return std::nullopt;
    remarks_.applied("reads-codes", {b.graph().label(node)},
                     {"it dequantises as it reads", "", engine_bytes(b[node.inputs[0]])});
    return b.append(std::move(node));
  }

  std::optional<NodeId> product_layer(Builder& b, Node node) {
    const auto x = quantised_source(b, node.inputs[0]);
    const auto weight =
        x && node.epilogue == Epilogue{} ? integer_weight(b, node, decoders_) : std::nullopt;
    if (!x || !weight) {
      explain_miss(b, node, x.has_value());
      // An fp16 product can still read integers directly: any on the right, such as a KV cache, and
      // on the left if their scale is 1.
      if (x && x->affine.scale == 1) read_quantised(b, node, 0, *x);
      if (const auto right = quantised_source(b, node.inputs[1]))
        read_quantised(b, node, 1, *right);
      if (node.dequantise.empty()) return std::nullopt;
      return b.append(std::move(node));
    }
    read_quantised(b, node, 0, {x->integers, {1, x->affine.zero}});
    read_quantised(b, node, 1, weight->source);
    node.attrs.set({"integer", 1});
    b.set_origin(node.name + ".gain", {});
    node.inputs.push_back(b.with_scalar(BinaryFn::mul, weight->scale, x->affine.scale));
    node.epilogue.has_gain = true;
    remarks_.applied("int8-product", {b.graph().label(node)},
                     {"it sums codes in int32, and both scales go into its gain", "",
                      engine_bytes(b[node.inputs[0]]) + engine_bytes(b[node.inputs[1]])});
    return b.append(std::move(node));
  }

  void explain_miss(const Builder& b, const Node& node, bool left_is_quantised) {
    const bool right_is_quantised = b[node.inputs[1]].constant.quantised() != nullptr ||
                                    quantised_source(b, node.inputs[1]).has_value();
    if (!left_is_quantised && !right_is_quantised) return;
    Remarks::Detail detail{"its first operand is not 8-bit codes with one known scale",
                           "quantise its activations statically, per tensor", engine_bytes(node)};
    if (left_is_quantised && right_is_quantised) {
      detail.message = "its weight's scale changes within a sum";
      detail.remedy = "quantise its weight per tensor or per output channel";
    } else if (left_is_quantised) {
      detail.message = "its second operand has no codes with a scale for each output channel";
      detail.remedy = "quantise it too, per tensor or per output channel";
    }
    detail.message += ", so it multiplies in fp16";
    remarks_.missed("int8-product", {b.graph().label(node)}, std::move(detail));
  }

  const Graph& graph_;
  std::vector<int> uses_;
  const Decoders& decoders_;
  Remarks& remarks_;
};

}  // namespace

Graph transforms::quantise(const Graph& graph, const Decoders& decoders, Remarks& remarks) {
  return rewrite(graph, Quantiser(graph, decoders, remarks));
}

}  // namespace anesim::compiler
