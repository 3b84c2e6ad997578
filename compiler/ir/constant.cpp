#include "anesim/compiler/ir/constant.hpp"

namespace anesim::compiler {

Constant::Constant(Tensor tensor)
    : state_(std::make_shared<State>(State{nullptr, std::move(tensor)})) {}

Constant Constant::deferred(std::function<Tensor()> compute, bool seeded) {
  Constant constant;
  constant.state_ = std::make_shared<State>(State{.compute = std::move(compute), .seeded = seeded});
  return constant;
}

Constant Constant::missing(std::string weight, std::string reason) {
  Constant constant;
  constant.state_ =
      std::make_shared<State>(State{nullptr, {}, std::move(weight), std::move(reason)});
  return constant;
}

Constant Constant::stored_as(std::optional<Quantised> form) const {
  Constant constant = *this;
  constant.quantised_ = form ? std::make_shared<const Quantised>(std::move(*form)) : nullptr;
  return constant;
}

Constant Constant::folded_from(std::string weight) const {
  Constant constant = *this;
  constant.source_ = std::move(weight);
  return constant;
}

Tensor Constant::value() const {
  expect(state_ != nullptr, "the node is not a constant");
  if (!has_value()) {
    refuse(
        "the weight '{}' has no values ({}); use a model that has its weights, or add --random "
        "SEED for seeded ones",
        state_->weight, state_->reason);
  }
  if (!state_->compute) return state_->tensor;
  Tensor tensor = state_->compute();
  // Keeping large results would hold several copies of the weights.
  constexpr int64_t kKept = 1 << 16;
  if (tensor.size() <= kKept) *state_ = {.tensor = tensor, .seeded = state_->seeded};
  return tensor;
}

}  // namespace anesim::compiler
