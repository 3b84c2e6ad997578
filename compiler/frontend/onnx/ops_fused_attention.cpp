// ONNX Runtime's own operators for attention.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/attention.hpp"
#include "anesim/compiler/frontend/ops/gather.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"
#include "anesim/compiler/frontend/ops/slice.hpp"

namespace anesim::compiler {
namespace {

void refuse_settings(const Call& call, std::initializer_list<const char*> flags,
                     std::size_t first_input) {
  for (const char* flag : flags) {
    if (call.attrs.integer(flag, 0) > 0) refuse("its {} is not supported", flag);
  }
  for (std::size_t i = first_input; i < call.inputs.size(); ++i) {
    if (call.has(i)) refuse("its input '{}' is not supported", call.node.inputs[i]);
  }
}

ops::AttentionOptions runtime_options(const Call& call) {
  const double scale = call.attrs.real("scale", 0);
  return {.scale = scale != 0 ? std::optional(scale) : std::nullopt,
          .softcap = call.attrs.real("softcap", 0),
          .keys_after = call.flag("unidirectional") ? 0.0 : -1.0,
          .hides_whole_rows = false};
}

/// A mask is each item's length, each one's end and then its start, or 1 for each key that counts.
NodeId visible_under(Builder& b, NodeId mask, int64_t batch, int64_t keys) {
  using enum BinaryFn;
  const Shape shape = b.shape(mask);
  if (shape.size() == 2 || shape.size() == 3)
    return b.binary(less, b.scalar(0, b.dtype(mask)),
                    b.reshape(mask, {shape[0], 1, shape.size() == 3 ? shape[1] : 1, shape.back()}));
  if (shape != Shape{batch} && shape != Shape{2 * batch})
    refuse("a {} mask is not supported", format_shape(shape));
  const NodeId key = ops::iota(b, keys, 3, 4);
  const auto edge = [&](int64_t part) {
    return ops::along_axis(b, b.cast(b.slice(mask, 0, part * batch, batch), DType::i64), 0, 4);
  };
  const NodeId before_end = b.binary(less, key, edge(0));
  return shape[0] == batch ? before_end
                           : b.binary(min, before_end, b.binary(less_equal, edge(1), key));
}

/// The call's input `mask` is the keys' padding, and its input 5 is a bias for the scores.
ops::AttentionResult attend(Call& call, ops::AttentionInputs inputs, std::size_t mask) {
  Builder& b = call.b;
  inputs.mask = call.optional_in(5);
  if (call.has(mask)) {
    const DType dtype = b.dtype(inputs.queries);
    const int64_t keys =
        b.shape(inputs.past_keys ? b.concat({*inputs.past_keys, inputs.keys}, 2) : inputs.keys)[2];
    const NodeId visible = visible_under(b, call.in(mask), b.shape(inputs.queries)[0], keys);
    const NodeId hidden =
        b.scalar(std::max(call.attrs.real("mask_filter_value", -10000), -65504.0), dtype);
    inputs.mask = b.select(visible, inputs.mask ? *inputs.mask : b.scalar(0, dtype), hidden);
  }
  ops::AttentionResult result = ops::attention(b, inputs, runtime_options(call), call.macs);
  result.output = ops::from_heads_first(b, result.output);
  return result;
}

Outputs projected_attention(Call& call) {
  Builder& b = call.b;
  refuse_settings(call, {"do_rotary", "past_present_share_buffer"}, 6);
  NodeId all = product(call, call.in(), call.in(1));
  if (call.has(2)) all = b.binary(BinaryFn::add, all, call.in(2));
  if (b.rank(all) != 3) refuse("it takes [batch, positions, size]");
  const Shape sizes = call.attrs.list("qkv_hidden_sizes", Shape(3, b.shape(all)[2] / 3));
  if (sizes.size() != 3) refuse("it needs three qkv_hidden_sizes");
  Outputs parts = ops::split_axis(b, all, 2, sizes, 3);
  for (NodeId& part : parts) part = ops::to_heads_first(b, part, call.attrs.integer("num_heads"));
  ops::AttentionInputs inputs{parts[0], parts[1], parts[2]};
  if (call.has(4)) {
    inputs.past_keys = ops::drop_axes(b, b.slice(call.in(4), 0, 0, 1), {0});
    inputs.past_values = ops::drop_axes(b, b.slice(call.in(4), 0, 1, 1), {0});
  }
  const ops::AttentionResult result = attend(call, inputs, 3);
  if (!call.wants(1)) return {result.output};
  return {result.output, b.concat({b.unsqueeze(result.keys, 0), b.unsqueeze(result.values, 0)}, 0)};
}

Outputs multi_head_attention(Call& call) {
  Builder& b = call.b;
  refuse_settings(call, {}, 8);
  const int64_t heads = call.attrs.integer("num_heads");
  Outputs parts;
  int64_t first_bias = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    // A tensor of five axes is [batch, positions, heads, parts, size], and holds the later parts
    // too.
    const std::size_t holder = call.has(i) ? i : (call.has(1) ? 1 : 0);
    NodeId part = call.in(holder);
    if (const Shape shape = b.shape(part); shape.size() == 5)
      part = b.reshape(b.slice(part, 3, static_cast<int64_t>(i - holder), 1),
                       {shape[0], shape[1], shape[2] * shape[4]});
    if (b.rank(part) == 3 && call.has(3)) {
      const int64_t size = b.shape(part)[2];
      part = b.binary(BinaryFn::add, part,
                      b.slice(call.in(3), 0, std::exchange(first_bias, first_bias + size), size));
    }
    parts.push_back(b.rank(part) == 4 ? part : ops::to_heads_first(b, part, heads));
  }
  const auto result =
      attend(call, {parts[0], parts[1], parts[2], {}, call.optional_in(6), call.optional_in(7)}, 4);
  return {result.output, result.keys, result.values};
}

/// Whether each query sees each row of the old cache, and then each new key. `positions` are the
/// queries', as [batch, 1, queries, 1], and `start` is the first of them.
NodeId visible_in_cache(const Call& call, NodeId positions, NodeId start, int64_t rows) {
  using enum BinaryFn;
  Builder& b = call.b;
  const int64_t window = call.attrs.integer("local_window_size", -1);
  const auto within_window = [&](NodeId seen, NodeId key) {
    if (window < 0) return b.expand(seen, broadcast_shapes(b.shape(seen), b.shape(positions)));
    return b.binary(
        min, seen, b.binary(less, b.with_scalar(sub, positions, static_cast<double>(window)), key));
  };
  const NodeId row = ops::iota(b, rows, 3, 4);
  const NodeId key = b.swap_last_axes(positions);
  const NodeId old = within_window(b.binary(less, row, start), row);
  return b.concat({old, within_window(b.binary(less_equal, key, positions), key)}, 3);
}

Outputs group_query_attention(Call& call) {
  using enum BinaryFn;
  Builder& b = call.b;
  refuse_settings(call, {"smooth_softmax", "qk_output"}, 10);
  const int64_t heads = call.attrs.integer("num_heads");
  const int64_t key_heads = call.attrs.integer("kv_num_heads");
  const Outputs parts =
      call.has(1)
          ? Outputs{ops::to_heads_first(b, call.in(), heads),
                    ops::to_heads_first(b, call.in(1), key_heads),
                    ops::to_heads_first(b, call.in(2), key_heads)}
          : ops::split_axis(
                b, ops::to_heads_first(b, call.in(), checked_add(heads, checked_mul(key_heads, 2))),
                1, {heads, key_heads, key_heads}, 3);
  ops::AttentionInputs inputs{parts[0],           parts[1], parts[2], {}, call.optional_in(3),
                              call.optional_in(4)};
  const int64_t batch = b.shape(parts[0])[0];
  const int64_t queries = b.shape(parts[0])[2];
  const int64_t total = call.integer(6);
  if (call.options.has_states && !b.is_constant(call.in(5)) && call.can_be_constant(5))
    call.value(5);
  // A first prompt starts at 0, however much of it is padding.
  const NodeId starts = total == queries
                            ? b.expand(b.indices({0}), {batch})
                            : b.with_scalar(sub, b.reshape(b.cast(call.in(5), DType::i64), {batch}),
                                            static_cast<double>(queries - 1));
  const NodeId start = ops::along_axis(b, starts, 0, 4);
  const NodeId positions = b.binary(add, start, ops::iota(b, queries, 2, 4));
  if (call.flag("do_rotary")) {
    const ops::RotaryAngles angles{
        call.in(7), call.in(8), call.has(9) ? call.in(9) : b.reshape(positions, {batch, queries})};
    if (b.rank(angles.cos) != 2) refuse("its cos_cache must be a matrix");
    for (NodeId* x : {&inputs.queries, &inputs.keys})
      *x = ops::rotary_embedding(
          b, *x, angles, {true, 2 * b.shape(angles.cos)[1], call.flag("rotary_interleaved")});
  }
  if (call.has(3) && b.rank(call.in(3)) != 4) refuse("its cache must have four axes");
  const int64_t rows = call.has(3) ? b.shape(call.in(3))[2] : 0;
  inputs.mask = visible_in_cache(call, positions, start, rows);
  const NodeId y = ops::attention(b, inputs, runtime_options(call), call.macs).output;
  const auto present = [&](std::optional<NodeId> past, NodeId rest) {
    const NodeId room =
        b.pad_axis(past ? *past : b.slice(rest, 2, 0, 0), 2, 0, std::max<int64_t>(total - rows, 0));
    return ops::write_rows(b, room, rest, starts, {2});
  };
  return {ops::from_heads_first(b, y), present(inputs.past_keys, inputs.keys),
          present(inputs.past_values, inputs.values)};
}

Outputs runtime_rotary_embedding(Call& call) {
  Builder& b = call.b;
  refuse_settings(call, {"is_packed_batching"}, 4);
  const Shape shape = b.shape(call.in());
  if (shape.size() < 3 || b.rank(call.in(2)) != 2 || b[call.in(2)].size() == 0)
    refuse("it takes [batch, positions, size], and matrices of cosines and sines");
  const int64_t rotated = 2 * b.shape(call.in(2))[1];
  const bool heads_first = shape.size() == 4;
  const int64_t heads = call.attrs.integer("num_heads", 0);
  const NodeId x = heads_first
                       ? call.in()
                       : ops::split_heads(b, call.in(), heads > 0 ? heads : shape[2] / rotated);
  const int64_t length = shape[shape.size() - 2];
  NodeId positions = b.cast(call.in(1), DType::i64);
  // One number is the position of the first token.
  if (b[positions].size() == 1)
    positions = b.expand(b.binary(BinaryFn::add, positions, ops::iota(b, length, 0, 1)),
                         {shape[0], length});
  return {b.reshape(ops::rotary_embedding(b, x, {call.in(2), call.in(3), positions},
                                          {heads_first, rotated, call.flag("interleaved")}),
                    shape)};
}

}  // namespace

void add_fused_attention_operators(OperatorTable& table) {
  table["com.microsoft.Attention"] = projected_attention;
  table["com.microsoft.MultiHeadAttention"] = multi_head_attention;
  table["com.microsoft.GroupQueryAttention"] = group_query_attention;
  table["com.microsoft.RotaryEmbedding"] = runtime_rotary_embedding;
}

}  // namespace anesim::compiler
