// Builders that pick or place elements by their indices.
#pragma once

#include <optional>

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

/// NumPy's `take`. Constant indices that are evenly spaced give a slice, which every engine has.
NodeId gather(Builder& b, NodeId x, NodeId indices, int64_t axis);

/// Takes the elements of `x` at `indices` along `axis` with slices and broadcasts alone. Returns
/// nothing if that needs more than `most_slices` slices. For example, 1, 3, 5, 0 needs two slices,
/// and 0, 0, 1, 1 needs one, each of whose elements is then repeated.
std::optional<NodeId> take_by_slices(Builder& b, NodeId x, int64_t axis, Shape indices,
                                     std::size_t most_slices);

struct ScatterInputs {
  NodeId data = 0;
  NodeId indices = 0;
  NodeId updates = 0;
  /// Combines an update with the element that is there. Without it, the update replaces it.
  std::optional<BinaryFn> combine;
  bool averages = false;  ///< Whether each sum is then divided by its number of terms.
};

/// The last axis of the indices holds the leading coordinates of each update.
NodeId scatter_nd(Builder& b, const ScatterInputs& inputs);

/// Each update has one index, which is its coordinate along `axis`. It keeps its other coordinates.
NodeId scatter_elements(Builder& b, ScatterInputs inputs, int64_t axis);

struct RowOptions {
  int64_t axis = 1;
  bool wraps = false;  ///< Whether rows past the end go on at the start.
};

/// Writes `rows` over consecutive indices of an axis. `starts` has the first index for each item of
/// the batch, or one for all.
NodeId write_rows(Builder& b, NodeId cache, NodeId rows, NodeId starts, const RowOptions& options);

}  // namespace anesim::compiler::ops
