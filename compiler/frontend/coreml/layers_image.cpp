// The layers of the older format that work on [batch, channels, height, width]. Each comment lists
// the fields of the layer's parameters that are read by number.
#include "anesim/compiler/frontend/coreml/layer.hpp"

namespace anesim::compiler::coreml {
namespace {

template <class Choices>
std::string_view pick(const Choices& choices, int64_t code) {
  if (code < 0 || code >= std::ssize(choices)) refuse("its mode {} is not supported", code);
  return choices[code];
}

Shape pair_or(const Shape& sizes, int64_t absent) {
  if (!sizes.empty() && sizes.size() != 2) refuse("it needs a height and a width");
  return sizes.empty() ? Shape{absent, absent} : sizes;
}

/// `BorderAmounts`, as top, bottom, left and right.
Shape borders_of(const Message& amounts) {
  Shape edges;
  for (const Message& side : amounts.children(10))
    edges.insert(edges.end(), {side.integer(1), side.integer(2)});
  edges.resize(4);
  return edges;
}

/// The field `valid` is followed by `same`.
Parameters padding_of(const Message& params, int valid) {
  if (params.has(valid + 1))
    return {{"pad_type", text(params.child(valid + 1).flag(1) ? "same_lower" : "same")}};
  return {{"pad_type", text("custom")},
          {"pad", integers(borders_of(params.child(valid).child(1)))}};
}

void convolution(Layer& layer) {
  enum : std::uint8_t {
    kOutputs = 1,
    kInputs = 2,
    kGroups = 10,
    kSize = 20,
    kStride = 30,
    kDilation = 40,
    kValid = 50,
    kTransposed = 60,
    kHasBias = 70,
    kWeights = 90,
    kBias = 91,
    kOutputShape = 100
  };
  const Message& p = layer.params;
  const int64_t groups = std::max<int64_t>(p.integer(kGroups), 1);
  const Shape channels = p.flag(kTransposed)
                             ? Shape{p.integer(kInputs), p.integer(kOutputs) / groups}
                             : Shape{p.integer(kOutputs), p.integer(kInputs)};
  Parameters all = padding_of(p, kValid);
  all.insert({{"weight", layer.weights(kWeights, joined(channels, pair_or(p.integers(kSize), 3)))},
              {"strides", integers(pair_or(p.integers(kStride), 1))},
              {"dilations", integers(pair_or(p.integers(kDilation), 1))},
              {"groups", integer(groups)}});
  if (p.flag(kHasBias)) all["bias"] = layer.weights(kBias, {p.integer(kOutputs)});
  if (p.has(kOutputShape)) all["output_shape"] = integers(p.integers(kOutputShape));
  layer.add(p.flag(kTransposed) ? "conv_transpose" : "conv", all);
}

void pooling(Layer& layer) {
  enum : std::uint8_t {
    kType = 1,
    kSize = 10,
    kStride = 20,
    kValid = 30,
    kLastPixel = 32,
    kExcludePads = 50,
    kGlobal = 60
  };
  const Message& p = layer.params;
  if (p.flag(kGlobal)) {
    layer.add(
        std::string(pick(names("reduce_max", "reduce_mean", "reduce_l2_norm"), p.integer(kType))),
        {{"axes", integers({-2, -1})}, {"keep_dims", integer(1)}});
    return;
  }
  Parameters all = padding_of(p, kValid);
  if (p.has(kLastPixel)) {
    const Shape pads = pair_or(p.child(kLastPixel).integers(10), 0);
    all["pad"] = integers({pads[0], pads[0], pads[1], pads[1]});
    all["ceil_mode"] = integer(1);
  }
  all.insert({{"kernel_sizes", integers(pair_or(p.integers(kSize), 3))},
              {"strides", integers(pair_or(p.integers(kStride), 1))},
              {"exclude_padding_from_average", integer(p.integer(kExcludePads))}});
  layer.add(std::string(pick(names("max_pool", "avg_pool", "l2_pool"), p.integer(kType))), all);
}

/// The fields of the depth, the height and the width, or of their six edges, follow each other.
Shape fields_from(const Message& params, int first, int count = 3) {
  Shape values;
  for (int i = 0; i < count; ++i) values.push_back(params.integer(first + i));
  return values;
}

Parameters padding_3d(const Message& params, int type, int amounts) {
  return {{"pad_type", text(pick(names("custom", "valid", "same"), params.integer(type)))},
          {"pad", integers(fields_from(params, amounts, 6))}};
}

void convolution_3d(Layer& layer) {
  enum : std::uint8_t {
    kOutputs = 1,
    kInputs = 2,
    kGroups = 10,
    kSize = 20,
    kStride = 31,
    kDilation = 40,
    kHasBias = 50,
    kWeights = 60,
    kBias = 61,
    kPadding = 70,
    kPads = 80,
    kTransposed = 86
  };
  const Message& p = layer.params;
  if (p.flag(kTransposed)) refuse("a transposed convolution in three dimensions is not supported");
  const int64_t groups = std::max<int64_t>(p.integer(kGroups), 1);
  const Shape channels{p.integer(kOutputs), p.integer(kInputs) / groups};
  Parameters all = padding_3d(p, kPadding, kPads);
  all.insert({{"weight", layer.weights(kWeights, joined(channels, fields_from(p, kSize)))},
              {"strides", integers(fields_from(p, kStride))},
              {"dilations", integers(fields_from(p, kDilation))},
              {"groups", integer(groups)}});
  if (p.flag(kHasBias)) all["bias"] = layer.weights(kBias, {p.integer(kOutputs)});
  layer.add("conv", all);
}

void pooling_3d(Layer& layer) {
  enum : std::uint8_t {
    kType = 1,
    kSize = 2,
    kStride = 5,
    kPads = 8,
    kExcludePads = 14,
    kPadding = 15
  };
  const Message& p = layer.params;
  Parameters all = padding_3d(p, kPadding, kPads);
  all.insert({{"kernel_sizes", integers(fields_from(p, kSize))},
              {"strides", integers(fields_from(p, kStride))},
              {"exclude_padding_from_average", integer(p.integer(kExcludePads))}});
  layer.add(std::string(pick(names("max_pool", "avg_pool"), p.integer(kType))), all);
}

/// Each kind has an `alpha` and a `beta` in its fields 1 and 2, or ignores them.
void activation(Layer& layer) {
  constexpr int kPrelu = 25;
  constexpr int kParametric = 71;
  static const std::map<int, std::string> kKinds{{5, "linear_activation"},
                                                 {10, "relu"},
                                                 {15, "leaky_relu"},
                                                 {20, "thresholded_relu"},
                                                 {kPrelu, "prelu"},
                                                 {30, "tanh"},
                                                 {31, "scaled_tanh"},
                                                 {40, "sigmoid"},
                                                 {41, "sigmoid_hard"},
                                                 {50, "elu"},
                                                 {60, "softsign"},
                                                 {70, "softplus"},
                                                 {kParametric, "softplus_parametric"}};
  const int kind = layer.params.which();
  if (!kKinds.contains(kind)) refuse("its activation is not known");
  const Message own = layer.params.child(kind);
  const auto parameter = [&](int number) {
    return kind == kPrelu || kind == kParametric ? layer.weights(own, number, {-1})
                                                 : real(own.real(number));
  };
  layer.add(kKinds.at(kind), {{"alpha", parameter(1)}, {"beta", parameter(2)}});
}

void batch_norm(Layer& layer) {
  enum : std::uint8_t {
    kChannels = 1,
    kComputes = 5,
    kEpsilon = 10,
    kGamma = 15,
    kBeta = 16,
    kMean = 17,
    kVariance = 18
  };
  const Shape shape{layer.params.integer(kChannels)};
  Parameters all{{"gamma", layer.weights(kGamma, shape)},
                 {"beta", layer.weights(kBeta, shape)},
                 {"epsilon", real(layer.params.real(kEpsilon))}};
  if (!layer.params.flag(kComputes))
    all.insert(
        {{"mean", layer.weights(kMean, shape)}, {"variance", layer.weights(kVariance, shape)}});
  layer.add(layer.params.flag(kComputes) ? "instance_norm" : "batch_norm", all);
}

/// A vector of parameters has an element for each channel.
Shape over_image(const Shape& shape) { return shape.size() == 1 ? Shape{shape[0], 1, 1} : shape; }

void upsample(Layer& layer) {
  enum : std::uint8_t { kFactors = 1, kBilinear = 5, kCorners = 6, kFractions = 7 };
  const Message& p = layer.params;
  const Shape whole = pair_or(p.integers(kFactors), 1);
  const std::vector<double> factors =
      p.has(kFractions)
          ? with_bytes({{DType::f32, {2}}}, p.reals(kFractions)).data.value().to_vector<double>()
          : std::vector<double>(whole.begin(), whole.end());
  layer.add(p.flag(kBilinear) ? "upsample_bilinear" : "upsample_nearest_neighbor",
            {{"scale_factor_height", real(factors[0])},
             {"scale_factor_width", real(factors[1])},
             {"align_corners", integer(p.integer(kCorners) == 1 ? 1 : 0)},
             {"half_pixel_centers", integer(p.integer(kCorners) == 2 ? 1 : 0)}});
}

void unary_function(Layer& layer) {
  enum : std::uint8_t { kType = 1, kAlpha = 2, kEpsilon = 3, kShift = 4, kScale = 5 };
  const Message& p = layer.params;
  const Argument x = layer.add(
      "linear_activation",
      {{"alpha", real(p.has(kScale) ? p.real(kScale) : 1)}, {"beta", real(p.real(kShift))}});
  layer.add(
      std::string(pick(names("sqrt", "rsqrt", "inverse", "pow", "exp", "log", "abs", "maximum"),
                       p.integer(kType))),
      {{"x", x}, {"y", real(p.real(kAlpha))}, {"epsilon", real(p.real(kEpsilon))}});
}

/// Combines all the inputs, or a lone one with the number in field 1.
Argument combine(Layer& layer, const std::string& type) {
  if (layer.inputs.size() == 1 && (type == "add" || type == "mul"))
    return layer.binary(type, layer.in(), real(layer.params.real(1)));
  Argument result = layer.add("identity");
  for (std::size_t i = 1; i < layer.inputs.size(); ++i)
    result = layer.binary(type, result, layer.in(i));
  return result;
}

void reduce(Layer& layer) {
  const std::array<Shape, 5> axes{{{-3, -2, -1}, {-2, -1}, {-3}, {-2}, {-1}}};
  const int64_t which = layer.params.integer(3);
  pick(names("chw", "hw", "c", "h", "w"), which);
  const std::string type(
      pick(names("reduce_sum", "reduce_mean", "reduce_prod", "log", "reduce_sum_square",
                 "reduce_l1_norm", "reduce_l2_norm", "reduce_max", "reduce_min", "reduce_argmax"),
           layer.params.integer(1)));
  Parameters all{{"axes", integers(axes.at(which))},
                 {"axis", integer(axes.at(which)[0])},
                 {"keep_dims", integer(1)}};
  // This layer sums logarithms, where MIL's takes the logarithm of the sum.
  if (type == "log") all["x"] = layer.add("log", {{"epsilon", real(layer.params.real(2))}});
  layer.add(type == "log" ? "reduce_sum" : type, all);
}

/// Reshapes to channels, height and width, with the channels last in both if `channels_last`.
void reshape_image(Layer& layer, const Shape& to, bool channels_last) {
  if (!channels_last) {
    layer.add("reshape", {{"shape", integers(to)}});
    return;
  }
  const Argument last = layer.add("transpose", {{"perm", integers({0, 2, 3, 1})}});
  const Argument shaped =
      layer.add("reshape", {{"x", last}, {"shape", integers(permuted(to, {0, 2, 3, 1}))}});
  layer.add("transpose", {{"x", shaped}, {"perm", integers({0, 3, 1, 2})}});
}

void add_image_movement(LayerTable& table) {
  // crop: 1 amounts
  table[190] = [](Layer& l) {
    if (l.inputs.size() != 1) refuse("a crop to the size of another input is not supported");
    const Shape edges = borders_of(l.params.child(1));
    l.add("crop", {{"crop_height", integers({edges[0], edges[1]})},
                   {"crop_width", integers({edges[2], edges[3]})}});
  };
  // padding: 1 constant, 2 reflection, 3 replication, 10 amounts
  table[200] = [](Layer& l) {
    l.add("pad",
          {{"pad", integers(borders_of(l.params.child(10)))},
           {"constant_val", real(l.params.child(1).real(1))},
           {"mode", text(pick(names("constant", "reflect", "replicate"), l.params.which() - 1))}});
  };
  table[210] = upsample;
  // resizeBilinear: 1 size, 2 mode
  table[211] = [](Layer& l) {
    const Shape size = pair_or(l.params.integers(1), 1);
    l.add("resize_bilinear",
          {{"target_size_height", integer(size[0])},
           {"target_size_width", integer(size[1])},
           {"sampling_mode", text(pick(names("strict_align_corners", "align_corners", "default"),
                                       l.params.child(2).integer(1)))}});
  };
  // reshape: 1 shape, 2 order
  table[300] = [](Layer& l) {
    Shape to = l.params.integers(1);
    if (to.size() != 3 && to.size() != 4) refuse("its shape must have three or four axes");
    reshape_image(l, to.size() == 3 ? joined({-1}, to) : to, l.params.flag(2));
  };
  // flatten: 1 order
  table[301] = [](Layer& l) { reshape_image(l, {0, -1, 1, 1}, l.params.flag(1)); };
  // permute: 1 axes
  table[310] = [](Layer& l) {
    l.add("transpose",
          {{"perm", integers(l.params.has(1) ? l.params.integers(1) : axis_range(0, 4))}});
  };
  // concat: 100 along the sequence
  table[320] = [](Layer& l) {
    l.add_joined("concat", {{"axis", integer(l.params.flag(100) ? 0 : -3)}});
  };
  // split
  table[330] = [](Layer& l) { l.add("split", {{"axis", integer(-3)}}); };
  // slice: 1 start, 2 end, 3 stride, 4 axis
  table[350] = [](Layer& l) {
    const int64_t axis = l.params.integer(4);
    pick(names("channels", "height", "width"), axis);
    const auto on_axis = [&](int field, int64_t others) {
      Shape values(3, others);
      values[axis] = l.params.integer(field);
      return integers(values);
    };
    l.add("slice_by_index", {{"begin", on_axis(1, 0)},
                             {"end", on_axis(2, std::numeric_limits<int32_t>::max())},
                             {"stride", on_axis(3, 1)},
                             {"last_axes", integer(1)}});
  };
  // reorganizeData: 1 mode, 2 block
  table[345] = [](Layer& l) {
    l.add(std::string(pick(names("space_to_depth", "depth_to_space", "pixel_shuffle"),
                           l.params.integer(1))),
          {{"block_size", integer(l.params.integer(2))},
           {"upscale_factor", integer(l.params.integer(2))}});
  };
}

}  // namespace

void add_image_layers(LayerTable& table) {
  table[100] = convolution;
  table[120] = pooling;
  table[130] = activation;
  table[1465] = pooling_3d;
  table[1471] = convolution_3d;
  // innerProduct: 1 inputs, 2 outputs, 10 has bias, 20 weights, 21 bias
  table[140] = [](Layer& l) {
    Parameters all{{"weight", l.weights(20, {l.params.integer(2), l.params.integer(1)})}};
    if (l.params.flag(10)) all["bias"] = l.weights(21, {l.params.integer(2)});
    l.add("inner_product", all);
  };
  table[160] = batch_norm;
  // mvn: 1 across channels, 2 divides by the deviation, 3 epsilon
  table[165] = [](Layer& l) {
    const Argument axes = integers(l.params.flag(1) ? Shape{-3, -2, -1} : Shape{-2, -1});
    l.params.flag(2) ? l.add("layer_norm", {{"axes", axes}, {"epsilon", real(l.params.real(3))}})
                     : l.binary("sub", l.in(),
                                l.add("reduce_mean", {{"axes", axes}, {"keep_dims", integer(1)}}));
  };
  // l2normalize: 1 epsilon
  table[170] = [](Layer& l) { l.add("l2_norm", {{"epsilon", real(l.params.real(1))}}); };
  // softmax
  table[175] = [](Layer& l) { l.add("softmax", {{"axis", integer(-3)}}); };
  // lrn: 1 alpha, 2 beta, 3 size, 4 k
  table[180] = [](Layer& l) {
    l.add("local_response_norm", {{"alpha", real(l.params.real(1))},
                                  {"beta", real(l.params.real(2))},
                                  {"size", integer(l.params.integer(3))},
                                  {"k", real(l.params.has(4) ? l.params.real(4) : 1)}});
  };
  table[220] = unary_function;
  for (const auto& [number, type] :
       std::map<int, std::string>{{230, "add"}, {231, "mul"}, {260, "maximum"}, {261, "minimum"}})
    table[number] = [type = type](Layer& l) { combine(l, type); };
  // average
  table[240] = [](Layer& l) {
    l.binary("real_div", combine(l, "add"), real(static_cast<double>(l.inputs.size())));
  };
  // scale: 1 shape, 2 scale, 3 has bias, 4 its shape, 5 bias
  table[245] = [](Layer& l) {
    const Argument scaled = l.binary("mul", l.in(), l.weights(2, over_image(l.params.integers(1))));
    if (l.params.flag(3)) l.binary("add", scaled, l.weights(5, over_image(l.params.integers(4))));
  };
  // bias: 1 shape, 2 bias
  table[250] = [](Layer& l) {
    l.binary("add", l.in(), l.weights(2, over_image(l.params.integers(1))));
  };
  table[280] = reduce;
  // loadConstant: 1 shape, 2 data
  table[290] = [](Layer& l) {
    l.add("identity", {{"x", l.weights(2, joined({1}, l.params.integers(1)))}});
  };
  add_image_movement(table);
}

}  // namespace anesim::compiler::coreml
