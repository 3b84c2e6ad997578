#include "anesim/compiler/frontend/ops/recurrent.hpp"

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"

namespace anesim::compiler::ops {
namespace {

void step_lstm(Builder& b, NodeId sums, const RecurrentInputs& inputs,
               const RecurrentOptions& options, RecurrentResult& state) {
  const int64_t size = b.shape(state.hidden)[1];
  const auto gate = [&](int64_t index, const Activation& activation) {
    NodeId sum = b.slice(sums, 1, index * size, size);
    if (inputs.peepholes && index < 3) {
      const NodeId weights = b.slice(*inputs.peepholes, 0, index * size, size);
      sum = b.binary(BinaryFn::add, sum, b.binary(BinaryFn::mul, state.cell, weights));
    }
    return activation(
        b, options.clip ? b.unary({UnaryFn::clip, -*options.clip, *options.clip}, sum) : sum);
  };
  const NodeId added = b.binary(BinaryFn::mul, gate(0, options.gate), gate(3, options.candidate));
  state.cell =
      b.binary(BinaryFn::add, b.binary(BinaryFn::mul, gate(1, options.gate), state.cell), added);
  // The output gate's peephole sees the new cell.
  const NodeId open = gate(2, options.gate);
  state.hidden = b.binary(BinaryFn::mul, open, options.output(b, state.cell));
}

}  // namespace

RecurrentResult recurrent(Builder& b, const RecurrentInputs& inputs,
                          const RecurrentOptions& options, int64_t& macs) {
  if (b.rank(inputs.x) != 3 || b.rank(inputs.hidden) != 2 || b.shape(inputs.x)[0] == 0)
    refuse("it takes a sequence of [steps, batch, inputs], and a state of [batch, size]");
  const int64_t steps = b.shape(inputs.x)[0];
  const int64_t batch = b.shape(inputs.x)[1];
  NodeId projected = matmul(b, b.reshape(inputs.x, {steps * batch, b.shape(inputs.x)[2]}),
                            b.swap_last_axes(inputs.input_weights), macs);
  if (inputs.bias) projected = b.binary(BinaryFn::add, projected, *inputs.bias);
  const NodeId weights = b.swap_last_axes(inputs.hidden_weights);

  RecurrentResult state{.hidden = inputs.hidden, .cell = inputs.cell};
  std::vector<NodeId> sequence;
  for (int64_t i = 0; i < steps; ++i) {
    if (b.graph().size() > kMostNodes)
      refuse("unrolled, it passes the limit of {} nodes", kMostNodes);
    const NodeId own = b.slice(projected, 0, (options.reverse ? steps - 1 - i : i) * batch, batch);
    const NodeId sums = b.binary(BinaryFn::add, matmul(b, state.hidden, weights, macs), own);
    switch (options.cell) {
      case Cell::rnn: state.hidden = options.gate(b, sums); break;
      case Cell::lstm: step_lstm(b, sums, inputs, options, state); break;
    }
    sequence.push_back(b.unsqueeze(state.hidden, 0));
  }
  if (options.reverse) std::ranges::reverse(sequence);
  state.sequence = b.concat(sequence, 0);
  return state;
}

}  // namespace anesim::compiler::ops
