// The constant weight of a product, as the matrix that a weight format stores.
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::compiler {

/// Turns a product's weight into a matrix with a row for each output channel, and back.
struct WeightLayout {
  Shape shape;
  bool transposed = false;  ///< A matmul's weight has its output channels last.

  int64_t rows() const;
  int64_t columns() const { return element_count(shape) / rows(); }
  /// This also takes a tensor that is smaller along some axes, such as the weight's scales.
  Tensor to_matrix(const Tensor& weight) const;
  Tensor from_matrix(const Tensor& matrix) const;
};

struct StoredWeights {
  WeightLayout layout;
  DType dtype = DType::f16;  ///< The dtype of the decoded weights: f16 or i8.
  isa::WeightFormat format;
  isa::Pruning pruning;
  /// Reads the model's weight each time, so that only one layer's is ever in memory.
  /// It is empty if the model has no values.
  std::function<isa::CodedMatrix()> coded;
  /// The share of non-zeros in a sparse format: measured, or as the model states it.
  double density = 1;
  /// Whether the engine decodes the format. If not, the program holds the decoded values.
  bool streamed = false;
  bool lossy = false;  ///< Whether the values differ from the model's.

  /// Whether its size depends on where the zeros are.
  bool is_sparse() const {
    return format.kind() == isa::WeightFormat::Kind::sparse || format.scans_mask();
  }

  /// The size of the whole matrix when it is cut into tiles of up to `rows` by `columns`. A sparse
  /// format's comes from up to `most_tiles` of them, evenly spread, or without `matrix` from the
  /// stated density.
  isa::EncodedSize size_in_tiles(const isa::CodedMatrix* matrix, int64_t rows, int64_t columns,
                                 int64_t most_tiles) const;

  /// The size when cut into tiles of a usual shape, for the scheduler's estimates.
  isa::EncodedSize size;
};

/// The share of the elements that are not zero.
double density_of(const Tensor& values);

}  // namespace anesim::compiler
