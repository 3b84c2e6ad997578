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

  static Constant deferred(std::function<Tensor()> compute);

  /// `weight` names what the model left out, and `reason` says how.
  static Constant missing(std::string weight, std::string reason);

  bool is_known() const { return state_ != nullptr && state_->weight.empty(); }

  /// Refuses a value that is not known.
  Tensor value() const;

 private:
  struct State {
    std::function<Tensor()> compute;
    Tensor tensor;
    std::string weight;
    std::string reason;
  };

  std::shared_ptr<State> state_;
};

}  // namespace anesim::compiler
