#include "anesim/driver/runtime/iterations.hpp"

#include <cmath>

#include "anesim/base/random.hpp"

namespace anesim::runtime {
namespace {

/// Says why a product with `p` was of no use. The engine's rounding may be all that is wrong, so
/// the host multiplies again before the matrix is blamed.
StepOutcome diagnose(SolverMachine& machine, const Vector& p, bool must_be_definite) {
  constexpr double kNull = 1e-12;
  const Vector exact = machine.multiply_exactly(p);
  if (machine.norm(exact) < kNull * machine.norm(p)) return StepOutcome::singular;
  return must_be_definite && machine.dot(p, exact) < 0 ? StepOutcome::indefinite
                                                       : StepOutcome::breakdown;
}

/// The products are inexact, so the step and the next direction come from the vectors themselves,
/// and not from the shorter formulas that assume them orthogonal. This is flexible CG.
class ConjugateGradients final : public Iteration {
 public:
  ConjugateGradients(SolverMachine& machine, Vector r) : machine_(machine), p_(std::move(r)) {}

  StepOutcome step(Vector& d, Vector& r) override {
    const Vector q = machine_.multiply(p_);
    const double curvature = machine_.dot(p_, q);
    if (!(curvature > 0)) return diagnose(machine_, p_, true);
    const double alpha = machine_.dot(r, p_) / curvature;
    machine_.combine(alpha, p_, 1, d);
    machine_.combine(-alpha, q, 1, r);
    machine_.combine(1, r, -machine_.dot(r, q) / curvature, p_);
    return StepOutcome::done;
  }

 private:
  SolverMachine& machine_;
  Vector p_;
};

/// An iteration has two products.
class BiCgStab final : public Iteration {
 public:
  /// The usual shadow is the residual itself. After a failure, a random one avoids the same end.
  BiCgStab(SolverMachine& machine, const Vector& r, int failures)
      : machine_(machine),
        shadow_(failures == 0
                    ? r
                    : Random(failures).uniform({std::ssize(r)}, -1, 1).to_vector<double>()),
        p_(r),
        rho_(machine.dot(shadow_, r)),
        least_cosine_(failures == 0 ? 0 : 0.7) {}

  StepOutcome step(Vector& d, Vector& r) override {
    const Vector v = machine_.multiply(p_);
    const double alpha = rho_ / machine_.dot(shadow_, v);
    if (!std::isfinite(alpha) || alpha == 0) return diagnose(machine_, p_, false);
    machine_.combine(alpha, p_, 1, d);
    machine_.combine(-alpha, v, 1, r);

    Vector s = r;
    const Vector t = machine_.multiply(s);
    double omega = machine_.dot(t, r) / machine_.dot(t, t);
    // This is Sleijpen and van der Vorst's bound, for a matrix that is nearly skew-symmetric.
    if (least_cosine_ > 0)
      omega = std::copysign(
          std::max(std::abs(omega), least_cosine_ * machine_.norm(r) / machine_.norm(t)), omega);
    if (!std::isfinite(omega) || omega == 0) return diagnose(machine_, s, false);
    machine_.combine(omega, s, 1, d);
    machine_.combine(-omega, t, 1, r);

    const double previous = std::exchange(rho_, machine_.dot(shadow_, r));
    machine_.combine(-omega, v, 1, p_);
    machine_.combine(1, r, rho_ / previous * alpha / omega, p_);
    return StepOutcome::done;
  }

 private:
  SolverMachine& machine_;
  Vector shadow_;
  Vector p_;
  double rho_;
  double least_cosine_;
};

class Jacobi final : public Iteration {
 public:
  explicit Jacobi(SolverMachine& machine)
      : machine_(machine), inverse_(diagonal_of(machine.matrix())) {
    for (double& value : inverse_) value = 1 / value;
  }

  StepOutcome step(Vector& d, Vector& r) override {
    Vector change = r;
    machine_.scale(inverse_, change);
    machine_.combine(-1, machine_.multiply(change), 1, r);
    machine_.combine(1, change, 1, d);
    return StepOutcome::done;
  }

 private:
  SolverMachine& machine_;
  Vector inverse_;
};

}  // namespace

std::unique_ptr<Iteration> start_iteration(Method method, SolverMachine& machine, const Vector& r,
                                           int failures) {
  switch (method) {
    case Method::cg: return std::make_unique<ConjugateGradients>(machine, r);
    case Method::bicgstab: return std::make_unique<BiCgStab>(machine, r, failures);
    case Method::jacobi: return std::make_unique<Jacobi>(machine);
  }
  throw std::logic_error("a method is out of range");
}

Vector diagonal_of(const SparseMatrix& matrix) {
  Vector diagonal(matrix.rows());
  for (const MatrixEntry& entry : matrix.entries()) {
    if (entry.row == entry.column) diagonal[entry.row] = entry.value;
  }
  return diagonal;
}

}  // namespace anesim::runtime
