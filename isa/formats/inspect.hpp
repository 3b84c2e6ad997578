// Shows people how a matrix is stored, and where its non-zeros are.
#pragma once

#include <string>
#include <vector>

#include "anesim/base/sparse_matrix.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::isa {

struct StorageArray {
  std::string name;
  int bits;  ///< Of each element.
  std::vector<double> elements;
};

/// The arrays of the whole matrix as one tile, in the order of its bytes.
std::vector<StorageArray> storage_arrays(const WeightFormat& format, const CodedMatrix& matrix);

/// At most `width` lines of at most `width` characters, in UTF-8. A character that stands for
/// several elements is shaded by the share of them that are not zero.
std::string draw_pattern(const Tensor& matrix, int64_t width);
std::string draw_pattern(const SparseMatrix& matrix, int64_t width);

}  // namespace anesim::isa
