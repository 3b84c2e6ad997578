#include "anesim/compiler/frontend/coreml/interface.hpp"

namespace anesim::compiler::coreml {
namespace {

bool allows(const Feature& input, const Shape& shape) {
  if (shape == input.shape || std::ranges::count(input.shapes, shape) > 0) return true;
  return !input.ranges.empty() &&
         std::ranges::equal(shape, input.ranges, [](int64_t size, const auto& range) {
           return size >= range.first && size <= range.second;
         });
}

std::string describe_shapes(const Feature& input) {
  std::vector<std::string> parts;
  for (const auto& [least, most] : input.ranges)
    parts.push_back(least == most ? std::to_string(least) : fmt::format("({} to {})", least, most));
  if (!parts.empty()) return join(parts, "x");
  for (const Shape& shape : input.shapes) parts.push_back(format_shape(shape));
  return parts.empty() ? format_shape(input.shape) : join(parts, " or ");
}

bool multiplies_in_fp32(const Operation& operation) {
  constexpr auto kProducts =
      names("conv", "conv_transpose", "linear", "matmul", "einsum", "scaled_dot_product_attention");
  return operation.declared && operation.declared->dtype == DType::f32 &&
         std::ranges::count(kProducts, operation.type) > 0;
}

}  // namespace

Shape input_shape(const Feature& input, const ImportOptions& options) {
  if (!input.dtype)
    refuse("its input '{}' is a string, a dictionary or a sequence, and not a tensor",
           printable(input.name));
  const auto given = options.inputs.find(input.name);
  const auto asked = options.shapes.find(input.name);
  const bool is_given = given != options.inputs.end();
  if (!is_given && asked == options.shapes.end()) return input.shape;
  const Shape& shape = is_given ? given->second.shape() : asked->second;
  if (asked != options.shapes.end() && asked->second != shape)
    refuse("--input {}: the shape is {}, and --shape says {}", input.name, format_shape(shape),
           format_shape(asked->second));
  if (!allows(input, shape)) {
    refuse("{} {}: the shape is {}, and the model takes {}{}", is_given ? "--input" : "--shape",
           input.name, format_shape(shape), describe_shapes(input),
           input.is_image ? ", which is an image with its channels first" : "");
  }
  // Pixels may be bytes or floats.
  if (is_given && !input.is_image) check_input_dtype(input.name, *input.dtype, given->second);
  return shape;
}

std::vector<std::string> limits_of(const Function& function) {
  std::vector<std::string> limits;
  for (const Stage& stage : function.stages) {
    const auto wide = std::ranges::find_if(stage.block.operations, multiplies_in_fp32);
    if (wide == stage.block.operations.end()) continue;
    limits.push_back(
        fmt::format("Core ML keeps the fp32 operations of this program off the engine, such as "
                    "'{}' and {} more; anesim runs "
                    "them in fp16. Convert it with compute_precision=ct.precision.FLOAT16.",
                    printable(wide->name),
                    std::ranges::count_if(stage.block.operations, multiplies_in_fp32) - 1));
  }
  for (const Feature& input : function.inputs) {
    if (std::ranges::all_of(input.ranges,
                            [](const auto& range) { return range.first == range.second; }))
      continue;
    limits.push_back(
        fmt::format("The input '{}' has a range of shapes, and Core ML may use the engine only at "
                    "its default, {}. Convert it with "
                    "fixed or enumerated shapes.",
                    printable(input.name), format_shape(input.shape)));
  }
  return limits;
}

}  // namespace anesim::compiler::coreml
