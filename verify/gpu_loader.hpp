// Loads the CUDA library on demand, so that anesim itself needs no CUDA to start.
#pragma once

#include <memory>

#include "anesim/verify/kernels/job.hpp"

namespace anesim::verify {

/// Throws std::runtime_error if the library was not built, does not load or finds no GPU.
std::unique_ptr<kernels::Runner> load_gpu();

}  // namespace anesim::verify
