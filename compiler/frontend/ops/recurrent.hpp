// Recurrent cells. The input is projected for all steps at once, in one product.
#pragma once

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

enum class Cell : std::uint8_t { rnn, gru, lstm };
constexpr auto enum_names(Cell /*tag*/) { return names("rnn", "gru", "lstm"); }

/// A unary function's name, or `affine`, `scaled_tanh`, `softsign` or `thresholded_relu`.
struct CellActivation {
  std::string name;
  double alpha = 0;
  double beta = 0;
};

/// The weights have a block of H rows for each gate, in the order that `infer::recurrent` gives.
struct RecurrentInputs {
  NodeId x = 0;               ///< [steps, batch, inputs]
  NodeId input_weights = 0;   ///< [gates * H, inputs]
  NodeId hidden_weights = 0;  ///< [gates * H, H]
  std::optional<NodeId> bias;
  std::optional<NodeId> hidden;       ///< [batch, H], before the first step. The default is 0.
  std::optional<NodeId> cell;         ///< The same for an LSTM's cell.
  std::optional<NodeId> peepholes;    ///< [3 * H], for an LSTM's first three gates.
  std::optional<NodeId> hidden_bias;  ///< It is added to the product with the hidden state.
  std::optional<NodeId> lengths;      ///< How many steps each item of the batch has.
};

struct RecurrentOptions {
  Cell cell = Cell::rnn;
  bool reverse = false;
  /// Of the gates, of the candidate and of an LSTM's cell. A cell has as many as it needs.
  std::vector<CellActivation> activations;
  double clip = 0;                    ///< If it is positive, it bounds what goes into a gate.
  bool output_before_forget = false;  ///< The order of an LSTM's middle gates.
  bool couples = false;               ///< Whether an LSTM forgets as much as it lets in.
  bool resets_after = false;  ///< Whether a GRU resets after its product, as PyTorch's does.
};

struct RecurrentResult {
  NodeId sequence = 0;  ///< [steps, batch, H], in the order of the input.
  NodeId hidden = 0;    ///< After the last step.
  NodeId cell = 0;
};

RecurrentResult recurrent(Builder& b, const RecurrentInputs& inputs,
                          const RecurrentOptions& options, int64_t& macs);

}  // namespace anesim::compiler::ops
