// Sets the smallest weights of a matrix to zero.
#pragma once

#include <string>
#include <string_view>

#include "anesim/base/tensor.hpp"

namespace anesim::isa {

/// Either a fraction of the whole matrix, or all but `kept` of each `block` columns of a row.
struct Pruning {
  double fraction = 0;
  int64_t kept = 0;
  int64_t block = 0;

  /// Reads `0.75`, `75%` or `2:4`.
  static Pruning parse(std::string_view text);
  std::string name() const;
  /// Refuses fields that are out of range.
  void check() const;
  /// The share of the weights that stay.
  double density() const {
    return block > 0 ? static_cast<double>(kept) / static_cast<double>(block) : 1 - fraction;
  }
  bool operator==(const Pruning&) const = default;
};

/// A new matrix of the same dtype. Of equal magnitudes, the earlier stays.
Tensor prune(const Tensor& matrix, const Pruning& pruning);

}  // namespace anesim::isa
