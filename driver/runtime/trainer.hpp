// Runs the program of a training step with values, again and again, and keeps its states between
// steps.
#pragma once

#include "anesim/driver/runtime/batches.hpp"

namespace anesim::runtime {

class Trainer {
 public:
  /// `initial` has the first value of each state. The other arguments must outlive the trainer.
  Trainer(const isa::Program& program, const std::map<std::string, compiler::Constant>& initial,
          const Batches& batches, const Options& options);

  /// Returns the loss before the update. A step whose gradients overflow is run again with a lower
  /// loss scale, unless the user has set that. If it still overflows, its update is left out.
  double step();

  /// Those of the last step, without the loss scale and in fp32, by the names of their weights.
  const NamedTensors& gradients() const { return gradients_; }
  /// The trained weights in fp32, and the running statistics, by their names in the model.
  NamedTensors weights() const;
  double loss_scale() const { return loss_scale_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Run attempt();
  bool has_overflowed(const Run& run) const;
  void warn_once(const char* kind, const std::string& text);

  const isa::Program& program_;
  const Batches& batches_;
  const Options& options_;
  NamedTensors inputs_;
  NamedTensors gradients_;
  int64_t loss_terms_;
  double loss_scale_;
  int64_t steps_ = 0;
  int64_t updates_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace anesim::runtime
