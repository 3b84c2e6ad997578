// The losses of a classifier.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"

namespace anesim::compiler {
namespace {

/// `scores` are the logarithms of probabilities, with the classes on axis 1.
NodeId negative_log_likelihood(const Call& call, NodeId scores) {
  using enum BinaryFn;
  Builder& b = call.b;
  const Shape shape = b.shape(call.in(1));
  if (shape.empty()) refuse("its labels need an axis");
  const NodeId zero = b.scalar(0, b.dtype(scores));
  NodeId labels = b.cast(call.in(1), DType::i64);
  std::optional<NodeId> ignored;
  if (call.attrs.has("ignore_index")) {
    ignored = b.binary(equal, labels, b.indices({call.attrs.integer("ignore_index")}));
    labels = b.select(*ignored, b.scalar(0, DType::i64), labels);
  }
  const auto counted = [&](NodeId x) { return ignored ? b.select(*ignored, zero, x) : x; };
  const NodeId picked = b.add(Op::gather_elements, {scores, b.unsqueeze(labels, 1)}, {{"axis", 1}});
  const NodeId weights = call.has(2) ? b.add(Op::gather, {call.in(2), labels}, {{"axis", 0}})
                                     : b.expand(b.scalar(1, b.dtype(scores)), shape);
  const NodeId losses =
      counted(b.unary(UnaryFn::neg, b.binary(mul, b.reshape(picked, shape), weights)));
  const auto total = [&](ReduceFn fn, NodeId x) {
    return b.reshape(b.reduce(fn, x, axis_range(0, std::ssize(shape))), {});
  };
  const int reduction =
      call.choice<int>("reduction", "mean", {{"none", 0}, {"sum", 1}, {"mean", 2}});
  if (reduction < 2) return reduction == 0 ? losses : total(ReduceFn::sum, losses);
  // Means stay within fp16, where the sums might not.
  return b.binary(div, total(ReduceFn::mean, losses), total(ReduceFn::mean, counted(weights)));
}

}  // namespace

void add_loss_operators(OperatorTable& table) {
  table["NegativeLogLikelihoodLoss"] = [](Call& call) {
    return Outputs{negative_log_likelihood(call, call.in())};
  };
  table["SoftmaxCrossEntropyLoss"] = [](Call& call) {
    const NodeId scores = ops::log_softmax(call.b, call.in(), {call.axis(1)});
    return Outputs{negative_log_likelihood(call, scores), scores};
  };
}

}  // namespace anesim::compiler
