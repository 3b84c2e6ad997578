#include "anesim/compiler/frontend/onnx/inputs.hpp"

#include "anesim/base/limits.hpp"

namespace anesim::compiler {
namespace {

constexpr std::string_view kDefaultDim = "anesim.dim.";

std::string describe(const std::vector<OnnxDim>& shape) {
  std::vector<std::string> parts;
  parts.reserve(shape.size());
  for (const OnnxDim& dim : shape) {
    parts.push_back(dim.size >= 0 ? std::to_string(dim.size) : dim.name);
    if (parts.back().empty()) parts.back() = "?";
  }
  return fmt::format("[{}]", join(parts, ", "));
}

/// Exporters name derived sizes like `past + seq` or `2*n - 1`.
std::vector<std::vector<std::string>> terms_of(std::string expression) {
  if (expression.size() > kLongestExpression)
    refuse("the name of a dimension is over the limit of {} characters", kLongestExpression);
  for (auto at = expression.find('-'); at != std::string::npos; at = expression.find('-', at + 4))
    expression.replace(at, 1, "+-1*");
  std::vector<std::vector<std::string>> terms;
  for (const auto term : split(expression, '+')) {
    auto& factors = terms.emplace_back();
    for (const auto factor : split(term, '*')) factors.emplace_back(trim(factor));
  }
  return terms;
}

bool is_number(const std::string& word) {
  return !word.empty() && word.find_first_not_of("-0123456789") == std::string::npos;
}

}  // namespace

std::map<std::string, int64_t> default_dims(const OnnxModel& model) {
  std::map<std::string, int64_t> dims;
  for (const auto& [key, value] : model.metadata) {
    if (key.starts_with(kDefaultDim)) dims[key.substr(kDefaultDim.size())] = parse_integer(value);
  }
  return dims;
}

std::optional<int64_t> InputTypes::size_of(const OnnxDim& dim) const {
  if (dim.size >= 0) return dim.size;
  if (const auto found = dims_.find(dim.name); found != dims_.end()) return found->second;
  int64_t sum = 0;
  for (const auto& term : terms_of(dim.name)) {
    int64_t product = 1;
    for (const std::string& factor : term) {
      if (!is_number(factor) && !dims_.contains(factor)) return std::nullopt;
      product = checked_mul(product, is_number(factor) ? parse_integer(factor) : dims_.at(factor));
    }
    sum = checked_add(sum, product);
  }
  return sum;
}

void InputTypes::learn(const OnnxValue& input, const Shape& shape, std::string_view from) {
  if (!input.shape) return;
  const std::vector<OnnxDim>& declared = *input.shape;
  bool fits = declared.size() == shape.size();
  for (std::size_t i = 0; fits && i < shape.size(); ++i) {
    const OnnxDim& dim = declared[i];
    // A file must match the model. --shape may resize it, which is how a fixed batch is changed.
    if (dim.size >= 0) fits = dim.size == shape[i] || from == "--shape";
    if (dim.size >= 0 || dim.name.empty() || dim.name == "?") continue;
    if (const int64_t size = dims_.try_emplace(dim.name, shape[i]).first->second;
        size != shape[i]) {
      refuse("{} {}: its shape {} makes '{}' {}, but that is {} already", from, input.name,
             format_shape(shape), dim.name, shape[i], size);
    }
  }
  if (!fits)
    refuse("{} {}: the shape is {}, and the model takes {}", from, input.name, format_shape(shape),
           describe(declared));
}

InputTypes::InputTypes(const OnnxModel& model, const ImportOptions& options) : dims_(options.dims) {
  std::vector<const OnnxValue*> values;
  std::set<std::string> input_names;
  std::set<std::string> dim_names;
  for (const OnnxValue& input : model.graph.inputs) {
    if (model.graph.initializers.contains(input.name) && !options.inputs.contains(input.name))
      continue;
    if (!input.unsupported.empty()) refuse("input '{}': {}", input.name, input.unsupported);
    values.push_back(&input);
    input_names.insert(input.name);
    for (const OnnxDim& dim : input.shape.value_or(std::vector<OnnxDim>{})) {
      if (dim.size < 0 && !dim.name.empty()) dim_names.insert(dim.name);
    }
  }
  check_names(options.inputs, input_names, "--input", "input");
  check_names(options.shapes, input_names, "--shape", "input");
  check_names(options.dims, dim_names, "--dim", "open dimension");

  for (const OnnxValue* input : values) learn_from_options(*input, options);
  dims_.merge(default_dims(model));

  std::set<std::string> flags;
  for (const OnnxValue* input : values) {
    Type& type = inputs_.emplace_back(input->name, Type{input->dtype.value_or(DType::f32)}).second;
    if (options.shapes.contains(input->name)) {
      type.shape = options.shapes.at(input->name);
    } else if (options.inputs.contains(input->name)) {
      type.shape = options.inputs.at(input->name).shape();
    } else {
      type.shape = declared_shape(*input, dim_names, flags);
    }
  }
  if (!flags.empty())
    refuse("the model leaves a dimension open, and the engine needs fixed shapes; add {}",
           join(flags, " "));
}

void InputTypes::learn_from_options(const OnnxValue& input, const ImportOptions& options) {
  const auto shape = options.shapes.find(input.name);
  const auto given = options.inputs.find(input.name);
  if (shape != options.shapes.end()) learn(input, shape->second, "--shape");
  if (given == options.inputs.end()) return;
  const Tensor& tensor = given->second;
  if (shape == options.shapes.end()) {
    learn(input, tensor.shape(), "--input");
  } else if (shape->second != tensor.shape()) {
    refuse("--input {}: the shape is {}, and --shape says {}", input.name,
           format_shape(tensor.shape()), format_shape(shape->second));
  }
  if (input.dtype) check_input_dtype(input.name, *input.dtype, tensor);
}

Shape InputTypes::declared_shape(const OnnxValue& input, const std::set<std::string>& dim_names,
                                 std::set<std::string>& flags) const {
  if (!input.shape) {
    flags.insert(fmt::format("--shape {}=SHAPE", input.name));
    return {};
  }
  Shape shape;
  for (const OnnxDim& dim : *input.shape) {
    const auto size = size_of(dim);
    shape.push_back(size.value_or(1));
    if (size) continue;
    const auto terms = terms_of(dim.name);
    const bool derived = terms.size() > 1 && std::ranges::any_of(terms, [&](auto& term) {
                           return dim_names.contains(term.back());
                         });
    if (dim.name.empty() || dim.name == "?") {
      flags.insert(fmt::format("--shape {}=SHAPE (it is {})", input.name, describe(*input.shape)));
    } else if (!derived || flags.empty()) {
      flags.insert(fmt::format(
          "--dim {}=N", dim.name.find(' ') == std::string::npos ? dim.name : quote(dim.name)));
    }
  }
  return shape;
}

}  // namespace anesim::compiler
