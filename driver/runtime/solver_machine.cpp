#include "anesim/driver/runtime/solver_machine.hpp"

#include <cmath>
#include <numeric>

#include "anesim/compiler/emit/host_call.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/isa/cost/cost.hpp"

namespace anesim::runtime {
namespace {

constexpr int64_t kDouble = sizeof(double);

/// Some targets flush subnormals, so the solver uses none.
double in_fp16(double value) {
  const float rounded = round_to_half(static_cast<float>(value));
  return std::abs(rounded) < kHalfMinNormal ? 0 : rounded;
}

double largest_of(const Vector& values) {
  return std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
}

}  // namespace

SolverMachine::SolverMachine(const SparseMatrix& matrix, const Model& model, const Options& options,
                             traces::Solution& result)
    : matrix_(matrix), model_(model), options_(options), result_(result) {
  parts_.push_back(
      {compile(matrix.with_values([](const MatrixEntry& entry) { return in_fp16(entry.value); }))});
  Options traced = options;
  traced.report.clear();
  result.product = simulate(parts_[0].program, std::nullopt, traced).result;
  result.warnings = result.product.warnings;

  // Inputs are as large as they can be without a sum that overflows, so that few elements vanish.
  Vector sums(matrix.rows());
  for (const MatrixEntry& entry : matrix.entries()) sums[entry.row] += std::abs(entry.value);
  const double ceiling = result.product.target.numerics.mac_ceiling;
  const double room = std::min(ceiling > 0 ? ceiling : HUGE_VAL, 0x1p15) / 8;
  peak_ = 1 / normalising_scale(room / std::max(largest_of(sums), 1.0));
}

isa::Program SolverMachine::compile(SparseMatrix matrix) const {
  const Model model = Model::from_matrix(model_.name(), std::move(matrix));
  // The solver has reordered the matrix already.
  isa::Program program = compile_graph(model, import_model(model, {}), options_, true).program;
  program.model_hash = model_.hash();
  return program;
}

bool SolverMachine::add_remainder() {
  if (parts_.size() > 1) return false;
  constexpr double kLost = 0x1p-10;
  SparseMatrix remainder = matrix_.with_values([](const MatrixEntry& entry) {
    return in_fp16((entry.value - in_fp16(entry.value)) / kLost);
  });
  if (remainder.entries().empty()) return false;
  parts_.push_back({compile(std::move(remainder)), kLost});
  return true;
}

Vector SolverMachine::multiply(Vector& x) {
  const int64_t size = std::ssize(x);
  const double scale = normalising_scale(largest_of(x)) * peak_;
  Tensor input(DType::f32, {size});
  const std::span<float> rounded = input.elements<float>();
  for (int64_t i = 0; i < size; ++i) {
    rounded[i] = static_cast<float>(in_fp16(x[i] * scale));
    x[i] = rounded[i] / scale;
  }
  // One pass finds the scale, and one writes both forms of the vector.
  charge_host(2 * size, size * (3 * kDouble + size_of(DType::f16)));

  Vector y(size);
  for (const Part& part : parts_) {
    const Run run =
        simulator::simulate(part.program, {{input}, compiler::run_host_call, {}, options_.threads},
                            {}, options_.stalls);
    const std::span<const float> product = run.outputs[0].elements<float>();
    for (int64_t i = 0; i < size; ++i) y[i] += product[i] * part.factor / scale;
    charge_host(size, size * (kDouble + size_of(DType::f16)));
    ++result_.products;
    result_.engine_us += run.result.latency_us();
    result_.energy_uj += run.result.energy_uj();
    append_new(result_.warnings, run.result.warnings);
  }
  return y;
}

Vector SolverMachine::multiply_exactly(const Vector& x) {
  // The host's copy is CSR, with 32-bit indices.
  const int64_t nonzeros = std::ssize(matrix_.entries());
  charge_host(nonzeros, nonzeros * (kDouble + 4) + matrix_.rows() * (2 * kDouble + 4));
  return matrix_.times(x);
}

double SolverMachine::dot(const Vector& a, const Vector& b) {
  charge_host(std::ssize(a), std::ssize(a) * kDouble * (&a == &b ? 1 : 2));
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double SolverMachine::norm(const Vector& a) {
  charge_host(std::ssize(a), std::ssize(a) * kDouble);
  // The squares themselves may be beyond fp64.
  const double scale = normalising_scale(largest_of(a));
  double sum = 0;
  for (const double value : a) sum += value * scale * (value * scale);
  return std::sqrt(sum) / scale;
}

void SolverMachine::combine(double a, const Vector& x, double b, Vector& y) {
  charge_host(std::ssize(x), std::ssize(x) * 3 * kDouble);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = a * x[i] + b * y[i];
}

void SolverMachine::scale(const Vector& x, Vector& y) {
  charge_host(std::ssize(x), std::ssize(x) * 3 * kDouble);
  std::ranges::transform(x, y, y.begin(), std::multiplies{});
}

void SolverMachine::charge_host(int64_t operations, int64_t bytes) {
  const isa::Target& target = result_.product.target;
  result_.host_us +=
      isa::host_microseconds({.operations = operations, .bytes = Bytes(bytes)}, target);
  result_.energy_uj += static_cast<double>(bytes) * target.energy.dram_pj * 1e-6;
}

}  // namespace anesim::runtime
