// A sparse matrix A as a model: the product `y = A x`, where x is a vector or a matrix.
#pragma once

#include "anesim/compiler/frontend/front_end.hpp"

namespace anesim::compiler {

extern const FrontEnd kMatrixMarketFrontEnd;

LoadedModel model_of_matrix(SparseMatrix matrix);

}  // namespace anesim::compiler
