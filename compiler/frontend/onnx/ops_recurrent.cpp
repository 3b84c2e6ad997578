// LSTM, GRU and RNN, and the reversal that goes with sequences of several lengths.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/recurrent.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"

namespace anesim::compiler {
namespace {

/// Those of both directions, one after the other.
std::vector<ops::CellActivation> cell_activations(const Call& call, std::string usual,
                                                  int64_t sides) {
  // Each row has the defaults of the parameters that it takes, and then how many it takes.
  static const std::map<std::string, std::pair<ops::CellActivation, int>> kKnown{
      {"relu", {{"relu"}, 0}},
      {"tanh", {{"tanh"}, 0}},
      {"sigmoid", {{"sigmoid"}, 0}},
      {"softsign", {{"softsign"}, 0}},
      {"softplus", {{"softplus"}, 0}},
      {"leakyrelu", {{"leaky_relu", 0.01}, 1}},
      {"thresholdedrelu", {{"thresholded_relu", 1}, 1}},
      {"elu", {{"elu", 1}, 1}},
      {"affine", {{"affine", 1, 0}, 2}},
      {"scaledtanh", {{"scaled_tanh", 1, 1}, 2}},
      {"hardsigmoid", {{"hard_sigmoid", 0.2, 0.5}, 2}}};
  const std::size_t each = split(usual, ',').size();
  if (sides == 2) usual += "," + usual;
  const std::string text = lower_case(call.attrs.word("activations", usual));
  std::array<std::vector<double>, 2> given{call.reals("activation_alpha"),
                                           call.reals("activation_beta")};
  const auto take = [](std::vector<double>& list, double& value) {
    if (list.empty()) return;
    value = list.front();
    list.erase(list.begin());
  };
  std::vector<ops::CellActivation> found;
  for (const std::string_view name : split(text, ',')) {
    if (!kKnown.contains(std::string(name))) refuse("the activation '{}' is not supported", name);
    auto [activation, parameters] = kKnown.at(std::string(name));
    if (parameters > 0) take(given[0], activation.alpha);
    if (parameters > 1) take(given[1], activation.beta);
    found.push_back(activation);
  }
  if (found.size() < each * sides) refuse("it needs {} activations", each * sides);
  found.resize(each * sides);
  return found;
}

Outputs recurrent_cell(Call& call, ops::Cell cell, const char* usual) {
  Builder& b = call.b;
  const int direction = call.choice<int>("direction", "forward",
                                         {{"forward", 0}, {"reverse", 1}, {"bidirectional", 2}});
  const int64_t sides = direction == 2 ? 2 : 1;
  const bool batch_first = call.flag("layout");
  const auto in_order = [&](NodeId x) { return batch_first ? b.transpose(x, {1, 0, 2}) : x; };
  const auto activations = cell_activations(call, usual, sides);
  const int64_t each = std::ssize(activations) / sides;
  std::array<Outputs, 3> parts;
  for (int64_t side = 0; side < sides; ++side) {
    const auto own = [&](NodeId both) { return ops::drop_axes(b, b.slice(both, 0, side, 1), {0}); };
    ops::RecurrentInputs inputs{.x = in_order(call.in()),
                                .input_weights = own(call.in(1)),
                                .hidden_weights = own(call.in(2)),
                                .lengths = call.optional_in(4)};
    if (call.has(3)) {
      const int64_t half = b[call.in(3)].size() / sides / 2;
      inputs.bias = b.slice(own(call.in(3)), 0, 0, half);
      inputs.hidden_bias = b.slice(own(call.in(3)), 0, half, half);
    }
    if (call.has(5)) inputs.hidden = own(in_order(call.in(5)));
    if (call.has(6)) inputs.cell = own(in_order(call.in(6)));
    if (call.has(7)) inputs.peepholes = own(call.in(7));
    const auto first = activations.begin() + side * each;
    const ops::RecurrentResult result =
        ops::recurrent(b, inputs,
                       {.cell = cell,
                        .reverse = direction == 1 || side == 1,
                        .activations = {first, first + each},
                        .clip = call.attrs.real("clip", 0),
                        .output_before_forget = true,
                        .couples = call.flag("input_forget"),
                        .resets_after = call.flag("linear_before_reset")},
                       call.macs);
    parts[0].push_back(b.unsqueeze(result.sequence, 1));
    parts[1].push_back(b.unsqueeze(result.hidden, 0));
    parts[2].push_back(b.unsqueeze(result.cell, 0));
  }
  const NodeId sequence = b.concat(parts[0], 1);
  return {batch_first ? b.transpose(sequence, {2, 0, 1, 3}) : sequence,
          in_order(b.concat(parts[1], 0)), in_order(b.concat(parts[2], 0))};
}

Outputs reverse_sequence(Call& call) {
  using enum BinaryFn;
  Builder& b = call.b;
  const Shape shape = b.shape(call.in());
  const int64_t rank = std::ssize(shape);
  const int64_t time = ops::resolve_axis(call.attrs.integer("time_axis", 0), rank);
  const int64_t batch = ops::resolve_axis(call.attrs.integer("batch_axis", 1), rank);
  const NodeId step = ops::iota(b, shape[time], time, rank);
  const NodeId length = ops::along_axis(b, b.cast(call.in(1), DType::i64), batch, rank);
  const NodeId mirrored = b.binary(sub, b.with_scalar(sub, length, 1), step);
  const NodeId source = b.select(b.binary(less, step, length), mirrored, step);
  return {b.add(Op::gather_elements, {call.in(), b.expand(source, shape)}, {{"axis", time}})};
}

}  // namespace

void add_recurrent_operators(OperatorTable& table) {
  table["RNN"] = [](Call& call) { return recurrent_cell(call, ops::Cell::rnn, "tanh"); };
  table["GRU"] = [](Call& call) { return recurrent_cell(call, ops::Cell::gru, "sigmoid,tanh"); };
  table["LSTM"] = [](Call& call) {
    return recurrent_cell(call, ops::Cell::lstm, "sigmoid,tanh,tanh");
  };
  table["ReverseSequence"] = reverse_sequence;
}

}  // namespace anesim::compiler
