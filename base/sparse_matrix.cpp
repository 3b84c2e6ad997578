#include "anesim/base/sparse_matrix.hpp"

#include <cmath>

#include "anesim/base/limits.hpp"

namespace anesim {
namespace {

int64_t place_of(const MatrixEntry& entry) { return int64_t{entry.row} << 32 | entry.column; }

template <class Real>
Tensor expanded(const SparseMatrix& matrix) {
  Tensor tensor(kDTypeOf<Real>, {matrix.rows(), matrix.columns()});
  const std::span<Real> elements = tensor.elements<Real>();
  for (const auto& [row, column, value] : matrix.entries())
    elements[row * matrix.columns() + column] = static_cast<Real>(value);
  return tensor;
}

}  // namespace

SparseMatrix::SparseMatrix(int64_t rows, int64_t columns, std::vector<MatrixEntry> entries)
    : rows_(rows), columns_(columns), entries_(std::move(entries)) {
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > kLargestAxis)
    refuse("it is {}x{}, and each side must be from 1 to {}", rows, columns, kLargestAxis);
  if (!std::ranges::is_sorted(entries_, {}, place_of))
    std::ranges::stable_sort(entries_, {}, place_of);
  std::size_t kept = 0;
  for (const MatrixEntry entry : entries_) {
    if (entry.row < 0 || entry.row >= rows || entry.column < 0 || entry.column >= columns)
      refuse("it is {}x{}, and has an entry at ({}, {})", rows, columns, entry.row, entry.column);
    if (kept > 0 && place_of(entries_[kept - 1]) == place_of(entry)) {
      entries_[kept - 1].value += entry.value;
    } else {
      entries_[kept++] = entry;
    }
    if (!std::isfinite(entries_[kept - 1].value))
      refuse("its entry at ({}, {}), counted from 0, is not finite", entry.row, entry.column);
  }
  entries_.resize(kept);
  std::erase_if(entries_, [](const MatrixEntry& entry) { return entry.value == 0; });
}

std::vector<double> SparseMatrix::times(std::span<const double> x) const {
  std::vector<double> y(rows_);
  for (const auto& [row, column, value] : entries_) y[row] += value * x[column];
  return y;
}

SparseMatrix SparseMatrix::reordered(const Shape& order) const {
  const Shape place = inverse_permutation(order);
  std::vector<MatrixEntry> moved = entries_;
  for (MatrixEntry& entry : moved) {
    entry.row = static_cast<std::int32_t>(place[entry.row]);
    entry.column = static_cast<std::int32_t>(place[entry.column]);
  }
  return {rows_, columns_, std::move(moved)};
}

bool SparseMatrix::is_symmetric() const {
  if (rows_ != columns_) return false;
  constexpr double kRounding = 1e-10;
  std::vector<double> largest(rows_);
  for (const auto& [row, column, value] : entries_)
    largest[row] = std::max(largest[row], std::abs(value));
  return std::ranges::all_of(entries_, [&](const MatrixEntry& entry) {
    const int64_t place = place_of({entry.column, entry.row});
    const auto mirror = std::ranges::lower_bound(entries_, place, {}, place_of);
    const double other = mirror != entries_.end() && place_of(*mirror) == place ? mirror->value : 0;
    return std::abs(entry.value - other) <=
           kRounding * std::min(largest[entry.row], largest[entry.column]);
  });
}

int64_t SparseMatrix::bandwidth() const {
  int64_t widest = 0;
  for (const MatrixEntry& entry : entries_)
    widest = std::max<int64_t>(widest, std::abs(entry.row - entry.column));
  return widest;
}

Tensor SparseMatrix::dense(DType dtype) const {
  if (rows_ * columns_ > kLargestExpansion)
    refuse("this needs all {}x{} elements of the matrix, zeros included, and the limit is {}",
           rows_, columns_, kLargestExpansion);
  return dtype == DType::f64 ? expanded<double>(*this) : expanded<float>(*this);
}

double normalising_scale(double magnitude) {
  // The inverse of a subnormal number would overflow.
  constexpr int kLeastExponent = -1022;
  return magnitude > 0 ? std::ldexp(1.0, -std::max(std::ilogb(magnitude), kLeastExponent)) : 1;
}

}  // namespace anesim
