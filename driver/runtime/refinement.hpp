// Iterative refinement. The engine's fp16 gives an answer to about three digits. The host computes
// in fp64 what that answer leaves of the right-hand side, and the engine solves again for the rest.
#pragma once

#include "anesim/driver/runtime/iterations.hpp"

namespace anesim::runtime {

/// A x = b, where the machine has A with its rows multiplied by powers of two.
struct ScaledSystem {
  Vector b;             ///< Its rows are scaled too.
  Vector unscale_rows;  ///< The factors that give a residual of the user's own system.
};

/// Returns x, and fills in the iterations, the residual, its history, and why it failed if it did.
Vector refine(SolverMachine& machine, Method method, const ScaledSystem& system,
              int64_t max_iterations, traces::Solution& result);

}  // namespace anesim::runtime
