// What solving a linear system measured.
#pragma once

#include "anesim/traces/result/result.hpp"

namespace anesim::traces {

struct ResidualPoint {
  double time_us = 0;
  int64_t iteration = 0;
  double residual = 0;
  bool exact = false;  ///< Whether the host computed it in fp64, or else the iteration updated it.
};

struct Solution {
  Result product;  ///< One product with the matrix.
  std::string method;
  double tolerance = 0;

  int64_t iterations = 0;
  int64_t refinements = 0;
  int64_t products = 0;  ///< The runs of a program on the engine.
  double residual = 1;   ///< ‖b - Ax‖ / ‖b‖, in fp64.
  bool converged = false;
  std::string message;  ///< Why it did not converge.

  double engine_us = 0;  ///< The latencies of all the products.
  double host_us = 0;
  double energy_uj = 0;
  std::vector<ResidualPoint> history;
  std::vector<std::string> warnings;

  double latency_us() const { return engine_us + host_us; }
};

}  // namespace anesim::traces
