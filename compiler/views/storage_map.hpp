// Where each value of a graph is stored: in a buffer of its own, or as a view of other buffers.
#pragma once

#include <span>
#include <vector>

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/views/index_map.hpp"

namespace anesim::compiler {

/// Each member has an entry for every node.
struct StorageMap {
  /// Where the node's elements are. A patch's `buffer` is the id of the node that owns the storage.
  std::vector<IndexMap> map;

  /// Whether the node is a copy that needs no layer, because its elements are already in place.
  std::vector<bool> elided;

  /// Whether the node is the old value of a state that is updated in place. Its storage is then the
  /// leading part of the new value's. The new value of a sliding window shares that storage too.
  std::vector<bool> shares_state;
};

/// Whether the node has its input's elements in the same order, so that it never needs a copy.
bool is_contiguous_view(const Graph& graph, const Node& node);

/// Whether the node is a slice that keeps the last rows of its input along `axis`.
bool drops_first_rows(const Graph& graph, const Node& node, int64_t axis);

/// The node that holds all the rows of a state. It is the new value, unless that is a sliding
/// window: the last rows of a concat.
NodeId all_rows_of(const Graph& graph, const State& state);

/// The map of a copy's result if it is left as a view of its inputs. A copy is any node for which
/// `is_copy` holds.
IndexMap map_of_result(const Node& node, const StorageMap& storage);
IndexMap map_of_result(const Node& node, std::span<const IndexMap> inputs);

/// The reverse: where input `index` must be written so that the result, whose map is `result`,
/// needs no copy. The node is a reshape, a cast, a transpose or a concat.
IndexMap map_of_input(const Graph& graph, const Node& node, std::size_t index,
                      const IndexMap& result);

/// The storage without the `views` pass. Contiguous views share their input's buffer, and every
/// other node has its own.
StorageMap contiguous_storage(const Graph& graph);

}  // namespace anesim::compiler
