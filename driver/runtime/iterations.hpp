// The iterative methods. Each improves an answer d of A d = r, step by step, and keeps r as what is
// left of the right-hand side.
#pragma once

#include <memory>

#include "anesim/driver/runtime/solver_machine.hpp"

namespace anesim::runtime {

enum class Method : std::uint8_t { cg, bicgstab, jacobi };
constexpr auto enum_names(Method /*tag*/) { return names("cg", "bicgstab", "jacobi"); }

/// A `breakdown` is a division by zero in the method, which a new start may get past.
enum class StepOutcome : std::uint8_t { done, breakdown, indefinite, singular };

class Iteration {
 public:
  Iteration() = default;
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  virtual ~Iteration() = default;

  virtual StepOutcome step(Vector& d, Vector& r) = 0;
};

/// Starts from d = 0, after so many `failures` of earlier starts. Jacobi's method needs a diagonal
/// without zeros.
std::unique_ptr<Iteration> start_iteration(Method method, SolverMachine& machine, const Vector& r,
                                           int failures);

/// It is 0 where the matrix has no entry.
Vector diagonal_of(const SparseMatrix& matrix);

}  // namespace anesim::runtime
