// The inputs and the labels of a training run, which may hold several batches along their first
// axes.
#pragma once

#include "anesim/driver/anesim.hpp"

namespace anesim::runtime {

class Batches {
 public:
  /// Refuses a tensor that is no whole number of the step's batches, and a label that is no class.
  /// What is not given is seeded, if the options have a seed.
  Batches(const compiler::Graph& step, const Options& options);

  /// The values of the model's inputs and of the labels, for a step that counts from 0.
  NamedTensors at(int64_t step) const;

  /// The mean loss of the model's `output` against that step's labels.
  double loss(const Tensor& output, int64_t step) const;

 private:
  void add(const compiler::Node& input, const Tensor& given, const std::string& flag);

  NamedTensors all_;  ///< Each has the batches along a new first axis.
  std::optional<int64_t> class_axis_;
};

}  // namespace anesim::runtime
