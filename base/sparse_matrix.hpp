// A matrix as the list of its non-zeros. Its size follows their number, however large its sides.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "anesim/base/tensor.hpp"

namespace anesim {

struct MatrixEntry {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double value = 0;
};

class SparseMatrix {
 public:
  /// The entries may come in any order. Those at one place are added up, and zeros are dropped.
  /// Refuses an empty shape, an entry outside it, and a value that is not finite.
  SparseMatrix(int64_t rows, int64_t columns, std::vector<MatrixEntry> entries);

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  /// They are sorted by row, and within a row by column.
  std::span<const MatrixEntry> entries() const { return entries_; }

  /// Multiplies a vector, in fp64.
  std::vector<double> times(std::span<const double> x) const;

  /// The matrix with `value_of(entry)` in place of each value.
  template <class ValueOf>
  SparseMatrix with_values(ValueOf value_of) const {
    std::vector<MatrixEntry> changed = entries_;
    for (MatrixEntry& entry : changed) entry.value = value_of(entry);
    return {rows_, columns_, std::move(changed)};
  }

  /// The square matrix whose row and column i are this one's `order[i]`.
  SparseMatrix reordered(const Shape& order) const;

  /// Whether it equals its transpose, but for the rounding of the program that wrote it.
  bool is_symmetric() const;

  /// The greatest distance of a non-zero from the diagonal.
  int64_t bandwidth() const;

  /// `dtype` is f32 or f64. Refuses a matrix of more than `kLargestExpansion` elements.
  Tensor dense(DType dtype) const;

 private:
  int64_t rows_;
  int64_t columns_;
  std::vector<MatrixEntry> entries_;
};

/// The power of two that brings a positive `magnitude` to at least 1 and below 2. Scaling by it
/// loses no digit.
double normalising_scale(double magnitude);

}  // namespace anesim
