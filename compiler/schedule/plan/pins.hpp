// Pins: the parts of a schedule that the user has fixed with `--schedule`. The scheduler chooses
// whatever is not pinned.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "anesim/compiler/schedule/plan/schedule.hpp"

namespace anesim::compiler {

struct LayerPin {
  std::optional<isa::Dims> tile;
  std::optional<int64_t> depth_tile;
  std::optional<TileOrder> order;
  std::optional<isa::Placement> placement;  ///< It applies to the layer's output.
  std::optional<int>
      until;  ///< The last layer to read that output from SRAM. Later ones read DRAM.
  std::optional<bool> has_helpers;
};

struct Pins {
  std::map<int, LayerPin> layers;
  std::optional<std::vector<LayerGroup>> cascades;  ///< If present, these and no others are formed.
  std::vector<int> order;                           ///< Every layer, or else empty.
  std::optional<bool> prefetches;
  std::optional<bool> allocates_longest_first;
  std::optional<SplitKind> split;
  std::optional<int64_t> engines;

  LayerPin of(int layer) const { return layers.contains(layer) ? layers.at(layer) : LayerPin{}; }
};

}  // namespace anesim::compiler
