// Ways to compare tensors of one shape.
#pragma once

#include "anesim/base/tensor.hpp"
#include "anesim/verify/report.hpp"

namespace anesim::verify {

struct Mismatches {
  int64_t count = 0;
  std::string first;  ///< The index of the first mismatch, and both values there.
};

/// Compares bit for bit, in the dtype of `actual`. Any NaN equals any other.
Mismatches compare_bits(const Tensor& actual, const Tensor& expected);

/// With `masked`, elements that are huge on both sides count as equal. Such elements come from an
/// attention mask, and the softmax that follows shows whether their difference matters.
Precision compare_values(const Tensor& actual, const Tensor& reference, bool masked = false);

/// The classes lie along the channels of an image, and along the last axis of anything else.
TopClasses compare_top_classes(const Tensor& actual, const Tensor& reference);

/// As `compare_values`, for values in a coarse format, in which `rounded` is the reference. The
/// user asked for that rounding, so only the error beyond it counts.
Precision compare_rounded(const Tensor& actual, const Tensor& reference, const Tensor& rounded);

}  // namespace anesim::verify
