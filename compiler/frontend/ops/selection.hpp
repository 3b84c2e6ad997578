// Operators whose results have sizes that depend on values. They work on values, and not on nodes,
// because no graph with fixed shapes can hold them.
#pragma once

#include "anesim/base/tensor.hpp"

namespace anesim::compiler::ops {

/// The coordinates of the elements that are not zero, as [axes, count].
Tensor nonzero(const Tensor& x);

struct DistinctRows {
  Shape firsts;   ///< Where each distinct row first appears.
  Shape inverse;  ///< Which of them each row is.
  Shape counts;
};

/// They are in the order in which they appear, unless they are `sorted`.
DistinctRows distinct_rows(const Tensor& matrix, bool sorted);

struct SuppressionOptions {
  int64_t most = 0;  ///< For each class of each image.
  float overlap = 0;
  std::optional<float> least_score;
  bool centred = false;  ///< Whether a box is a centre and a size, and not two corners.
};

/// Boxes are [images, boxes, 4], and scores [images, classes, boxes]. Each row of the result is the
/// image, the class and the index of a box that is kept.
Tensor suppress_non_maxima(const Tensor& boxes, const Tensor& scores,
                           const SuppressionOptions& options);

}  // namespace anesim::compiler::ops
