// The value of a constant, which may be absent or not computed yet. Timing a model never asks
// for its weights, so they cost neither time nor memory.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "anesim/base/tensor.hpp"

namespace anesim::compiler {

class Constant {
 public:
  Constant() = default;
  explicit Constant(Tensor tensor);

  static Constant deferred(std::function<Tensor()> compute, bool seeded = false);

  /// `weight` names what the model left out, and `reason` says how.
  static Constant missing(std::string weight, std::string reason);

  bool has_value() const { return state_ != nullptr && state_->weight.empty(); }

  /// Whether the compiler may act on the value. It may not on a seeded one, or a model's cycles
  /// would depend on `--random`.
  bool is_known() const { return has_value() && !state_->seeded; }

  /// Refuses a missing one.
  Tensor value() const;

 private:
  struct State {
    std::function<Tensor()> compute;
    Tensor tensor;
    std::string weight;
    std::string reason;
    bool seeded = false;
  };

  std::shared_ptr<State> state_;
};

}  // namespace anesim::compiler
