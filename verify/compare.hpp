// Two ways to compare tensors of one shape.
#pragma once

#include "anesim/base/tensor.hpp"
#include "anesim/verify/report.hpp"

namespace anesim::verify {

struct Mismatches {
  int64_t count = 0;
  std::string first;  ///< Its index and both values.
};

/// Bit for bit, in `actual`'s dtype. All NaNs are alike.
Mismatches compare_bits(const Tensor& actual, const Tensor& expected);

/// With `masked`, elements that are huge on both sides count as equal. They are masks, and the
/// softmax after them shows whether they mattered.
Precision compare_values(const Tensor& actual, const Tensor& reference, bool masked = false);

}  // namespace anesim::verify
