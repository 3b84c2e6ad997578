// What a solver runs on: the engine for products with the matrix, and the host for vectors in fp64.
// Every operation adds its simulated time and energy to the result.
#pragma once

#include "anesim/driver/anesim.hpp"
#include "anesim/traces/result/solution.hpp"

namespace anesim::runtime {

using Vector = std::vector<double>;

class SolverMachine {
 public:
  /// Compiles `matrix`, whose entries must be near 1. All three arguments must outlive the machine.
  SolverMachine(const SparseMatrix& matrix, const Model& model, const Options& options,
                traces::Solution& result);

  const SparseMatrix& matrix() const { return matrix_; }

  /// The product, on the engine. It first rounds `x` to what the engine can take, so that a solver
  /// which goes on with that `x` suffers nothing from the rounding.
  Vector multiply(Vector& x);

  /// From now on each product is two: one with the matrix in fp16, and one with what that rounding
  /// lost. Returns false if it lost nothing, or if this was done before.
  bool add_remainder();

  // These run on the host.
  Vector multiply_exactly(const Vector& x);
  double dot(const Vector& a, const Vector& b);
  double norm(const Vector& a);
  /// `y = a x + b y`
  void combine(double a, const Vector& x, double b, Vector& y);
  /// `y = x y`, element by element.
  void scale(const Vector& x, Vector& y);

 private:
  struct Part {
    isa::Program program;
    double factor = 1;  ///< From its product to the matrix's.
  };

  isa::Program compile(SparseMatrix matrix) const;
  void charge_host(int64_t operations, int64_t bytes);

  const SparseMatrix& matrix_;
  const Model& model_;
  const Options& options_;
  traces::Solution& result_;
  std::vector<Part> parts_;
  double peak_ = 1;  ///< The largest element of an input is brought to between this and twice this.
};

}  // namespace anesim::runtime
