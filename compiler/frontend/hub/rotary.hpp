// The angles of rotary position embeddings (RoPE), with the scalings that Transformers has.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>

#include "anesim/base/tensor.hpp"

namespace anesim::compiler::hub {

struct Rotary {
  /// The pairs of elements that are rotated in each head. It is 0 for a model without RoPE.
  int64_t pairs = 0;
  double gain = 1;  ///< It multiplies the cosines and the sines.
  /// The angle by which a pair turns from one position to the next, in a sequence of `length`.
  std::function<double(int64_t pair, int64_t length)> frequency;

  /// The cosines and the sines of `count` positions from `first`, each as `[1, count, pairs]`.
  std::pair<Tensor, Tensor> tables(int64_t first, int64_t count, int64_t length) const;
};

/// `parameters` are those of Transformers 5. Refuses a scaling or a parameter that it does not
/// know.
Rotary read_rotary(const nlohmann::json& parameters, int64_t head_size, int64_t max_positions);

}  // namespace anesim::compiler::hub
