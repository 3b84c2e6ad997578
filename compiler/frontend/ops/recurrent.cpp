#include "anesim/compiler/frontend/ops/recurrent.hpp"

#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"

namespace anesim::compiler::ops {
namespace {

Attrs cell_attributes(const RecurrentInputs& inputs, const RecurrentOptions& options) {
  Attrs attrs{{"cell", std::string(name_of(options.cell))},
              {"output_gate", options.output_before_forget ? 1 : 2}};
  for (std::size_t i = 0; i < options.activations.size(); ++i) {
    const std::string which(1, "fgh"[i]);
    const auto& [name, alpha, beta] = options.activations[i];
    attrs.set({which, name});
    if (alpha != 0) attrs.set({which + "_alpha", alpha});
    if (beta != 0) attrs.set({which + "_beta", beta});
  }
  if (options.clip > 0) attrs.set({"clip", options.clip});
  for (const auto& [flag, is_set] : {std::pair("reverse", options.reverse),
                                     {"couples", options.couples},
                                     {"resets_after", options.resets_after},
                                     {"peepholes", inputs.peepholes.has_value()}}) {
    if (is_set) attrs.set({flag, 1});
  }
  return attrs;
}

}  // namespace

RecurrentResult recurrent(Builder& b, const RecurrentInputs& inputs,
                          const RecurrentOptions& options, int64_t& macs) {
  if (b.rank(inputs.x) != 3 || b.rank(inputs.hidden_weights) != 2)
    refuse("it takes a sequence of [steps, batch, inputs], and matrices of weights");
  const int64_t steps = b.shape(inputs.x)[0];
  const int64_t batch = b.shape(inputs.x)[1];
  const int64_t width = b.shape(inputs.hidden_weights)[0];
  const int64_t size = b.shape(inputs.hidden_weights)[1];
  const auto or_zeros = [&](std::optional<NodeId> given, const Shape& shape) {
    return given ? *given : b.expand(b.scalar(0, b.dtype(inputs.x)), shape);
  };

  std::optional<NodeId> bias = inputs.bias;
  std::optional<NodeId> extra = inputs.peepholes;
  if (inputs.hidden_bias) {
    NodeId shared = *inputs.hidden_bias;
    // The reset gate may multiply the bias of a GRU's candidate, so that part stays apart.
    if (options.cell == Cell::gru) {
      extra = b.slice(shared, 0, 2 * size, size);
      shared = b.pad_axis(b.slice(shared, 0, 0, 2 * size), 0, 0, size);
    }
    bias = b.binary(BinaryFn::add, or_zeros(bias, {width}), shared);
  }
  NodeId projected = matmul(b, b.reshape(inputs.x, {steps * batch, b.shape(inputs.x)[2]}),
                            b.swap_last_axes(inputs.input_weights), macs);
  if (bias) projected = b.binary(BinaryFn::add, projected, *bias);

  std::vector arguments{b.reshape(projected, {steps, batch, width}),
                        b.swap_last_axes(inputs.hidden_weights),
                        or_zeros(inputs.hidden, {batch, size}),
                        or_zeros(inputs.cell, {batch, size}), or_zeros(extra, {size})};
  if (inputs.lengths) {
    const NodeId lengths = b.reshape(b.cast(*inputs.lengths, DType::i64), {batch, 1});
    arguments.push_back(b.binary(BinaryFn::less, iota(b, steps, 0, 3), lengths));
  }
  const NodeId all = b.add(Op::recurrent, arguments, cell_attributes(inputs, options));
  macs = checked_add(macs, checked_mul(b[projected].size(), size));
  const auto last = [&](int64_t row) { return b.reshape(b.slice(all, 0, row, 1), {batch, size}); };
  return {b.slice(all, 0, 0, steps), last(steps), last(steps + 1)};
}

}  // namespace anesim::compiler::ops
