// What the CUDA library exports. Including this needs no CUDA.
#pragma once

#include <string>

#include "anesim/verify/kernels/job.hpp"

namespace anesim::verify::kernels {

class Gpu : public Runner {
 public:
  bool has_libraries() const override { return true; }

  virtual std::string name() const = 0;

  /// The device's time for the last job or library product, without the copies.
  virtual float milliseconds() const = 0;
};

}  // namespace anesim::verify::kernels

/// The caller owns the result. Throws std::runtime_error if there is no usable GPU.
extern "C" anesim::verify::kernels::Gpu* anesim_open_gpu();
