// Makes the graph of one step of training from a model's: its forward pass, the gradient of a loss,
// the backward pass and the optimizer's update.
//
// The weights to train are the inputs that have an `initial` value. Each becomes these states,
// whose next values have the same names: the fp16 copy that the engine reads, NAME.master in fp32,
// and for Adam NAME.mean and NAME.square. The model's first output stays the first, and
// NAME.gradient is an output too.
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler {

enum class Loss : std::uint8_t { cross_entropy, mse };
constexpr auto enum_names(Loss /*tag*/) { return names("cross-entropy", "mse"); }

enum class Optimizer : std::uint8_t { sgd, adam };
constexpr auto enum_names(Optimizer /*tag*/) { return names("sgd", "adam"); }

/// The inputs that a step adds. `kLossGain` is the loss scale over the number of terms in the
/// loss's mean, and `kCoefficients` is the last argument of each `update`.
inline constexpr const char* kLabels = "(labels)";
inline constexpr const char* kLossGain = "(loss gain)";
inline constexpr const char* kCoefficients = "(coefficients)";
inline constexpr const char* kMaster = ".master";
inline constexpr const char* kGradient = ".gradient";

/// The axis of the classes in logits of this shape. Labels, where there are any, settle it.
int64_t class_axis(const Shape& logits, const std::optional<Shape>& labels);

struct StepChoices {
  Loss loss = Loss::cross_entropy;
  Optimizer optimizer = Optimizer::sgd;
  std::optional<Shape> labels;  ///< The shape of those that the user has.
};

/// The graph has passed `recognize`, whose single operators have better gradients than their
/// spellings.
Graph training_step(Graph graph, const StepChoices& choices, Remarks& remarks);

}  // namespace anesim::compiler
