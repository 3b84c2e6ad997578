// The weight formats and the pruning that a user has chosen, for a whole model and for single
// layers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "anesim/base/number_format.hpp"
#include "anesim/isa/formats/pruning.hpp"

namespace anesim::compiler {

inline constexpr std::string_view kAutoFormat = "auto";

struct WeightChoice {
  std::string format;  ///< A format's name or `auto`. If it is empty, the model's format is kept.
  std::optional<isa::Pruning> pruning;
  std::optional<NumberFormat> activations;  ///< The format in which a product takes its inputs.

  /// The number format that `format` names, if the array is to take the weights as they are stored.
  /// `int4` does so only beside int4 activations, and is otherwise decoded to fp16 on its way in.
  std::optional<NumberFormat> number_format() const;

  /// An empty argument leaves its member unset.
  static WeightChoice parse(std::string_view format, std::string_view pruning);
  /// Takes over the members that `other` has set.
  void override_with(const WeightChoice& other);
  /// Whether it leaves the weights as the model has them.
  bool empty() const { return format.empty() && !pruning; }
};

struct WeightChoices {
  struct Entry {
    std::string pattern;  ///< The name of a node or a weight, in which `*` matches any text.
    WeightChoice choice;
  };

  WeightChoice model;
  std::vector<Entry> layers;                ///< Later entries override earlier ones.
  NumberFormat cache = NumberFormat::fp16;  ///< The format of the states.

  /// Reads the YAML that docs/guides/compression.md describes.
  static WeightChoices parse(const std::string& text);
};

}  // namespace anesim::compiler
