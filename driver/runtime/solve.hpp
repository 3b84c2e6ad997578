// Solving a sparse linear system, as part of the public API.
//
//   const anesim::Solved solved = anesim::solve(anesim::Model::load("poisson.mtx"), {.target =
//   "research"});
#pragma once

#include "anesim/driver/anesim.hpp"
#include "anesim/traces/result/solution.hpp"

namespace anesim {

struct Solved {
  traces::Solution result;
  Tensor x;  ///< In fp64. If the solver did not converge, it is the best that it found.
};

/// Refuses a model that is not a square matrix. Any other failure is in the result.
Solved solve(const Model& model, const Options& options);

}  // namespace anesim
