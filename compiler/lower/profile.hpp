// A profile says how many of each layer's activations were zero in a run with values. The compiler
// writes those shares into the descriptors, so that time still never depends on a run's own values.
#pragma once

#include <map>
#include <optional>

#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler {

struct Network;

struct LayerZeros {
  Shape shape;            ///< That of the layer's output when it was measured.
  float output = 0;       ///< The share of that output.
  isa::InputZeros input;  ///< For a convolution or a matrix product.
};

struct Profile {
  std::string model;
  std::string model_hash;
  std::map<std::string, LayerZeros> layers;
};

/// The file is JSON, which docs/guides/sparse-activations.md describes.
Profile parse_profile(std::string_view text);
std::string format_profile(const Profile& profile);

/// Warns of layers that the profile lacks, or measured at another shape.
void apply_profile(const std::optional<Profile>& profile, Network& network, Remarks& remarks);

}  // namespace anesim::compiler
