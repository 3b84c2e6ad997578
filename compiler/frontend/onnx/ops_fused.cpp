// The norms, activations and products that ONNX Runtime's optimisers fuse.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/elementwise.hpp"
#include "anesim/compiler/frontend/ops/gather.hpp"
#include "anesim/compiler/frontend/ops/norms.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"

namespace anesim::compiler {
namespace {

NodeId plus_input(const Call& call, NodeId x, std::size_t index) {
  return call.has(index) ? call.b.binary(BinaryFn::add, x, call.in(index)) : x;
}

Outputs skip_norm(Call& call, bool is_simplified) {
  Builder& b = call.b;
  const NodeId sum =
      b.binary(BinaryFn::add, plus_input(call, call.in(), is_simplified ? 3 : 4), call.in(1));
  const Shape axes{call.axis(-1)};
  const double epsilon = call.real("epsilon", 1e-12);
  const NodeId y = is_simplified
                       ? ops::rms_norm(b, sum, axes, epsilon, {call.in(2)})
                       : ops::layer_norm(b, sum, axes, epsilon, {call.in(2), call.optional_in(3)});
  const auto statistics = ops::norm_statistics(b, sum, axes, epsilon);
  return {y, statistics.mean, statistics.inverse_deviation, sum};
}

Outputs embed_norm(Call& call) {
  Builder& b = call.b;
  const Shape shape = b.shape(call.in());
  if (shape.size() != 2) refuse("it takes tokens of [batch, positions]");
  const NodeId positions = call.has(8) ? call.in(8) : ops::iota(b, shape[1], 0, 1);
  NodeId sum = ops::gather(b, call.in(2), call.in(), 0);
  sum = b.binary(BinaryFn::add, sum, ops::gather(b, call.in(3), positions, 0));
  if (call.has(1)) sum = b.binary(BinaryFn::add, sum, ops::gather(b, call.in(4), call.in(1), 0));
  const NodeId lengths = call.has(7)
                             ? b.reshape(b.reduce(ReduceFn::sum, call.in(7), {1}), {shape[0]})
                             : b.expand(b.scalar(0, DType::i32), {shape[0]});
  return {
      ops::layer_norm(b, sum, {2}, call.real("epsilon", 1e-12), {call.in(5), call.optional_in(6)}),
      lengths, sum};
}

/// The parameters that a model leaves out are 0.
NodeId fused_activation(const Call& call, NodeId x, std::vector<double> parameters) {
  using enum UnaryFn;
  parameters.resize(2);
  const auto fn = call.choice<UnaryFn>("activation", "",
                                       {{"", identity},
                                        {"Relu", relu},
                                        {"Sigmoid", sigmoid},
                                        {"Tanh", tanh},
                                        {"LeakyRelu", leaky_relu},
                                        {"Clip", clip},
                                        {"HardSigmoid", hard_sigmoid},
                                        {"HardSwish", hard_swish},
                                        {"Elu", elu},
                                        {"Softplus", softplus}});
  return call.b.unary({fn, static_cast<float>(parameters[0]), static_cast<float>(parameters[1])},
                      x);
}

Outputs fused_conv(Call& call) {
  NodeId y = convolution(call, call.in(), call.in(1));
  if (call.has(2)) y = ops::add_channel_bias(call.b, y, call.in(2));
  return {fused_activation(call, plus_input(call, y, 3), call.reals("activation_params"))};
}

Outputs fused_matmul(Call& call) {
  Builder& b = call.b;
  const auto operand = [&](std::size_t index, const std::string& side) {
    NodeId x = call.in(index);
    if (b.rank(x) < 2) return x;
    Shape order = axis_range(0, b.rank(x));
    if (call.flag("transBatch" + side))
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    x = b.transpose(x, order);
    return call.flag("trans" + side) ? b.swap_last_axes(x) : x;
  };
  const NodeId left = operand(0, "A");
  return {b.with_scalar(BinaryFn::mul, product(call, left, operand(1, "B")),
                        call.attrs.real("alpha", 1))};
}

}  // namespace

void add_fused_operators(OperatorTable& table) {
  const std::string domain = "com.microsoft.";
  table[domain + "SkipLayerNormalization"] = [](Call& call) { return skip_norm(call, false); };
  table[domain + "SkipSimplifiedLayerNormalization"] = [](Call& call) {
    return skip_norm(call, true);
  };
  table["SimplifiedLayerNormalization"] = table.at("RMSNormalization");
  table[domain + "EmbedLayerNormalization"] = embed_norm;
  for (const auto& [name, fn] :
       {std::pair("BiasGelu", UnaryFn::gelu), std::pair("FastGelu", UnaryFn::gelu_tanh)})
    table[domain + name] = [fn = fn](Call& call) {
      return Outputs{call.b.unary(fn, plus_input(call, call.in(), 1))};
    };
  table[domain + "QuickGelu"] = [](Call& call) {
    return Outputs{ops::swish(call.b, call.in(), call.real("alpha", 1.702))};
  };
  table[domain + "FusedConv"] = fused_conv;
  table[domain + "FusedMatMul"] = fused_matmul;
  table[domain + "FusedGemm"] = [](Call& call) {
    const NodeId y = ops::gemm(call.b, call.in(), call.in(1), call.optional_in(2),
                               gemm_options(call), call.macs);
    return Outputs{fused_activation(
        call, y, {call.real("activation_alpha", 0), call.real("activation_beta", 0)})};
  };
}

}  // namespace anesim::compiler
