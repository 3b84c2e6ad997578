// The engine's arithmetic as plain, untiled loops on the CPU.
#pragma once

#include "anesim/verify/kernels/job.hpp"

namespace anesim::verify::kernels {

class Reference final : public Runner {
 public:
  void run(const Job& job, float* out) override;
};

}  // namespace anesim::verify::kernels
