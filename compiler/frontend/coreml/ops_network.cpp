// Products, pools, norms, recurrent cells and resizes.
#include <cmath>

#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/frontend/ops/attention.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/convolution.hpp"
#include "anesim/compiler/frontend/ops/einsum.hpp"
#include "anesim/compiler/frontend/ops/norms.hpp"
#include "anesim/compiler/frontend/ops/pool.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"
#include "anesim/compiler/frontend/ops/recurrent.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"
#include "anesim/compiler/frontend/ops/resize.hpp"

namespace anesim::compiler::coreml {
namespace {

ops::WindowOptions window_of(const Call& call) {
  using enum ops::Padding;
  ops::WindowOptions window{.padding =
                                call.choice<ops::Padding>("pad_type", "valid",
                                                          {{"valid", none},
                                                           {"custom", given},
                                                           {"same", same_extra_last},
                                                           {"same_lower", same_extra_first}})};
  if (call.has("strides")) window.strides = call.ints("strides");
  if (call.has("dilations")) window.dilations = call.ints("dilations");
  if (window.padding != given || !call.has("pad")) return window;
  // MIL lists both ends of one axis, and then those of the next.
  const Shape pads = call.ints("pad");
  Shape ends;
  for (const std::size_t end : {0, 1}) {
    for (std::size_t i = end; i < pads.size(); i += 2) ends.push_back(pads[i]);
  }
  window.pads = ends;
  return window;
}

/// Applies `product` to the weight, and then its factors and the bias along `axis` of the result.
NodeId weighted(Call& call, int64_t axis, const std::function<NodeId(NodeId)>& product) {
  Builder& b = call.b;
  const auto factors = call.variable("weight").factors;
  NodeId y = product(factors ? factors->first : call.in("weight"));
  const auto along = [&](NodeId vector) { return ops::along_axis(b, vector, axis, b.rank(y)); };
  if (factors) y = b.cast(b.binary(BinaryFn::mul, y, along(factors->second)), b.dtype(y));
  return call.has("bias") ? b.binary(BinaryFn::add, y, along(call.in("bias"))) : y;
}

NodeId linear(Call& call, NodeId x) {
  return weighted(call, -1, [&](NodeId weight) {
    return ops::matmul(call.b, x, call.b.swap_last_axes(weight), call.macs);
  });
}

/// The older format's layer takes the last three axes of an image, and keeps their number.
NodeId inner_product(Call& call) {
  Builder& b = call.b;
  Shape shape = b.shape(call.in());
  if (shape.size() < 4) return linear(call, call.in());
  const int64_t length = element_count(std::span(shape).last(3));
  shape.resize(shape.size() - 3);
  const NodeId y = linear(call, b.reshape(call.in(), {element_count(shape), length}));
  return b.reshape(y, joined(shape, {b.shape(y)[1], 1, 1}));
}

NodeId scaled_attention(Call& call) {
  Builder& b = call.b;
  const Shape shape = b.shape(call.in("query"));
  if (shape.size() < 3 || shape.size() > 4) refuse("it takes three or four axes");
  ops::AttentionInputs inputs{b.with_rank(call.in("query"), 4), b.with_rank(call.in("key"), 4),
                              b.with_rank(call.in("value"), 4), call.optional_in("attn_mask")};
  const NodeId y = ops::attention(b, inputs, {.hides_whole_rows = false}, call.macs).output;
  const Shape whole = b.shape(y);
  return b.reshape(y, {whole.end() - std::ssize(shape), whole.end()});
}

ops::PoolOptions pool_of(const Call& call) {
  return {call.ints("kernel_sizes"), window_of(call), call.flag("ceil_mode"),
          !call.flag("exclude_padding_from_average")};
}

NodeId normalise_layer(Call& call) {
  Builder& b = call.b;
  const Shape shape = b.shape(call.in());
  const Shape axes = call.axes(std::ssize(shape));
  Shape spread(shape.size(), 1);
  for (const int64_t axis : axes) spread[axis] = shape[axis];
  const auto learnt = [&](const char* name) {
    return call.has(name) ? std::optional(b.reshape(call.in(name), spread)) : std::nullopt;
  };
  return ops::layer_norm(b, call.in(), axes, call.real("epsilon", 1e-5),
                         {learnt("gamma"), learnt("beta")});
}

/// `x / sqrt(sum(x * x) + epsilon)` over the last three axes, as an RMS norm whose sum stays wide.
NodeId normalise_l2(Call& call) {
  const Shape shape = call.b.shape(call.in());
  if (shape.size() < 3) refuse("it takes at least three axes");
  const auto count = static_cast<double>(element_count(std::span(shape).last(3)));
  const NodeId y =
      ops::rms_norm(call.b, call.in(), axis_range(std::ssize(shape) - 3, std::ssize(shape)),
                    call.real("epsilon", 1e-6) / count);
  return call.b.with_scalar(BinaryFn::mul, y, 1 / std::sqrt(count));
}

ops::CellActivation activation_of(const Call& call, const char* parameter, const char* absent) {
  return call.choice<ops::CellActivation>(parameter, absent,
                                          {{"sigmoid", {"sigmoid"}},
                                           {"tanh", {"tanh"}},
                                           {"relu", {"relu"}},
                                           {"linear", {"identity"}},
                                           {"sigmoid_hard", {"hard_sigmoid", 0.2, 0.5}}});
}

NodeId resample_image(Call& call) {
  const auto edge = call.choice<std::string>(
      "padding_mode", "constant",
      {{"constant", "zeros"}, {"border", "border"}, {"reflection", "reflection"}});
  if (edge == "zeros" && call.real("padding_value", 0) != 0)
    refuse("a padding value other than 0 is not supported");
  // Each mode is a gain and an offset to coordinates from -1 to 1, or is in pixels.
  const int mode = call.choice<int>(
      "coordinates_mode", "unnormalized",
      {{"unnormalized", 0}, {"normalized_minus_one_to_one", 1}, {"normalized_zero_to_one", 2}});
  NodeId grid = call.in("coordinates");
  if (mode == 2)
    grid = call.b.with_scalar(BinaryFn::sub, call.b.with_scalar(BinaryFn::mul, grid, 2), 1);
  const char* units = call.flag("align_corners") ? "corners" : "centres";
  return call.b.add(
      Op::sample, {call.in(), grid},
      {{"filter", call.choice<std::string>("sampling_mode", "bilinear",
                                           {{"bilinear", "linear"}, {"nearest", "nearest"}})},
       {"edge", edge},
       {"units", mode == 0 ? "pixels" : units}});
}

Outputs recurrent_layer(Call& call, ops::Cell cell) {
  Builder& b = call.b;
  const bool is_lstm = cell == ops::Cell::lstm;
  const int direction = call.choice<int>("direction", "forward",
                                         {{"forward", 0}, {"reverse", 1}, {"bidirectional", 2}});
  const int64_t sides = direction == 2 ? 2 : 1;
  if (b.rank(call.in("initial_h")) != 2) refuse("its initial_h must be a matrix");
  const int64_t size = b.shape(call.in("initial_h"))[1] / sides;
  std::array<Outputs, 3> parts;
  for (int64_t side = 0; side < sides; ++side) {
    const std::string back = side == 1 ? "_back" : "";
    const auto first = [&](const char* name) {
      return b.slice(call.in(name), 1, side * size, size);
    };
    const ops::RecurrentResult result = ops::recurrent(
        b,
        {call.in(), call.in("weight_ih" + back), call.in("weight_hh" + back),
         call.optional_in("bias" + back), first("initial_h"),
         first(is_lstm ? "initial_c" : "initial_h"), call.optional_in("peephole" + back)},
        {cell,
         direction == 1 || side == 1,
         {is_lstm ? activation_of(call, "recurrent_activation", "sigmoid")
                  : activation_of(call, "activation", "tanh"),
          activation_of(call, "cell_activation", "tanh"),
          activation_of(call, "activation", "tanh")},
         call.real("clip", 0)},
        call.macs);
    parts[0].push_back(call.flag("output_sequence") ? result.sequence
                                                    : b.unsqueeze(result.hidden, 0));
    parts[1].push_back(result.hidden);
    parts[2].push_back(result.cell);
  }
  return {b.concat(parts[0], 2), b.concat(parts[1], 1), b.concat(parts[2], 1)};
}

NodeId resized(Call& call, const std::vector<double>& sizes, const ops::SamplingOptions& sampling) {
  const int64_t rank = call.b.rank(call.in());
  if (std::ssize(sizes) > rank) refuse("it resizes more axes than its input has");
  return ops::resize(
      call.b, call.in(),
      ops::plan_resize(call.b.shape(call.in()),
                       {.axes = axis_range(rank - std::ssize(sizes), rank), .sizes = sizes}),
      sampling);
}

std::vector<double> scaled_sizes(const Call& call) {
  const Shape shape = call.b.shape(call.in());
  if (shape.size() < 2) refuse("it takes an image");
  // coremltools nudges a factor up, so that rounding down gives the size that was asked for.
  return {std::floor(static_cast<double>(shape[shape.size() - 2]) *
                     call.real("scale_factor_height", 1)),
          std::floor(static_cast<double>(shape.back()) * call.real("scale_factor_width", 1))};
}

std::vector<double> target_sizes(const Call& call) {
  return {call.real("target_size_height"), call.real("target_size_width")};
}

ops::SamplingOptions bilinear_sampling(const Call& call) {
  using enum ops::Coordinates;
  return {ops::Interpolation::linear,
          call.choice<ops::Coordinates>("sampling_mode", "default",
                                        {{"default", asymmetric},
                                         {"strict_align_corners", align_corners},
                                         {"align_corners", align_corners},
                                         {"unalign_corners", half_pixel}})};
}

void add_resizes(OperatorTable& table) {
  static constexpr ops::SamplingOptions kNearest{
      ops::Interpolation::nearest, ops::Coordinates::asymmetric, ops::NearestRounding::down};
  add_one(table, "upsample_nearest_neighbor",
          [](Call& c) { return resized(c, scaled_sizes(c), kNearest); });
  add_one(table, "resize_nearest_neighbor", [](Call& c) {
    return resized(c, target_sizes(c),
                   {ops::Interpolation::nearest, ops::Coordinates::half_pixel_unshifted,
                    ops::NearestRounding::down});
  });
  add_one(table, "resize_bilinear",
          [](Call& c) { return resized(c, target_sizes(c), bilinear_sampling(c)); });
  add_one(table, "upsample_bilinear", [](Call& c) {
    using enum ops::Coordinates;
    const ops::Coordinates unaligned = c.flag("half_pixel_centers", true) ? half_pixel : asymmetric;
    return resized(
        c, scaled_sizes(c),
        {ops::Interpolation::linear, c.flag("align_corners", true) ? align_corners : unaligned});
  });
  add_one(table, "resize", [](Call& c) {
    const Shape shape = c.b.shape(c.in());
    Shape sizes = c.ints("shape");
    const int64_t count = c.integer("resized_dims");
    if (count < 1 || count > std::ssize(sizes) || count > std::ssize(shape))
      refuse("its resized_dims does not fit its shape");
    sizes.erase(sizes.begin(), sizes.end() - count);
    for (int64_t i = 0; i < count; ++i)
      sizes[i] = sizes[i] == 0 ? shape[shape.size() - count + i] : sizes[i];
    return resized(
        c, {sizes.begin(), sizes.end()},
        c.word("interpolation_mode", "linear") == "linear" ? bilinear_sampling(c) : kNearest);
  });
}

}  // namespace

void add_network_operators(OperatorTable& table) {
  add_one(table, "conv", [](Call& c) {
    return weighted(c, 1, [&](NodeId weight) {
      return ops::convolution(c.b, c.in(), weight, {window_of(c), c.integer("groups", 1)}, c.macs);
    });
  });
  add_one(table, "conv_transpose", [](Call& c) {
    ops::TransposedConvolutionOptions options{window_of(c), c.integer("groups", 1)};
    if (options.window.padding == ops::Padding::given ||
        options.window.padding == ops::Padding::none) {
      // A stated shape only adds to the end of each axis, and leaves the pads as they are.
      int64_t ignored = 0;
      const Shape plain =
          c.b.shape(ops::transposed_convolution(c.b, c.in(), c.in("weight"), {}, options, ignored));
      const Shape stated = c.ints("output_shape", plain);
      Shape extra = ops::spatial_sizes(plain);
      for (std::size_t i = 1; i <= std::min(extra.size(), stated.size()); ++i)
        extra[extra.size() - i] = stated[stated.size() - i] - plain[plain.size() - i];
      options.output_padding = extra;
    }
    return ops::transposed_convolution(c.b, c.in(), c.in("weight"), c.optional_in("bias"), options,
                                       c.macs);
  });
  add_one(table, "linear", [](Call& c) { return linear(c, c.in()); });
  add_one(table, "resample", resample_image);
  add_one(table, "inner_product", inner_product);
  add_one(table, "matmul", [](Call& c) {
    const auto operand = [&](const std::string& name) {
      return c.flag("transpose_" + name) && c.b.rank(c.in(name)) > 1
                 ? c.b.swap_last_axes(c.in(name))
                 : c.in(name);
    };
    const NodeId left = operand("x");
    return ops::matmul(c.b, left, operand("y"), c.macs);
  });
  add_one(table, "einsum",
          [](Call& c) { return ops::einsum(c.b, c.word("equation"), c.list("values"), c.macs); });
  add_one(table, "scaled_dot_product_attention", scaled_attention);

  add_one(table, "avg_pool",
          [](Call& c) { return ops::pool(c.b, ReduceFn::mean, c.in(), pool_of(c)); });
  add_one(table, "max_pool", [](Call& c) {
    ops::PoolOptions options = pool_of(c);
    options.count_padding = false;
    return ops::pool(c.b, ReduceFn::max, c.in(), options);
  });
  add_one(table, "l2_pool", [](Call& c) { return ops::lp_pool(c.b, c.in(), 2, pool_of(c)); });

  add_one(table, "layer_norm", normalise_layer);
  add_one(table, "l2_norm", normalise_l2);
  add_one(table, "instance_norm", [](Call& c) {
    return ops::instance_norm(c.b, c.in(), c.real("epsilon", 1e-5),
                              {c.optional_in("gamma"), c.optional_in("beta")});
  });
  add_one(table, "batch_norm", [](Call& c) {
    const auto or_else = [&](const char* name, double absent) {
      return c.has(name)
                 ? c.in(name)
                 : c.b.expand(c.b.scalar(absent, c.b.dtype(c.in("mean"))), c.b.shape(c.in("mean")));
    };
    return ops::batch_norm(
        c.b, c.in(), {or_else("gamma", 1), or_else("beta", 0), c.in("mean"), c.in("variance")},
        c.real("epsilon", 1e-5));
  });
  add_one(table, "local_response_norm", [](Call& c) {
    return ops::local_response_norm(
        c.b, c.in(),
        {c.integer("size"), c.single("alpha", 1e-4), c.single("beta", 0.75), c.single("k", 1)});
  });
  table["lstm"] = [](Call& c) { return recurrent_layer(c, ops::Cell::lstm); };
  table["rnn"] = [](Call& c) { return recurrent_layer(c, ops::Cell::rnn); };
  add_resizes(table);
}

}  // namespace anesim::compiler::coreml
