// Normalisations and softmaxes.

#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/norms.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"

namespace anesim::compiler {
namespace {

double epsilon_of(const Call& call) { return call.real("epsilon", 1e-5); }

/// The running variance is the unbiased one, as it is in PyTorch.
NodeId norm_over_batch(Call& call) {
  Builder& b = call.b;
  const NodeId x = call.in();
  Shape axes = axis_range(2, b.rank(x));
  axes.insert(axes.begin(), 0);
  const NodeId mean = b.reduce(ReduceFn::mean, x, axes);
  const int64_t count = b[x].size() / b[mean].size();
  if (count < 2) refuse("--batch-norm batch needs more than one value of each channel");
  const NodeId variance = b.add(
      Op::reduce, {x, mean}, {{"fn", std::string(name_of(ReduceFn::mean_square))}, {"axes", axes}});
  const auto keep_running = [&](std::size_t index, NodeId statistic) {
    const Node start = b[call.in(index)];
    const std::string name = call.node.inputs[index] + kRunning;
    if (start.op != Op::constant || b.graph().initial.contains(name))
      refuse(
          "--batch-norm batch needs its statistics as initializers of its own; export the model "
          "without optimising it");
    const NodeId old = b.parameter(name, {DType::f32, start.shape()}, start.constant);
    call.updates[old] = b.add(Op::update, {old, b.reshape(statistic, start.shape())},
                              {{"fn", std::string(name_of(UpdateFn::running))},
                               {"momentum", call.attrs.real("momentum", 0.9)}});
  };
  keep_running(3, mean);
  keep_running(4, b.with_scalar(BinaryFn::mul, variance,
                                static_cast<double>(count) / static_cast<double>(count - 1)));
  return ops::layer_norm(
      b, x, axes, epsilon_of(call),
      {ops::along_axis(b, call.in(1), 1, b.rank(x)), ops::along_axis(b, call.in(2), 1, b.rank(x))});
}

Outputs batch_norm(Call& call) {
  if (call.options.batch_statistics) return {norm_over_batch(call)};
  // Before opset 14, asking for the statistics as outputs meant training.
  const bool gives_statistics =
      std::ranges::any_of(std::span(call.node.outputs).subspan(1),
                          [](const std::string& name) { return !name.empty(); });
  if (call.flag("training_mode") || (call.opset < 14 && gives_statistics))
    refuse(
        "it is in training mode; export the model for inference, or train it with --batch-norm "
        "batch");
  if (!call.flag("spatial", true) && call.b.rank(call.in(1)) > 1)
    refuse("statistics for each position (spatial=0) ended with opset 8; use Mul and Add");
  return {ops::batch_norm(call.b, call.in(), {call.in(1), call.in(2), call.in(3), call.in(4)},
                          epsilon_of(call))};
}

Outputs instance_norm(Call& call) {
  return {ops::instance_norm(call.b, call.in(), epsilon_of(call), {call.in(1), call.in(2)})};
}

Outputs group_norm(Call& call) {
  return {ops::group_norm(call.b, call.in(), call.attrs.integer("num_groups"), epsilon_of(call),
                          {call.in(1), call.in(2)})};
}

Shape trailing_axes(const Call& call) { return axis_range(call.axis(-1), call.b.rank(call.in())); }

Outputs layer_norm(Call& call) {
  const Shape axes = trailing_axes(call);
  const NodeId y =
      ops::layer_norm(call.b, call.in(), axes, epsilon_of(call), {call.in(1), call.optional_in(2)});
  if (!call.wants(1) && !call.wants(2)) return {y};
  const auto statistics = ops::norm_statistics(call.b, call.in(), axes, epsilon_of(call));
  return {y, statistics.mean, statistics.inverse_deviation};
}

Outputs rms_norm(Call& call) {
  return {ops::rms_norm(call.b, call.in(), trailing_axes(call), epsilon_of(call),
                        {call.in(1), call.optional_in(2)})};
}

Outputs lp_norm(Call& call) {
  const int64_t p = call.attrs.integer("p", 2);
  if (p != 1 && p != 2) refuse("its p must be 1 or 2, not {}", p);
  const auto normalise = p == 2 ? ops::l2_normalise : ops::l1_normalise;
  return {normalise(call.b, call.in(), call.axis(-1))};
}

Outputs mean_variance_norm(Call& call) {
  const int64_t rank = call.b.rank(call.in());
  Shape axes = ops::resolve_axes(call.attrs.list("axes", {0, 2, 3}), rank);
  if (axes.empty()) axes = axis_range(0, rank);
  return {ops::mean_variance_norm(call.b, call.in(), axes, call.real("epsilon", 1e-9))};
}

Outputs lrn(Call& call) {
  return {ops::local_response_norm(call.b, call.in(),
                                   {.size = call.attrs.integer("size"),
                                    .alpha = call.real("alpha", 1e-4),
                                    .beta = call.real("beta", 0.75),
                                    .bias = call.real("bias", 1)})};
}

/// Before opset 13 these operators flattened all axes from theirs on.
Shape softmax_axes(const Call& call) {
  if (call.opset >= 13) return {call.axis(-1)};
  // ONNX Runtime's quantised softmax defaults to the last axis in every opset.
  return axis_range(call.axis(call.node.domain.empty() ? 1 : -1), call.b.rank(call.in()));
}

template <auto Build>
Outputs over_softmax_axes(Call& call) {
  return {Build(call.b, call.in(), softmax_axes(call))};
}

}  // namespace

void add_norm_operators(OperatorTable& table) {
  table["BatchNormalization"] = batch_norm;
  table["InstanceNormalization"] = instance_norm;
  table["GroupNormalization"] = group_norm;
  table["LayerNormalization"] = layer_norm;
  table["RMSNormalization"] = rms_norm;
  table["LpNormalization"] = lp_norm;
  table["MeanVarianceNormalization"] = mean_variance_norm;
  table["LRN"] = lrn;
  table["Softmax"] = over_softmax_axes<ops::softmax>;
  table["LogSoftmax"] = over_softmax_axes<ops::log_softmax>;
  table["Hardmax"] = over_softmax_axes<ops::hardmax>;
}

}  // namespace anesim::compiler
