#include "anesim/driver/runtime/refinement.hpp"

#include <bit>
#include <cmath>

#include "anesim/base/interrupt.hpp"

namespace anesim::runtime {
namespace {

/// The engine solves until the residual has fallen to this share of its peak. Beyond that, the
/// residual that it updates drifts from the true one. BiCGSTAB's drifts sooner.
double reduction_of(Method method) { return method == Method::bicgstab ? 1e-2 : 1e-3; }

class Refinement {
 public:
  Refinement(SolverMachine& machine, Method method, const ScaledSystem& system,
             int64_t max_iterations, traces::Solution& result)
      : machine_(machine),
        method_(method),
        system_(system),
        max_iterations_(max_iterations),
        result_(result),
        norm_of_b_(unscaled_norm(system.b)),
        x_(system.b.size()),
        r_(system.b) {}

  Vector run() && {
    result_.residual = norm_of_b_ > 0 ? 1 : 0;
    record(result_.residual, true);
    Vector best = x_;
    double least = machine_.norm(r_);
    for (int misses = 0, poor_rounds = 0; result_.residual > result_.tolerance;) {
      const Ending ending = correct();
      if (ending != Ending::reduced) ++failures_;
      r_ = machine_.multiply_exactly(x_);
      machine_.combine(1, system_.b, -1, r_);
      ++result_.refinements;
      const double residual = unscaled_norm(r_) / norm_of_b_;
      record(residual, true);
      if (residual < result_.residual) {
        result_.residual = residual;
        best = x_;
      }
      if (residual <= result_.tolerance) break;

      const double gain = machine_.norm(r_) / least;
      misses = gain < 0.9 ? 0 : misses + 1;
      if (gain < 1) least *= gain;
      if (ending == Ending::indefinite || ending == Ending::singular || ending == Ending::limit ||
          (ending == Ending::diverged && method_ == Method::jacobi)) {
        explain(ending);
        break;
      }
      // A second product doubles an iteration's time, so it waits for three rounds that gain
      // little.
      poor_rounds = gain < 0.3 ? 0 : poor_rounds + 1;
      if (poor_rounds >= 3 && machine_.add_remainder()) misses = 0;
      if (misses == 5) {
        explain(ending);
        break;
      }
    }
    result_.converged = result_.residual <= result_.tolerance;
    return best;
  }

 private:
  enum class Ending : std::uint8_t { reduced, stalled, diverged, limit, indefinite, singular };

  double unscaled_norm(Vector r) {
    machine_.scale(system_.unscale_rows, r);
    return machine_.norm(r);
  }

  void record(double residual, bool exact) {
    // A long history is thinned to about a thousand points for each doubling of its length.
    const int64_t spacing = static_cast<int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(result_.iterations / 2000 + 1)));
    if (std::isfinite(residual) && (exact || result_.iterations % spacing == 0))
      result_.history.push_back({result_.latency_us(), result_.iterations, residual, exact});
  }

  /// Solves for the residual on the engine, and adds the answer to x. If it gets stuck, it adds the
  /// best that it met.
  Ending correct() {
    const double start = machine_.norm(r_);
    const double at_start = unscaled_norm(r_) / norm_of_b_;
    const double enough = result_.tolerance / at_start / 2;
    // The residual of a Krylov method can stay level for several steps for each row.
    const int64_t patience = std::clamp<int64_t>(10 * std::ssize(x_), 100, 5000);
    Vector r = r_;
    for (double& value : r) value /= start;
    Vector d(r.size());
    Vector best = d;
    const auto iteration = start_iteration(method_, machine_, r, failures_);
    Ending ending = Ending::reduced;
    double least = 1;
    double mark = 1;
    double peak = 1;
    for (int64_t idle = 0; ending == Ending::reduced;) {
      check_interrupt();
      const StepOutcome outcome = iteration->step(d, r);
      ++result_.iterations;
      const double left = machine_.norm(r);
      record(at_start * left, false);
      peak = std::max(peak, left);
      const bool is_done =
          std::isfinite(left) && left <= std::max(enough, reduction_of(method_) * peak);
      if (left < least || is_done) {
        least = left;
        best = d;
      }
      idle = left < 0.99 * mark ? 0 : idle + 1;
      if (idle == 0) mark = left;
      if (is_done) break;
      if (outcome == StepOutcome::breakdown || idle == patience) ending = Ending::stalled;
      if (!(left < 1e8)) ending = Ending::diverged;
      if (result_.iterations >= max_iterations_) ending = Ending::limit;
      if (outcome == StepOutcome::indefinite) ending = Ending::indefinite;
      if (outcome == StepOutcome::singular) ending = Ending::singular;
    }
    machine_.combine(start, best, 1, x_);
    return ending == Ending::reduced && result_.iterations >= max_iterations_ ? Ending::limit
                                                                              : ending;
  }

  void explain(Ending ending) {
    const std::string_view name = name_of(method_);
    const std::string_view other = method_ == Method::bicgstab
                                       ? "; or the method does not suit it, so try --method jacobi"
                                       : "; or try --method bicgstab";
    std::string& message = result_.message;
    if (ending == Ending::singular) {
      message =
          "the matrix is singular: it takes a vector to zero, and the solver cannot get past it";
    } else if (ending == Ending::indefinite) {
      message = "the matrix is indefinite, and cg needs a definite one; try --method bicgstab";
    } else if (ending == Ending::limit) {
      message = fmt::format("{} has not converged after {} iterations; raise --max-iterations",
                            name, result_.iterations);
    } else if (ending == Ending::diverged && method_ == Method::jacobi) {
      message =
          "jacobi diverges, since the diagonal does not dominate the matrix; try --method bicgstab";
    } else if (result_.residual < 1e-12) {
      message =
          fmt::format("the residual stagnates at {:.2g}, where fp64 rounds; raise --tolerance",
                      result_.residual);
    } else {
      message = fmt::format(
          "{} stagnates at a residual of {:.2g}: the matrix may be singular, or too "
          "ill-conditioned for products in fp16{}",
          name, result_.residual, other);
    }
  }

  SolverMachine& machine_;
  Method method_;
  const ScaledSystem& system_;
  int64_t max_iterations_;
  traces::Solution& result_;
  int failures_ = 0;
  double norm_of_b_;
  Vector x_;
  Vector r_;  ///< The true residual of `x_`.
};

}  // namespace

Vector refine(SolverMachine& machine, Method method, const ScaledSystem& system,
              int64_t max_iterations, traces::Solution& result) {
  return Refinement(machine, method, system, max_iterations, result).run();
}

}  // namespace anesim::runtime
