#include "anesim/compiler/frontend/ops/attention.hpp"

#include <algorithm>
#include <cmath>

#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"

namespace anesim::compiler::ops {
namespace {

/// The axes of the scores are `[batch, heads, queries, keys]`.
constexpr int64_t kScoreRank = 4;
constexpr int64_t kQueryAxis = 2;
constexpr int64_t kKeyAxis = 3;

struct SequenceLengths {
  int64_t queries = 0;
  int64_t keys = 0;  ///< The past ones included.
  int64_t past = 0;
};

/// Which keys each query may see, judging by their positions alone. Gives nothing if it sees all.
std::optional<NodeId> visible_keys(Builder& b, const AttentionInputs& inputs,
                                   const AttentionOptions& options,
                                   const SequenceLengths& lengths) {
  using enum BinaryFn;
  std::optional<NodeId> visible;
  const auto require = [&](NodeId condition) {
    visible = visible ? b.binary(min, *visible, condition) : condition;
  };
  const NodeId key = b.with_rank(iota(b, lengths.keys, kKeyAxis, kScoreRank), kScoreRank);
  NodeId first_query = b.scalar(static_cast<double>(lengths.past), DType::i64);
  if (inputs.key_counts) {
    const NodeId in_use = along_axis(b, *inputs.key_counts, 0, kScoreRank);
    require(b.binary(less, key, in_use));
    // The queries are then the last positions that are in use.
    if (!inputs.past_keys)
      first_query = b.with_scalar(sub, in_use, static_cast<double>(lengths.queries));
  }
  const NodeId query = b.binary(add, iota(b, lengths.queries, kQueryAxis, kScoreRank), first_query);
  if (options.keys_before >= 0)
    require(b.binary(less_equal, b.with_scalar(sub, query, options.keys_before), key));
  if (options.keys_after >= 0)
    require(b.binary(less_equal, key, b.with_scalar(add, query, options.keys_after)));
  return visible;
}

/// What is added to the scores, if anything is: the mask, with minus infinity for each hidden key.
std::optional<NodeId> score_bias(Builder& b, const AttentionInputs& inputs,
                                 const AttentionOptions& options, const SequenceLengths& lengths) {
  const DType dtype = b.dtype(inputs.queries);
  const NodeId hidden = b.scalar(-HUGE_VAL, dtype);
  std::optional<NodeId> bias;
  if (inputs.mask) {
    NodeId mask = b.with_rank(*inputs.mask, kScoreRank);
    mask = b.dtype(mask) == DType::boolean ? b.select(mask, b.scalar(0, dtype), hidden)
                                           : b.cast(mask, dtype);
    const int64_t covered = b.shape(mask).back();
    const bool ends_early =
        covered < lengths.keys && (covered > 1 || !options.broadcast_mask_column);
    bias = ends_early ? b.pad(mask, {0, 0, 0, 0, 0, 0, 0, lengths.keys - covered}, hidden) : mask;
  }
  if (const auto visible = visible_keys(b, inputs, options, lengths))
    bias = b.select(*visible, bias ? *bias : b.scalar(0, dtype), hidden);
  return bias;
}

}  // namespace

NodeId soft_capped(Builder& b, NodeId x, double cap) {
  const NodeId squashed = b.unary(UnaryFn::tanh, b.with_scalar(BinaryFn::div, x, cap));
  return b.with_scalar(BinaryFn::mul, squashed, cap);
}

NodeId split_heads(Builder& b, NodeId x, int64_t heads) {
  const Shape shape = b.shape(x);
  if (shape.size() != 3 || heads < 1 || shape[2] % heads != 0)
    refuse("{} does not divide into {} heads", format_shape(shape), heads);
  return b.reshape(x, {shape[0], shape[1], heads, shape[2] / heads});
}

NodeId to_heads_first(Builder& b, NodeId x, int64_t heads) {
  return b.transpose(split_heads(b, x, heads), {0, 2, 1, 3});
}

NodeId from_heads_first(Builder& b, NodeId x) {
  const NodeId moved = b.transpose(x, {0, 2, 1, 3});
  const Shape shape = b.shape(moved);
  return b.reshape(moved, {shape[0], shape[1], shape[2] * shape[3]});
}

AttentionResult attention(Builder& b, const AttentionInputs& inputs,
                          const AttentionOptions& options, int64_t& macs) {
  AttentionResult result{.keys = inputs.keys, .values = inputs.values};
  if (inputs.past_keys) result.keys = b.concat({*inputs.past_keys, inputs.keys}, 2);
  if (inputs.past_values) result.values = b.concat({*inputs.past_values, inputs.values}, 2);
  for (const NodeId operand : {inputs.queries, inputs.keys, result.keys, result.values}) {
    if (b.rank(operand) != kScoreRank)
      refuse("a {} tensor is not [batch, heads, positions, size]", format_shape(b.shape(operand)));
  }

  const Shape shape = b.shape(inputs.queries);
  const int64_t batch = shape[0];
  const int64_t heads = shape[1];
  const int64_t key_heads = b.shape(result.keys)[1];
  const int64_t keys = b.shape(result.keys)[2];
  const SequenceLengths lengths{shape[2], keys, keys - b.shape(inputs.keys)[2]};
  if (key_heads < 1 || heads % key_heads != 0)
    refuse("{} query heads do not share {} key heads evenly", heads, key_heads);
  // The query heads that share a key head become further rows of one product, so that the keys and
  // values need not be repeated.
  const auto grouped_product = [&](NodeId left, NodeId right) {
    const NodeId rows =
        b.reshape(left, {batch, key_heads, heads / key_heads * lengths.queries, b.shape(left)[3]});
    return b.reshape(matmul(b, rows, right, macs),
                     {batch, heads, lengths.queries, b.shape(right)[3]});
  };

  result.scores =
      b.with_scalar(BinaryFn::mul, grouped_product(inputs.queries, b.swap_last_axes(result.keys)),
                    options.scale.value_or(1 / std::sqrt(shape[3])));
  result.capped_scores =
      options.softcap > 0 ? soft_capped(b, result.scores, options.softcap) : result.scores;
  const auto bias = score_bias(b, inputs, options, lengths);
  result.masked_scores =
      bias ? b.binary(BinaryFn::add, result.capped_scores, *bias) : result.capped_scores;
  result.probabilities = b.add(Op::softmax, {result.masked_scores}, {{"axes", Shape{kKeyAxis}}});
  result.output = grouped_product(result.probabilities, result.values);

  // A softmax over hidden keys alone is NaN. A causal mask by itself leaves every query a key.
  if (bias && options.hides_whole_rows &&
      (inputs.mask || inputs.key_counts || options.keys_before >= 0)) {
    const NodeId sees_no_key =
        b.with_scalar(BinaryFn::equal, b.reduce(ReduceFn::max, *bias, {kKeyAxis}), -HUGE_VAL);
    for (NodeId* value : {&result.probabilities, &result.output})
      *value = b.select(sees_no_key, b.scalar(0, b.dtype(result.output)), *value);
  }
  return result;
}

NodeId rotary_embedding(Builder& b, NodeId x, const RotaryAngles& angles,
                        const RotaryOptions& options) {
  const int64_t size = b.shape(x).at(3);
  const int64_t pairs = (options.rotated_size > 0 ? options.rotated_size : size) / 2;
  const auto for_each_head = [&](NodeId table) {
    if (angles.positions) table = b.add(Op::gather, {table, *angles.positions}, {{"axis", 0}});
    if (b.rank(table) != 3 || b.shape(table)[2] != pairs)
      refuse("its tables must have {} columns for each position", pairs);
    return b.unsqueeze(table, options.heads_first ? 1 : 2);
  };
  const NodeId cos = for_each_head(angles.cos);
  const NodeId sin = for_each_head(angles.sin);

  const bool interleaved = options.interleaved;
  const int64_t step = interleaved ? 2 : 1;
  const NodeId real = b.slice(x, 3, 0, pairs, step);
  const NodeId imaginary = b.slice(x, 3, interleaved ? 1 : pairs, pairs, step);
  const auto combine = [&](BinaryFn fn, NodeId for_real, NodeId for_imaginary) {
    const NodeId first = b.binary(BinaryFn::mul, real, for_real);
    const NodeId sum = b.binary(fn, first, b.binary(BinaryFn::mul, imaginary, for_imaginary));
    return interleaved ? b.unsqueeze(sum, 4) : sum;
  };
  const NodeId new_real = combine(BinaryFn::sub, cos, sin);
  const NodeId new_imaginary = combine(BinaryFn::add, sin, cos);
  Shape shape = b.shape(x);
  shape[3] = 2 * pairs;
  const NodeId rotated = b.reshape(b.concat({new_real, new_imaginary}, interleaved ? 4 : 3), shape);
  return b.concat({rotated, b.slice(x, 3, 2 * pairs, size - 2 * pairs)}, 3);
}

}  // namespace anesim::compiler::ops
