// What training a model measured.
#pragma once

#include "anesim/traces/result/result.hpp"

namespace anesim::traces {

/// The time of each phase's layers, without dispatches.
inline EnumArray<isa::StepPhase, double> layer_microseconds_by_phase(const Result& result) {
  EnumArray<isa::StepPhase, double> us{};
  for (const LayerResult& layer : result.layers)
    us[layer.info.phase] += result.target.microseconds(layer.cycles()) + layer.host_us;
  return us;
}

struct Training {
  Result step;
  /// The step's latency by phase. A dispatch counts for the phase of the first task that it starts.
  EnumArray<isa::StepPhase, double> phase_us;

  int64_t parameters = 0;        ///< The numbers that are trained.
  Bytes saved_activation_bytes;  ///< What the forward pass leaves for the backward pass.
  Bytes gradient_bytes;
  Bytes optimizer_state_bytes;  ///< The fp32 master weights, and Adam's moments.

  std::vector<double> losses;  ///< One for each step, if values were computed.
  double loss_scale = 0;       ///< That of the last step.
};

}  // namespace anesim::traces
