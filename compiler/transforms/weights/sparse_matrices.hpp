// Gives the matrix of a sparse product its format. If that is not a sparse format which the target
// decodes, the node becomes an ordinary product with the matrix expanded.
#pragma once

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/remarks.hpp"
#include "anesim/compiler/transforms/weights/weight_choices.hpp"

namespace anesim::compiler {

inline constexpr std::string_view kSparseMatricesPass = "sparse-matrices";

/// The product of the dense `matrix` and `x`, which is a vector or a matrix.
NodeId dense_product(Builder& b, const Type& type, const Constant& matrix, NodeId x);

namespace transforms {
Graph sparse_matrices(const Graph& graph, const WeightChoice& choice, const isa::Target& target,
                      Remarks& remarks);
}  // namespace transforms

}  // namespace anesim::compiler
