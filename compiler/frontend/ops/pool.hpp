// Pools over the spatial axes of a `[batch, channels, spatial...]` tensor.
#pragma once

#include "anesim/compiler/frontend/ops/window.hpp"
#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

struct PoolOptions {
  Shape window_size;
  WindowOptions window;
  /// Rounds the output's size up, so that the last window may hang over the padded input.
  bool ceil_mode = false;
  /// Whether a mean counts the pads in its divisor. It never counts what hangs over them.
  bool count_padding = false;
};

/// `fn` is `max` or `mean`.
NodeId pool(Builder& b, ReduceFn fn, NodeId x, const PoolOptions& options);

/// Where in the flattened `x` each maximum of a pool lies. With `by_columns`, the spatial axes
/// count in reverse order.
NodeId max_pool_indices(Builder& b, NodeId x, const PoolOptions& options, bool by_columns);

/// Reduces all the spatial axes, which stay with size 1.
NodeId global_pool(Builder& b, ReduceFn fn, NodeId x);

/// The p-norm of each window.
NodeId lp_pool(Builder& b, NodeId x, double p, const PoolOptions& options);
NodeId global_lp_pool(Builder& b, NodeId x, double p);

}  // namespace anesim::compiler::ops
