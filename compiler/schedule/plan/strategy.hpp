// A strategy: the settings of the scheduler's heuristics. A policy tries one or several of them.
#pragma once

#include <cstdint>
#include <optional>

namespace anesim::compiler {

/// Which branch of a fork runs first. `on_demand` computes each value just before it is needed. In
/// attention that puts keys and values first, so that the layers from the scores to the result are
/// consecutive and can form a cascade.
enum class BranchOrder : std::uint8_t { larger_first, smaller_first, on_demand };

/// The defaults are the rules of Apple's compiler.
struct Strategy {
  BranchOrder branches = BranchOrder::larger_first;

  /// The share of SRAM that a cascade may take. Above 0, `search_cascades` forms the cascades, and
  /// at 0 `chain_greedily` does.
  double cascade_share = 0;

  /// Replaces the target's `sram.partition_margin`.
  std::optional<double> partition_margin;

  /// Cascades are formed as if SRAM were this share of its size. Tensors may still use all of it.
  double sram_share = 1;

  /// Whether the tiler may choose tilings that load a layer's weights more than once, even where
  /// Apple's compiler would keep them in place.
  bool any_loop_order = false;

  /// Whether it may also put the depth outside other loops, and spill the partial sums.
  bool spills = false;

  /// Whether a layer does the work of its helper tasks itself, even where SRAM has room for them.
  bool omits_helpers = false;

  /// What the search for cascades charges for a cycle of DRAM traffic, even one that arithmetic
  /// hides. It is not 0 because neighbouring layers could have used that bandwidth.
  double traffic_weight = 0.25;

  bool prefetches = false;  ///< See `Schedule::prefetches`.

  /// The share of weight memory that a cascade may take. At a half, the search also sees the
  /// cascades that half as many cores would get, which keeps more cores from being slower.
  double weight_share = 1;

  /// Whether the search also considers a cascade that saves no traffic, for the overlap of its
  /// units.
  bool overlaps_units = true;

  /// The factor on a cascade's estimated time. Below 1 it favours longer cascades, and leaves the
  /// close cases to the simulator.
  double cascade_bias = 1;
};

}  // namespace anesim::compiler
