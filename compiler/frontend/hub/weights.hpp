// A checkpoint's tensors as the constants of a graph. No value is read until a program needs it.
#pragma once

#include <set>

#include "anesim/compiler/frontend/hub/safetensors.hpp"
#include "anesim/compiler/ir/seeded.hpp"

namespace anesim::compiler::hub {

class Weights {
 public:
  /// `tokens` is the name of the embedding module. With a `seed`, absent weights get seeded values.
  Weights(const Checkpoint& checkpoint, std::string_view tokens, std::optional<std::uint64_t> seed);

  /// What precedes the names of the decoder's modules in this checkpoint, such as `model.`.
  const std::string& prefix() const { return prefix_; }
  bool has(const std::string& name) const { return checkpoint_.tensors.contains(name); }

  /// The tensor `name`, which must have `shape`. A seeded matrix suits sums of `fan_in` terms.
  Constant get(const std::string& name, const Shape& shape, WeightUse use, int64_t fan_in = 1);

  /// The first tensor that a checkpoint lacked or held in another form, described for a warning.
  const std::string& fault() const { return fault_; }

  /// The checkpoint's weights that `get` was not asked for.
  std::vector<std::string> unused() const;

 private:
  const Checkpoint& checkpoint_;
  std::optional<std::uint64_t> seed_;
  std::string prefix_ = "model.";
  std::string fault_;
  std::set<std::string> used_;
};

/// A constant whose value is `view` of another's. A mapped tensor stays mapped if that only
/// restrides it.
Constant viewed(const Constant& whole, std::function<Tensor(const Tensor&)> view);

/// The parts, one after another along a new first axis.
Constant stacked(std::vector<Constant> parts);

}  // namespace anesim::compiler::hub
