#include "anesim/compiler/transforms/weights/weight_choices.hpp"

#include <yaml-cpp/yaml.h>

#include "anesim/isa/formats/weight_format.hpp"
#include "anesim/isa/target/yaml_documents.hpp"

namespace anesim::compiler {
namespace {

std::string line_of(const YAML::Node& node) { return fmt::format("line {}", node.Mark().line + 1); }

/// Reads the choice for the whole model, or for one layer if `layers` is null. Only the first may
/// have a `layers` key.
WeightChoice parse_mapping(const YAML::Node& map, std::vector<WeightChoices::Entry>* layers) {
  if (!map.IsMap())
    refuse("{}: expected a mapping, such as '{{format: mask, prune: 0.75}}'", line_of(map));
  std::vector<std::string_view> keys{"format", "prune", "activations"};
  if (layers != nullptr) keys.emplace_back("layers");
  std::vector<std::string_view> seen;
  WeightChoice choice;
  for (const auto& entry : map) {
    const std::string_view key = within(line_of(entry.first), [&] {
      const std::string_view found = keys[choose(lower_case(trim(entry.first.Scalar())), keys)];
      if (std::ranges::count(seen, found) > 0) refuse("{} is set twice", found);
      return seen.emplace_back(found);
    });
    if (layers != nullptr && key == "layers") {
      if (!entry.second.IsMap() && !entry.second.IsNull())
        refuse("{}: layers is a mapping from names to choices", line_of(entry.first));
      for (const auto& layer : entry.second)
        layers->push_back({layer.first.Scalar(), parse_mapping(layer.second, nullptr)});
      continue;
    }
    within(line_of(entry.first), [&] {
      const std::string& text = entry.second.Scalar();
      if (text.empty()) refuse("{} takes one value; put an expression in quotes", key);
      if (key == "format") choice.override_with(WeightChoice::parse(text, ""));
      if (key == "prune") choice.override_with(WeightChoice::parse("", text));
      if (key == "activations") choice.activations = parse_number_format(text);
      if (choice.activations == NumberFormat::int8)
        refuse(
            "int8 needs scales, so it cannot be chosen here; quantise the model, or use "
            "--activation-format int8");
    });
  }
  return choice;
}

}  // namespace

WeightChoice WeightChoice::parse(std::string_view format, std::string_view pruning) {
  WeightChoice choice{lower_case(trim(format))};
  if (const auto number = find_number_format(format)) {
    choice.format = name_of(*number);
  } else if (!choice.format.empty() && choice.format != kAutoFormat) {
    choice.format = isa::WeightFormat::parse(format).name();
  }
  if (!pruning.empty()) choice.pruning = isa::Pruning::parse(pruning);
  return choice;
}

void WeightChoice::override_with(const WeightChoice& other) {
  if (!other.format.empty()) format = other.format;
  if (other.pruning) pruning = other.pruning;
  if (other.activations) activations = other.activations;
}

std::optional<NumberFormat> WeightChoice::number_format() const {
  const std::optional<NumberFormat> number = find_number_format(format);
  const bool is_decoded =
      number == NumberFormat::int8 || (number == NumberFormat::int4 && activations != number);
  return is_decoded ? std::nullopt : number;
}

WeightChoices WeightChoices::parse(const std::string& text) {
  WeightChoices choices;
  isa::for_each_document(text, [&](const YAML::Node& document) {
    choices.model.override_with(parse_mapping(document, &choices.layers));
  });
  return choices;
}

}  // namespace anesim::compiler
