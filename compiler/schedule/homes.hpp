// Where each value's elements live.
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/schedule/index_map.hpp"

namespace anesim::compiler {

/// A map's buffers are the ids of the nodes that own storage.
struct Homes {
  std::vector<IndexMap> map;
  std::vector<bool> elided;  ///< The node needs no layer: its elements are in place already.
};

/// The elements of a movement node or an exact cast, where its inputs have them.
IndexMap moved_map(const Node& node, const Homes& homes);

/// A reshape or an exact cast shares its input's storage, and every other node has its own.
Homes assign_homes(const Graph& graph);

}  // namespace anesim::compiler
