// Recurrent cells, unrolled into products. The input is projected for all steps at once.
#pragma once

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

enum class Cell : std::uint8_t { rnn, lstm };

using Activation = std::function<NodeId(Builder&, NodeId)>;

/// The weights have a block of H rows for each gate. An LSTM's gates are input, forget, output and
/// cell, in that order.
struct RecurrentInputs {
  NodeId x = 0;               ///< [steps, batch, inputs]
  NodeId input_weights = 0;   ///< [gates * H, inputs]
  NodeId hidden_weights = 0;  ///< [gates * H, H]
  std::optional<NodeId> bias;
  NodeId hidden = 0;                ///< [batch, H], before the first step.
  NodeId cell = 0;                  ///< The same for an LSTM's cell.
  std::optional<NodeId> peepholes;  ///< [3 * H], for an LSTM's first three gates.
};

struct RecurrentOptions {
  Cell cell = Cell::rnn;
  bool reverse = false;
  Activation gate;            ///< It is an RNN's only activation.
  Activation candidate;       ///< Of what an LSTM adds to its cell.
  Activation output;          ///< Of an LSTM's cell, on its way out.
  std::optional<float> clip;  ///< A bound on what goes into a gate.
};

struct RecurrentResult {
  NodeId sequence = 0;  ///< [steps, batch, H], in the order of the input.
  NodeId hidden = 0;    ///< After the last step.
  NodeId cell = 0;
};

RecurrentResult recurrent(Builder& b, const RecurrentInputs& inputs,
                          const RecurrentOptions& options, int64_t& macs);

}  // namespace anesim::compiler::ops
