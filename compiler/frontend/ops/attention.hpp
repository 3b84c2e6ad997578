// Scaled dot-product attention and rotary position embeddings.
#pragma once

#include <optional>

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

/// From `[batch, positions, heads * size]` to `[batch, positions, heads, size]`.
NodeId split_heads(Builder& b, NodeId x, int64_t heads);

/// From `[batch, positions, heads * size]` to `[batch, heads, positions, size]`, and back.
NodeId to_heads_first(Builder& b, NodeId x, int64_t heads);
NodeId from_heads_first(Builder& b, NodeId x);

/// Queries, keys and values are `[batch, heads, positions, size]`. Several query heads may share
/// one head of keys and values, as in grouped-query attention.
struct AttentionInputs {
  NodeId queries = 0;
  NodeId keys = 0;
  NodeId values = 0;
  /// Broadcasts to the scores. A boolean mask hides where it is false, and any other is added. Keys
  /// beyond its last column are hidden.
  std::optional<NodeId> mask;
  /// A cache of earlier positions, which goes before the new keys and values.
  std::optional<NodeId> past_keys;
  std::optional<NodeId> past_values;
  /// For each batch item, how many of the keys are in use. The others are padding, and are hidden.
  std::optional<NodeId> key_counts;
};

struct AttentionOptions {
  std::optional<double> scale;  ///< Multiplies the scores. The default is `1 / sqrt(size)`.
  double softcap = 0;           ///< If positive, scores become `softcap * tanh(score / softcap)`.
  /// How many positions before and after its own a query sees. A negative number means all of
  /// them. Causal attention sees 0 after.
  double keys_before = -1;
  double keys_after = -1;
  /// Whether a mask of one column stands for every key. If not, it covers only the first.
  bool broadcast_mask_column = true;
  /// Whether a query may see no key at all, which takes extra layers to handle.
  bool hides_whole_rows = true;
};

/// `cap * tanh(x / cap)`.
NodeId soft_capped(Builder& b, NodeId x, double cap);

struct AttentionResult {
  NodeId output = 0;  ///< `[batch, query heads, positions, size of the values]`.
  NodeId keys = 0;    ///< The past and the new ones: the next call's cache.
  NodeId values = 0;
  /// The scores after scaling, after the softcap, after the mask and after the softmax.
  NodeId scores = 0;
  NodeId capped_scores = 0;
  NodeId masked_scores = 0;
  NodeId probabilities = 0;
};

/// A query that sees no key gives zeros.
AttentionResult attention(Builder& b, const AttentionInputs& inputs,
                          const AttentionOptions& options, int64_t& macs);

/// The cosine and sine of each pair's angle. With `positions`, which is `[batch, positions]`, both
/// are tables of `[position, pair]` to look them up in. Without, they are `[batch, positions,
/// pair]`.
struct RotaryAngles {
  NodeId cos = 0;
  NodeId sin = 0;
  std::optional<NodeId> positions;
};

struct RotaryOptions {
  /// Whether `x` is `[batch, heads, positions, size]`. If not, positions come before heads.
  bool heads_first = true;
  /// How many leading elements of each head are rotated. 0 means all of them.
  int64_t rotated_size = 0;
  /// Whether neighbours form a pair. If not, element i pairs with element `i + rotated_size / 2`.
  bool interleaved = false;
};

/// Rotates pairs of elements in each head of `x`, which has four axes, as complex numbers.
NodeId rotary_embedding(Builder& b, NodeId x, const RotaryAngles& angles,
                        const RotaryOptions& options);

}  // namespace anesim::compiler::ops
