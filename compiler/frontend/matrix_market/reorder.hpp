// Reorders a square matrix's rows and columns alike, to bring its non-zeros near the diagonal.
// A block of rows then needs a short stretch of the vector.
#pragma once

#include "anesim/base/sparse_matrix.hpp"

namespace anesim::compiler {

/// Whether `--reorder` asks for it. Refuses an unknown method.
bool wants_reordering(std::string_view method);

/// Reverse Cuthill-McKee on the pattern of A + A^T, as `SparseMatrix::reordered` takes it.
Shape reverse_cuthill_mckee(const SparseMatrix& matrix);

}  // namespace anesim::compiler
