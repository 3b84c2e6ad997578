// Reductions, softmaxes, selections and scans along axes. Lists of axes are in ascending order.
#pragma once

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

enum class Reduction : std::uint8_t {
  sum,
  mean,
  max,
  min,
  product,
  sum_of_squares,
  l1_norm,
  l2_norm,
  log_sum,
  log_sum_exp
};

/// The reduced axes stay, with size 1; `drop_axes` removes them.
NodeId reduce(Builder& b, Reduction reduction, NodeId x, const Shape& axes);

/// Removes `axes`, each of which has size 1.
NodeId drop_axes(Builder& b, NodeId x, const Shape& axes);

/// `fn` is `arg_max` or `arg_min`. A tie gives the last index, where `Builder::reduce` gives the
/// first.
NodeId last_arg_reduce(Builder& b, ReduceFn fn, NodeId x, int64_t axis);

NodeId softmax(Builder& b, NodeId x, const Shape& axes);
NodeId log_softmax(Builder& b, NodeId x, const Shape& axes);

/// 1 at the first largest element over `axes`, which are neighbours, and 0 elsewhere.
NodeId hardmax(Builder& b, NodeId x, const Shape& axes);

struct TopKOptions {
  int64_t axis = 0;
  int64_t count = 1;
  bool largest = true;
};

struct TopKResult {
  NodeId values = 0;
  NodeId indices = 0;
};

TopKResult top_k(Builder& b, NodeId x, const TopKOptions& options);

struct CumulativeSumOptions {
  int64_t axis = 0;
  bool exclusive = false;  ///< Each sum leaves out the element at its own position.
  bool reverse = false;    ///< The sums start from the end of the axis.
};

NodeId cumulative_sum(Builder& b, NodeId x, const CumulativeSumOptions& options);
NodeId cumulative_product(Builder& b, NodeId x, const CumulativeSumOptions& options);
NodeId cumulative_log_sum_exp(Builder& b, NodeId x, const CumulativeSumOptions& options);

}  // namespace anesim::compiler::ops
