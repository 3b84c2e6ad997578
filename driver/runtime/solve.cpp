#include "anesim/driver/runtime/solve.hpp"

#include <cmath>

#include "anesim/base/file.hpp"
#include "anesim/compiler/frontend/matrix_market/reorder.hpp"
#include "anesim/driver/runtime/refinement.hpp"
#include "anesim/traces/report/report.hpp"

namespace anesim {
namespace {

using runtime::Method;
using runtime::Vector;

Tensor right_hand_side(const Options& options, int64_t rows) {
  if (!options.rhs_values && options.rhs.empty()) return Tensor::of({rows}, Vector(rows, 1));
  const Tensor b =
      (options.rhs_values ? *options.rhs_values : load_tensor(options.rhs)).cast(DType::f64);
  if (b.size() != rows || (rows > 1 && std::ranges::count(b.shape(), rows) != 1))
    refuse("--rhs: its shape is {}, and the matrix needs one vector of {}", format_shape(b.shape()),
           rows);
  if (!std::ranges::all_of(b.elements<double>(), [](double value) { return std::isfinite(value); }))
    refuse("--rhs: it has a value that is not finite");
  return b;
}

/// 1 or -1 if all of the diagonal has that sign, as a definite matrix's has, and otherwise 0.
int sign_of(const Vector& diagonal) {
  const auto [least, most] = std::ranges::minmax(diagonal);
  return least > 0 ? 1 : (most < 0 ? -1 : 0);
}

/// What the matrix's pattern and diagonal already show to be wrong, if anything.
std::string obstacle(const SparseMatrix& matrix, Method method, bool is_symmetric) {
  std::vector<bool> rows(matrix.rows());
  std::vector<bool> columns(matrix.rows());
  for (const MatrixEntry& entry : matrix.entries()) rows[entry.row] = columns[entry.column] = true;
  for (const auto& [what, used] : {std::pair("row", &rows), std::pair("column", &columns)}) {
    if (const auto empty = std::ranges::find(*used, false); empty != used->end())
      return fmt::format("the matrix is singular: {} {} has only zeros", what,
                         empty - used->begin() + 1);
  }
  const Vector diagonal = runtime::diagonal_of(matrix);
  if (method == Method::cg && !is_symmetric)
    return "the matrix is not symmetric, and cg needs a symmetric one; try --method bicgstab";
  if (method == Method::cg && sign_of(diagonal) == 0)
    return "the matrix is indefinite, since its diagonal has a zero or both signs, and cg needs a "
           "definite one; try --method bicgstab";
  if (const auto zero = std::ranges::find(diagonal, 0);
      method == Method::jacobi && zero != diagonal.end())
    return fmt::format(
        "jacobi divides by the diagonal, which is 0 in row {}; try --method bicgstab",
        zero - diagonal.begin() + 1);
  return "";
}

/// Powers of two for the rows and the columns, which bring the matrix's entries near 1.
struct Equilibration {
  Vector rows;
  Vector columns;
};

/// Both sides are scaled alike if `symmetric`. Otherwise the rows go first, as in LAPACK's dgeequ.
Equilibration equilibrate(const SparseMatrix& matrix, bool symmetric) {
  Equilibration scales{Vector(matrix.rows()), Vector(matrix.rows())};
  const Vector diagonal = runtime::diagonal_of(matrix);
  if (const int sign = sign_of(diagonal); symmetric && sign != 0) {
    // One factor for all comes first, so that an even diagonal stays even.
    const double common = normalising_scale(std::abs(diagonal[0]));
    for (int64_t i = 0; i < matrix.rows(); ++i) {
      scales.columns[i] = normalising_scale(std::sqrt(2 * std::abs(diagonal[i] / diagonal[0])));
      scales.rows[i] = sign * common * scales.columns[i];
    }
    return scales;
  }
  for (const auto& [row, column, value] : matrix.entries())
    scales.rows[row] = std::max(scales.rows[row], std::abs(value));
  std::ranges::transform(scales.rows, scales.rows.begin(), normalising_scale);
  for (const auto& [row, column, value] : matrix.entries())
    scales.columns[column] = std::max(scales.columns[column], std::abs(value) * scales.rows[row]);
  std::ranges::transform(scales.columns, scales.columns.begin(), normalising_scale);
  return scales;
}

}  // namespace

Solved solve(const Model& model, const Options& options) {
  if (model.matrix() == nullptr)
    refuse("{} is not a matrix; solve takes a Matrix Market file", model.name());
  const SparseMatrix& given = *model.matrix();
  const int64_t size = given.rows();
  if (size != given.columns())
    refuse("{}: the matrix is not square but {}x{}, so it has no one solution", model.name(), size,
           given.columns());
  if (!(options.tolerance > 0 && options.tolerance < 1))
    refuse("--tolerance must be between 0 and 1");
  const Tensor b = right_hand_side(options, size);
  const bool is_symmetric = given.is_symmetric();
  Method method =
      is_symmetric && sign_of(runtime::diagonal_of(given)) != 0 ? Method::cg : Method::bicgstab;
  if (!options.method.empty())
    method = within("--method", [&] { return parse_enum<Method>(lower_case(options.method)); });

  const Equilibration scales = equilibrate(given, is_symmetric);
  SparseMatrix matrix = given.with_values([&](const MatrixEntry& entry) {
    return entry.value * scales.rows[entry.row] * scales.columns[entry.column];
  });
  Shape order = axis_range(0, size);
  if (compiler::wants_reordering(options.reorder))
    matrix = matrix.reordered(order = compiler::reverse_cuthill_mckee(matrix));
  runtime::ScaledSystem system;
  for (const int64_t row : order) {
    system.b.push_back(b.elements<double>()[row] * scales.rows[row]);
    system.unscale_rows.push_back(1 / scales.rows[row]);
  }

  Solved solved{{.method = std::string(name_of(method)),
                 .tolerance = options.tolerance,
                 .message = obstacle(given, method, is_symmetric)},
                Tensor(DType::f64, b.shape())};
  runtime::SolverMachine machine(matrix, model, options, solved.result);
  if (solved.result.message.empty()) {
    const Vector x = refine(machine, method, system, options.max_iterations, solved.result);
    for (int64_t i = 0; i < size; ++i)
      solved.x.elements<double>()[order[i]] = x[i] * scales.columns[order[i]];
  }
  if (!options.report.empty()) write_file(options.report, traces::format_report(solved.result));
  return solved;
}

}  // namespace anesim
