// One layer of the older neural-network format, while it is rewritten as MIL operations.
#pragma once

#include "anesim/compiler/frontend/coreml/model.hpp"

namespace anesim::compiler::coreml {

using Parameters = std::map<std::string, Argument>;

Argument integers(const Shape& values);
Argument integer(int64_t value);
Argument real(double value);
Argument text(std::string_view value);
Argument constant(const Tensor& tensor);

struct Layer {
  Block& block;
  std::string name;
  std::vector<Argument> inputs;
  Message params;  ///< Those of its kind.

  const Argument& in(std::size_t index = 0) const;

  /// Appends an operation, and returns its result. `x` is the layer's input unless it is given.
  Argument add(const std::string& type, Parameters parameters = {});
  /// The same for an operation whose `values` are all the layer's inputs.
  Argument add_joined(const std::string& type, Parameters parameters);
  Argument binary(const std::string& type, const Argument& x, const Argument& y) {
    return add(type, {{"x", x}, {"y", y}});
  }

  /// The `WeightParams` in a field of `params`, or of `holder`. Quantised ones are decompressed by
  /// operations that are appended.
  Argument weights(int number, const Shape& shape) { return weights(params, number, shape); }
  Argument weights(const Message& holder, int number, Shape shape);
};

/// Each kind of layer has the number of its field in `NeuralNetworkLayer`. The last operation that
/// it appends gives the layer's outputs.
using LayerTable = std::map<int, std::function<void(Layer&)>>;

void add_image_layers(LayerTable& table);
void add_tensor_layers(LayerTable& table);

}  // namespace anesim::compiler::coreml
