// Reads a network of the older format: its preprocessing, its layers and its classifier.
#include "anesim/compiler/frontend/coreml/layer.hpp"

#include <cmath>

#include "anesim/base/limits.hpp"

namespace anesim::compiler::coreml {
namespace {

Tensor floats_in(const Message& message, int number) {
  const Storage bytes = message.reals(number);
  return with_bytes({{DType::f32, {bytes.size() / 4}}}, bytes).data.value();
}

/// `scale * code + bias`. Its offsets are integers, which can stream, unless the bias falls between
/// two codes.
Argument dequantised(Layer& layer, const Value& codes, const Message& linear) {
  const Tensor scales = floats_in(linear, 1);
  const std::vector<float> biases = floats_in(linear, 2).to_vector<float>();
  Shape shape(codes.type.shape.size(), 1);
  if (shape.empty() || (!biases.empty() && std::ssize(biases) != scales.size()))
    refuse("it needs a bias for each scale");
  shape[0] = scales.size();
  std::vector<float> offsets(scales.size());
  bool are_codes = true;
  for (std::size_t i = 0; i < biases.size(); ++i) {
    const float scale = scales.elements<float>()[i];
    if (scale == 0 && biases[i] != 0) {
      const Argument scaled =
          layer.binary("mul", layer.add("cast", {{"x", {{}, codes}}, {"dtype", text("fp32")}}),
                       constant(scales.reshape(shape)));
      return layer.binary("add", scaled, constant(Tensor::of(shape, biases)));
    }
    offsets[i] = scale == 0 ? 0 : -biases[i] / scale;
    are_codes = are_codes && std::abs(offsets[i] - std::round(offsets[i])) < 1e-3 &&
                offsets[i] > -0.5 &&
                offsets[i] < std::ldexp(1, codes.bits > 0 ? codes.bits : 8) - 0.5;
  }
  if (are_codes) std::ranges::transform(offsets, offsets.begin(), roundf);
  return layer.add(
      "constexpr_blockwise_shift_scale",
      {{"data", {{}, codes}},
       {"scale", constant(scales.reshape(shape))},
       {"offset",
        constant(Tensor::of(shape, offsets).cast(are_codes ? codes.type.dtype : DType::f32))}});
}

/// This format packs narrow codes from the highest bit down, unlike ML programs.
Value read_codes(const Storage& bytes, const Shape& shape, int bits, DType dtype) {
  if (bits == 8) return with_bytes({{dtype, shape}}, bytes);
  with_bytes({{dtype, shape}, bits}, bytes);
  return {{dtype, shape}, bits, Constant::deferred([=] {
            Tensor codes(DType::u8, shape);
            int64_t at = 0;
            for (std::uint8_t& code : codes.elements<std::uint8_t>()) {
              for (int bit = 0; bit < bits; ++bit, ++at)
                code = code << 1U |
                       (std::to_integer<unsigned>(bytes.data()[at / 8]) >> (7 - at % 8) & 1U);
            }
            return codes;
          })};
}

/// An image's pixels are scaled and shifted, and then a mean image is subtracted.
void preprocess(Layer& layer, const Message& step, const Feature& image) {
  enum : std::uint8_t {
    kScaler = 10,
    kMean = 11,
    kScale = 10,
    kBlue = 20,
    kGreen = 21,
    kRed = 22,
    kGrey = 30
  };
  if (image.shape.size() != 4)
    refuse("'{}' is preprocessed, and is no image", printable(image.name));
  if (step.has(kMean)) {
    layer.binary("sub", layer.in(),
                 {{}, with_bytes({{DType::f32, image.shape}}, step.child(kMean).reals(1))});
    return;
  }
  const Message scaler = step.child(kScaler);
  std::vector<float> biases{scaler.real(kRed), scaler.real(kGreen), scaler.real(kBlue)};
  if (image.is_bgr) std::ranges::reverse(biases);
  if (image.shape[1] == 1) biases = {scaler.real(kGrey)};
  const Argument scaled =
      layer.binary("mul", layer.in(), real(scaler.has(kScale) ? scaler.real(kScale) : 1));
  layer.binary("add", scaled, constant(Tensor::of({std::ssize(biases), 1, 1}, biases)));
}

const LayerTable& layers() {
  static const LayerTable table = [] {
    LayerTable all;
    add_image_layers(all);
    add_tensor_layers(all);
    return all;
  }();
  return table;
}

std::string unsupported_kind(int number) {
  static const std::map<int, std::string_view> kNamed{{212, "cropResize"},
                                                      {340, "sequenceRepeat"},
                                                      {400, "simpleRecurrent"},
                                                      {410, "gru"},
                                                      {420, "uniDirectionalLSTM"},
                                                      {430, "biDirectionalLSTM"},
                                                      {500, "custom"},
                                                      {605, "branch"},
                                                      {615, "loop"},
                                                      {1000, "sliceDynamic"},
                                                      {1313, "whereNonZero"},
                                                      {1400, "NonMaximumSuppression"}};
  return kNamed.contains(number)
             ? std::string(kNamed.at(number))
             : fmt::format("the layer of field {} in NeuralNetwork.proto", number);
}

void add_layer(Block& block, const Message& message) {
  constexpr int kFirstKind = 100;
  const int kind = message.which(kFirstKind);
  const std::vector<std::string> outputs = message.texts(3);
  Layer layer{block, message.text(1), {}, message.child(kind)};
  if (layer.name.empty() && !outputs.empty()) layer.name = outputs[0];
  for (const std::string& name : message.texts(2)) layer.inputs.push_back({name});
  if (const auto found = layers().find(kind); found != layers().end()) {
    within(fmt::format("layer '{}'", printable(layer.name)), [&] { found->second(layer); });
  } else {
    block.operations.push_back({unsupported_kind(kind), layer.name});
  }
  block.operations.back().outputs = outputs;
}

void add_classifier(Block& block, const Message& network, const Message& description) {
  enum : std::uint8_t {
    kStrings = 100,
    kIntegers = 101,
    kScores = 200,
    kLabel = 11,
    kProbabilities = 12
  };
  if (!network.has(kStrings) && !network.has(kIntegers)) return;
  std::string scores = network.text(kScores);
  if (scores.empty() && !block.operations.empty() && !block.operations.back().outputs.empty())
    scores = block.operations.back().outputs[0];
  Layer layer{block, description.text(kLabel)};
  layer.add("classify",
            {{"probabilities", {scores}},
             {"classes", network.has(kStrings) ? text("labels")
                                               : integers(network.child(kIntegers).integers(1))}});
  block.operations.back().outputs = {description.text(kLabel), description.text(kProbabilities)};
}

}  // namespace

Argument constant(const Tensor& tensor) {
  return {{}, Value{{tensor.dtype(), tensor.shape()}, 0, Constant(tensor)}};
}
Argument integers(const Shape& values) {
  return constant(Tensor::of({std::ssize(values)}, values));
}
Argument integer(int64_t value) { return constant(Tensor::of<int64_t>({}, {value})); }
Argument real(double value) { return constant(Tensor::of<double>({}, {value}).cast(DType::f32)); }
Argument text(std::string_view value) { return {{}, Value{.texts = {std::string(value)}}}; }

const Argument& Layer::in(std::size_t index) const {
  if (index >= inputs.size()) refuse("it needs {} inputs", index + 1);
  return inputs[index];
}

Argument Layer::add(const std::string& type, Parameters parameters) {
  if (std::ssize(block.operations) > kMostNodes)
    refuse("it has more than the limit of {} operations", kMostNodes);
  if (!inputs.empty()) parameters.try_emplace("x", inputs[0]);
  Operation& operation = block.operations.emplace_back(Operation{type, name});
  for (auto& [key, argument] : parameters) operation.inputs[key] = {std::move(argument)};
  operation.outputs = {fmt::format("{}:{}", name, block.operations.size())};
  return {operation.outputs[0]};
}

Argument Layer::add_joined(const std::string& type, Parameters parameters) {
  Argument result = add(type, std::move(parameters));
  block.operations.back().inputs["values"] = inputs;
  return result;
}

Argument Layer::weights(const Message& holder, int number, Shape shape) {
  enum : std::uint8_t {
    kFloats = 1,
    kHalves = 2,
    kCodes = 30,
    kSignedCodes = 31,
    kQuantisation = 40,
    kLinear = 101,
    kTable = 102
  };
  const Message message = holder.child(number);
  const bool is_half = message.has(kHalves);
  if (!message.has(kQuantisation)) {
    const Storage bytes = is_half ? message.bytes(kHalves) : message.reals(kFloats);
    if (shape == Shape{-1}) shape = {bytes.size() / (is_half ? 2 : 4)};
    return {{}, with_bytes({{is_half ? DType::f16 : DType::f32, shape}}, bytes)};
  }
  const Message quantisation = message.child(kQuantisation);
  const int64_t bits = quantisation.integer(1);
  if (bits < 1 || bits > 8 || (message.has(kSignedCodes) && bits != 8))
    refuse("its weights cannot have {} bits", bits);
  const Value codes =
      read_codes(message.bytes(message.has(kSignedCodes) ? kSignedCodes : kCodes), shape,
                 static_cast<int>(bits), message.has(kSignedCodes) ? DType::i8 : DType::u8);
  if (quantisation.has(kLinear)) return dequantised(*this, codes, quantisation.child(kLinear));
  const Type table{DType::f32, joined(Shape(shape.size(), 1), {int64_t{1} << bits, 1})};
  return add("constexpr_lut_to_dense",
             {{"indices", {{}, codes}},
              {"lut", {{}, with_bytes({table}, quantisation.child(kTable).reals(1))}}});
}

Stage read_neural_network(const Message& network, const Function& interface,
                          const Message& description) {
  enum : std::uint8_t { kLayers = 1, kPreprocessing = 2, kExactRanks = 5 };
  Stage stage;
  Block& block = stage.block;
  for (const Feature& input : interface.inputs) {
    block.inputs.push_back(input.name);
    Layer layer{block, input.name, {{input.name}}};
    const auto rename = [&] { block.operations.back().outputs = {input.name}; };
    // Unless ranks are exact, every value is [sequence and batch, channels, height, width].
    if (!network.flag(kExactRanks) && !input.is_image && input.shape.size() != 4) {
      const std::size_t rank = input.shape.size();
      rank < 3
          ? layer.add("expand_dims", {{"axes", integers(rank == 1 ? Shape{0, 2, 3} : Shape{2, 3})}})
          : layer.add("reshape", {{"shape", integers({-1, 0, 0, 0})}});
      rename();
    }
    for (const Message& step : network.children(kPreprocessing)) {
      if (step.text(1) != input.name && !(step.text(1).empty() && input.is_image)) continue;
      preprocess(layer, step, input);
      rename();
    }
  }
  for (const Message& layer : network.children(kLayers)) add_layer(block, layer);
  add_classifier(block, network, description);
  for (const Feature& output : interface.outputs) block.outputs.push_back(output.name);
  return stage;
}

}  // namespace anesim::compiler::coreml
