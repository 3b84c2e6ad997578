// The product of a sparse matrix, which the node holds, with a vector or a dense matrix.
#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::compiler {

Type infer::sparse_product(const Node& node, Types in) {
  if (node.matrix == nullptr) refuse("it has no matrix");
  Type type = *in[0];
  if (!is_float(type.dtype) || type.shape.empty() || type.shape.size() > 2 ||
      type.shape[0] != node.matrix->columns() || element_count(type.shape) == 0) {
    refuse(
        "the matrix is {0}x{1}, so x must be a vector of {1} floats or a matrix with {1} rows; "
        "its shape is {2}",
        node.matrix->rows(), node.matrix->columns(), format_shape(type.shape));
  }
  type.shape[0] = node.matrix->rows();
  return type;
}

Tensor eval::sparse_product(const Node& node, Tensors in) {
  const std::vector<double> x = in[0].to_vector<double>();
  const int64_t width = node.size() / node.shape()[0];
  std::vector<double> y(node.size());
  for (const auto& [row, column, value] : node.matrix->entries()) {
    for (int64_t i = 0; i < width; ++i) y[row * width + i] += value * x[column * width + i];
  }
  return Tensor::of(node.shape(), y).cast(DType::f32);
}

}  // namespace anesim::compiler
