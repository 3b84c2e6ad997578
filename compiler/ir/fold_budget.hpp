// Bounds the work of computing constants. A few bytes of a model can declare a tensor of any size,
// and timing that model must not build it.
#pragma once

#include "anesim/base/limits.hpp"
#include "anesim/compiler/ir/ops.hpp"

namespace anesim::compiler {

/// While one exists, the constants that its thread computes draw on it. Without one, as when
/// weights are written to a program, they cost nothing.
class FoldBudget {
 public:
  /// One that is made inside another starts afresh, and is no larger.
  explicit FoldBudget(int64_t elements = kMostFolded);
  FoldBudget(const FoldBudget&) = delete;
  FoldBudget& operator=(const FoldBudget&) = delete;
  ~FoldBudget();

  /// Both come before the work, and refuse it if the budget cannot pay.
  static void spend(int64_t elements);
  static void spend_on(const Node& node, Tensors inputs);

  /// Elements that the model stores pay for a few passes over themselves.
  static void earn(int64_t stored);

 private:
  FoldBudget* outer_;
  int64_t limit_;
  int64_t left_;
};

/// The elements of a known constant, unless they cost more than a budget of their own.
std::optional<Shape> affordable_indices(const Node& constant);

}  // namespace anesim::compiler
