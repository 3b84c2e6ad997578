// The steps of an optimizer, each one pass over fp32 values. The engine stores none of those, so
// the host runs them.
#include <cmath>

#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::compiler {
namespace {

/// The tensors of the weight's shape that the function takes, and whether coefficients follow them.
std::pair<std::size_t, bool> arguments_of(UpdateFn fn) {
  switch (fn) {
    case UpdateFn::sgd:
    case UpdateFn::mean:
    case UpdateFn::square: return {2, true};
    case UpdateFn::adam: return {3, true};
    case UpdateFn::running: return {2, false};
    case UpdateFn::round: return {1, false};
  }
  throw std::logic_error("an update is out of range");
}

}  // namespace

/// The first argument is the old value. `sgd`, and Adam's `mean` and `square`, then take the
/// gradient, and `adam` those two moments. Their last argument has the learning rate, the inverse
/// of the loss scale, and Adam's two corrections for bias. `running` moves towards its second
/// argument, and keeps the share `momentum`. `round` gives fp16.
Type infer::update(const Node& node, Types in) {
  const auto [tensors, has_coefficients] = arguments_of(node.fn<UpdateFn>());
  if (in.size() != tensors + (has_coefficients ? 1 : 0) ||
      (has_coefficients && in.back()->shape != Shape{4}) ||
      std::ranges::any_of(in.first(tensors),
                          [&](const Type* each) { return each->shape != in[0]->shape; }))
    refuse("it takes {} tensors of one shape{}", tensors,
           has_coefficients ? ", and four coefficients" : "");
  return {node.fn<UpdateFn>() == UpdateFn::round ? DType::f16 : DType::f32, in[0]->shape};
}

Tensor eval::update(const Node& node, Tensors in) {
  const UpdateFn fn = node.fn<UpdateFn>();
  if (fn == UpdateFn::round) return in[0].cast(DType::f16);
  std::vector<float> values = in[0].to_vector<float>();
  const std::vector<float> first = in[1].to_vector<float>();
  const std::vector<float> second = fn == UpdateFn::adam ? in[2].to_vector<float>() : first;
  const std::vector<double> k = in.back().to_vector<double>();
  const double momentum = node.attrs.real("momentum", 0);
  const auto updated = [&](double old, double a, double b) {
    switch (fn) {
      case UpdateFn::sgd: return old - k[0] * k[1] * a;
      case UpdateFn::mean: return std::lerp(k[1] * a, old, kAdamBeta1);
      case UpdateFn::square: return std::lerp(k[1] * a * k[1] * a, old, kAdamBeta2);
      case UpdateFn::adam: return old - k[0] * a / k[2] / (std::sqrt(b / k[3]) + kAdamEpsilon);
      case UpdateFn::running: return std::lerp(a, old, momentum);
      case UpdateFn::round: break;
    }
    return old;
  };
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(updated(values[i], first[i], second[i]));
  return Tensor::of(node.shape(), values);
}

}  // namespace anesim::compiler
