// Runs the CUDA kernels' own source on the CPU.
#pragma once

#include "anesim/verify/kernels/job.hpp"

namespace anesim::test {

class Launcher final : public verify::kernels::Runner {
 public:
  /// A block's threads run one after another from barrier to barrier, so a missing barrier gives a
  /// wrong result every time. `backwards` reverses their order.
  explicit Launcher(bool backwards = false) : backwards_(backwards) {}

  void run(const verify::kernels::Job& job, float* out) override;

 private:
  bool backwards_;
};

}  // namespace anesim::test
