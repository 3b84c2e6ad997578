// Reads the `Model` message: its description, and the networks of its pipeline.
#include "anesim/compiler/frontend/coreml/model.hpp"

#include "anesim/base/limits.hpp"

namespace anesim::compiler::coreml {
namespace {

std::pair<int64_t, int64_t> read_range(const Message& range) {
  return {range.integer(1), range.integer(2) < 0 ? kLargestAxis : range.integer(2)};
}

void read_array(const Message& array, Feature& feature) {
  enum : std::uint8_t { kShape = 1, kDataType = 2, kEnumerated = 21, kRanges = 31 };
  // The low half of the code is the width, and the high half is 1 for a float.
  const int64_t code = array.integer(kDataType);
  const int64_t bits = code & 0xffff;
  feature.dtype = code >> 16 == 2 ? (bits == 8 ? DType::i8 : DType::i32)
                                  : (bits == 16 ? DType::f16 : DType::f32);
  feature.shape = array.integers(kShape);
  for (const Message& shape : array.child(kEnumerated).children(1))
    feature.shapes.push_back(shape.integers(1));
  for (const Message& range : array.child(kRanges).children(1))
    feature.ranges.push_back(read_range(range));
}

void read_image(const Message& image, Feature& feature) {
  enum : std::uint8_t { kWidth = 1, kHeight = 2, kColours = 3, kEnumerated = 21, kRanges = 31 };
  constexpr int64_t kRgb = 20;
  constexpr int64_t kBgr = 30;
  const int64_t channels =
      image.integer(kColours) == kRgb || image.integer(kColours) == kBgr ? 3 : 1;
  const auto shape_of = [&](const Message& size) {
    return Shape{1, channels, size.integer(kHeight), size.integer(kWidth)};
  };
  feature.dtype = DType::f32;
  feature.is_image = true;
  feature.is_bgr = image.integer(kColours) == kBgr;
  if (image.has(kWidth)) feature.shape = shape_of(image);
  for (const Message& size : image.child(kEnumerated).children(1))
    feature.shapes.push_back(shape_of(size));
  if (const Message ranges = image.child(kRanges); image.has(kRanges))
    feature.ranges = {{1, 1},
                      {channels, channels},
                      read_range(ranges.child(kHeight)),
                      read_range(ranges.child(kWidth))};
}

std::vector<Feature> read_features(const Message& description, int number) {
  enum : std::uint8_t { kInt64 = 1, kDouble = 2, kImage = 4, kArray = 5, kState = 8 };
  std::vector<Feature> features;
  for (const Message& message : description.children(number)) {
    Feature& feature = features.emplace_back(Feature{message.text(1)});
    const Message type = message.child(3);
    if (type.has(kInt64) || type.has(kDouble))
      feature = {feature.name, type.has(kInt64) ? DType::i64 : DType::f32, {1}};
    if (type.has(kImage)) read_image(type.child(kImage), feature);
    if (type.has(kArray)) read_array(type.child(kArray), feature);
    if (type.has(kState)) read_array(type.child(kState).child(1), feature);
    if (!feature.shape.empty()) continue;
    for (const auto& range : feature.ranges) feature.shape.push_back(range.first);
    if (!feature.shapes.empty()) feature.shape = feature.shapes[0];
  }
  return features;
}

Function read_interface(const Message& description) {
  enum : std::uint8_t { kInput = 1, kOutput = 10, kState = 13 };
  return {read_features(description, kInput), read_features(description, kOutput),
          read_features(description, kState)};
}

enum ModelKind : std::uint16_t {
  kDescription = 2,
  kPipelineClassifier = 200,
  kPipelineRegressor = 201,
  kPipeline = 202,
  kNetworkRegressor = 303,
  kNetworkClassifier = 403,
  kNetwork = 500,
  kProgram = 502
};

std::string_view other_kind(int kind) {
  constexpr int kSuppression = 610;
  constexpr int kFirstOfApple = 2000;
  if (kind == kSuppression) return "a non-maximum suppression";
  return kind >= kFirstOfApple ? "a model whose network is part of the operating system"
                               : "a tree, a linear model or another kind that is no neural network";
}

void add_stages(const Message& model, const FileFinder& find, int depth,
                std::vector<Stage>& stages) {
  if (depth > kDeepestBlock)
    refuse("its pipelines nest deeper than the limit of {}", kDeepestBlock);
  const int kind = model.which(kPipelineClassifier);
  const Message body = model.child(kind);
  const Function interface = read_interface(model.child(kDescription));
  switch (kind) {
    case 0: refuse("it is not a Core ML model: it has no network");
    case kPipelineClassifier:
    case kPipelineRegressor:
    case kPipeline:
      for (const Message& part : (kind == kPipeline ? body : body.child(1)).children(1))
        add_stages(part, find, depth + 1, stages);
      return;
    case kNetworkRegressor:
    case kNetworkClassifier:
    case kNetwork:
      stages.push_back(read_neural_network(body, interface, model.child(kDescription)));
      break;
    case kProgram: stages.push_back(read_program(body, "main", find)); break;
    default:
      refuse("{} {}, which does not run on the engine{}", depth > 0 ? "its pipeline has" : "it is",
             other_kind(kind),
             depth > 0 ? "; save the pipeline's network alone, with coremltools" : "");
  }
  stages.back().outputs = interface.outputs;
}

}  // namespace

const Function& Model::function(const std::string& name) const {
  std::vector<std::string_view> known;
  for (const auto& entry : functions) known.emplace_back(entry.first);
  const std::string& wanted = name.empty() ? default_function : name;
  within("--function", [&] { choose(wanted, known); });
  return functions.at(wanted);
}

Model read_model(const Package& package) {
  enum : std::uint8_t { kFunctions = 20, kDefaultFunction = 21 };
  enum : std::uint8_t { kName = 1, kInput = 2, kOutput = 3, kState = 6 };
  // Every stage of a pipeline may name the same file of weights.
  std::map<std::string, std::optional<Storage>> opened;
  const FileFinder find = [&](const std::string& path) {
    return opened.contains(path) ? opened[path] : opened[path] = package.find(path);
  };
  const Message message(package.specification);
  const Message description = message.child(kDescription);
  Model model{.default_function =
                  description.has(kFunctions) ? description.text(kDefaultFunction) : "main"};
  for (const Message& each : description.children(kFunctions)) {
    Function& function = model.functions[each.text(kName)] = {
        read_features(each, kInput),
        read_features(each, kOutput),
        read_features(each, kState),
        {read_program(message.child(kProgram), each.text(kName), find)}};
    function.stages[0].outputs = function.outputs;
  }
  if (model.functions.empty()) {
    Function& function = model.functions["main"] = read_interface(description);
    add_stages(message, find, 0, function.stages);
  }
  return model;
}

}  // namespace anesim::compiler::coreml
