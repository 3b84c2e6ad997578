#include "anesim/compiler/transforms/layers.hpp"

#include <cmath>

#include "anesim/compiler/ir/ops.hpp"

namespace anesim::compiler {

std::string describe_stages(const Graph& graph, const Node& node) {
  const Epilogue& epilogue = node.epilogue;
  std::vector<std::string> stages;
  if (node.sums_integers()) {
    stages.emplace_back("int8");
  } else if (!node.dequantise.empty()) {
    stages.emplace_back("dequantise");
  }
  if (std::ranges::any_of(node.attrs.list("pads", {}), [](int64_t pad) { return pad > 0; }))
    stages.emplace_back("remap");
  const auto is_smaller = [&](NodeId argument) { return graph[argument].size() < node.size(); };
  if ((node.op == Op::binary || node.op == Op::select) &&
      std::ranges::any_of(node.arguments(), is_smaller))
    stages.emplace_back("broadcast");
  if (!epilogue.pre.is_identity()) stages.emplace_back(name_of(epilogue.pre.fn));
  if (epilogue.has_gain || epilogue.has_offset) stages.emplace_back("gain-offset");
  if (!epilogue.post.is_identity()) stages.emplace_back(name_of(epilogue.post.fn));
  if (!epilogue.transpose.empty()) stages.emplace_back("transpose");
  if (epilogue.requantise) stages.emplace_back("requantise");
  if (node.stored != StoredAs{})
    stages.push_back(fmt::format("to {}", name_of(node.stored.format)));
  return join(stages, ", ");
}

Node identity_layer(const Node& node, NodeId x) {
  return {.op = Op::unary,
          .inputs = {x},
          .attrs = {{"fn", std::string("identity")}},
          .name = node.name,
          .sources = node.sources};
}

bool is_exact_cast(const Graph& graph, const Node& node) {
  if (node.op != Op::cast || !is_float(node.type.dtype)) return false;
  const DType from = graph[node.inputs[0]].type.dtype;
  return (is_float(from) && node.type.dtype != DType::bf16) || size_of(from) == 1;
}

std::optional<Affine> affine_of(const Builder& b, const Node& node) {
  if (node.op != Op::quantise && node.op != Op::dequantise) return std::nullopt;
  const DType real = node.op == Op::quantise ? b.dtype(node.inputs[0]) : node.type.dtype;
  if (!is_float(real) || !is_8_bit(b.dtype(node.inputs[2]))) return std::nullopt;
  const auto scale = b.scalar_value(node.inputs[1]);
  const auto zero = b.scalar_value(node.inputs[2]);
  if (!scale || !zero || !(*scale > 0) || std::isinf(*scale)) return std::nullopt;
  return Affine{static_cast<float>(*scale), static_cast<int64_t>(*zero)};
}

NumberFormat arithmetic_of(const Graph& graph, const Node& product) {
  if (product.sums_integers()) return NumberFormat::int8;
  const NumberFormat left = graph[product.inputs[0]].stored.format;
  const NumberFormat right = graph[product.inputs[1]].stored.format;
  return traits_of(right).bits > traits_of(left).bits ? right : left;
}

Attrs without_slice_hazard(const Attrs& attrs) {
  Attrs kept;
  for (const Attr& attr : attrs) {
    if (attr.name != "width_offset") kept.set(attr);
  }
  return kept;
}

int64_t weight_channel_axis(const Builder& b, const Node& product) {
  return product.op == Op::conv ? 0 : b.rank(product.inputs[1]) - 1;
}

int64_t result_channel_axis(const Node& product) {
  return product.op == Op::conv && !is_channels_last(product) ? 1 : product.rank() - 1;
}

}  // namespace anesim::compiler
