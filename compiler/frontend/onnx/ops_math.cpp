// Elementwise arithmetic, activations, comparisons and logic.
#include <cmath>

#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/elementwise.hpp"

namespace anesim::compiler {
namespace {

/// Folds any number of inputs from the left.
NodeId fold(const Call& call, BinaryFn fn) {
  if (call.attrs.has("broadcast") && call.attrs.has("axis"))
    refuse("broadcasting by axis ended with opset 6; convert the model to a later opset");
  NodeId result = call.in();
  for (std::size_t i = 1; i < call.inputs.size(); ++i)
    result = call.b.binary(fn, result, call.in(i));
  return result;
}

/// Two terms are one layer, with a mean's factor as its gain. More could overflow on the way.
Outputs sum_or_mean(const Call& call, ReduceFn fn) {
  if (call.inputs.size() > 2 && is_float(call.b.dtype(call.in())))
    return {ops::reduce_across(call.b, fn, call.all_inputs())};
  const NodeId sum = fold(call, BinaryFn::add);
  if (fn == ReduceFn::sum) return {sum};
  return {call.b.with_scalar(BinaryFn::div, sum, static_cast<double>(call.inputs.size()))};
}

/// Before opset 7, a list of slopes had one for each channel.
Outputs prelu(Call& call) {
  Builder& b = call.b;
  const bool by_channel = call.opset < 7 && b.rank(call.in(1)) == 1 && b.rank(call.in()) > 1;
  const NodeId slope =
      by_channel ? ops::along_axis(b, call.in(1), 1, b.rank(call.in())) : call.in(1);
  return {ops::prelu(b, call.in(), slope)};
}

Outputs clip(Call& call) {
  Builder& b = call.b;
  NodeId x = call.in();
  if (call.inputs.size() == 1)
    return {
        is_float(b.dtype(x))
            ? b.unary({UnaryFn::clip, call.real("min", -HUGE_VAL), call.real("max", HUGE_VAL)}, x)
            : x};
  if (call.has(1)) x = b.binary(BinaryFn::max, x, call.in(1));
  if (call.has(2)) x = b.binary(BinaryFn::min, x, call.in(2));
  return {x};
}

Outputs is_inf(Call& call) {
  return {call.b.unary(
      {UnaryFn::is_inf, call.real("detect_negative", 1), call.real("detect_positive", 1)},
      call.in())};
}

Outputs dropout(Call& call) {
  Builder& b = call.b;
  if (call.has(2) && call.integer(2) != 0 &&
      (!call.has(1) || call.value(1).to_vector<double>() != std::vector{0.0})) {
    refuse("it is in training mode, which is random; export the model for inference");
  }
  return {call.in(), b.expand(b.scalar(1, DType::boolean), b.shape(call.in()))};
}

void add_unary_operators(OperatorTable& table) {
  using enum UnaryFn;
  // clang-format off
  const std::initializer_list<std::pair<const char*, UnaryFn>> plain{
      {"Expm1", expm1}, {"Log1p", log1p},
      {"Abs", abs}, {"Acos", acos}, {"Acosh", acosh}, {"Asin", asin}, {"Asinh", asinh}, {"Atan", atan},
      {"Atanh", atanh}, {"Ceil", ceil}, {"Cos", cos}, {"Cosh", cosh}, {"Erf", erf}, {"Exp", exp},
      {"Floor", floor}, {"HardSwish", hard_swish}, {"IsNaN", is_nan}, {"Log", log}, {"Mish", mish},
      {"Neg", neg}, {"Reciprocal", reciprocal}, {"Relu", relu}, {"Round", round}, {"Sigmoid", sigmoid},
      {"Sign", sign}, {"Silu", silu}, {"Sin", sin}, {"Sinh", sinh}, {"Softplus", softplus}, {"Sqrt", sqrt},
      {"Tan", tan}, {"Tanh", tanh}};
  // clang-format on
  for (const auto& [name, fn] : plain)
    table[name] = [fn = fn](Call& call) { return Outputs{call.b.unary(fn, call.in())}; };

  const auto with_parameters = [](Unary defaults) {
    return [defaults](Call& call) {
      return Outputs{call.b.unary(
          {defaults.fn, call.real("alpha", defaults.alpha), call.real("beta", defaults.beta)},
          call.in())};
    };
  };
  table["LeakyRelu"] = with_parameters({leaky_relu, 0.01F});
  table["Elu"] = with_parameters({elu, 1});
  table["Celu"] = [](Call& call) {
    return Outputs{ops::celu(call.b, call.in(), call.real("alpha", 1))};
  };
  table["HardSigmoid"] = with_parameters({hard_sigmoid, 0.2F, 0.5F});
  table["Gelu"] = [](Call& call) {
    return Outputs{call.b.unary(call.attrs.word("approximate", "none") == "tanh" ? gelu_tanh : gelu,
                                call.in())};
  };
  table["Selu"] = [](Call& call) {
    return Outputs{ops::selu(call.b, call.in(), call.real("alpha", 1.6732632423543772),
                             call.real("gamma", 1.0507009873554805))};
  };
  table["Swish"] = [](Call& call) {
    return Outputs{ops::swish(call.b, call.in(), call.real("alpha", 1))};
  };
  table["Softsign"] = [](Call& call) { return Outputs{ops::softsign(call.b, call.in())}; };
  table["ThresholdedRelu"] = [](Call& call) {
    return Outputs{ops::thresholded_relu(call.b, call.in(), call.real("alpha", 1))};
  };
}

void add_binary_operators(OperatorTable& table) {
  using enum BinaryFn;
  // clang-format off
  const std::initializer_list<std::pair<const char*, BinaryFn>> folded{
      {"Add", add}, {"Sub", sub}, {"Mul", mul}, {"Div", div}, {"Max", max}, {"Min", min},
      {"And", min}, {"Or", max}, {"Equal", equal}, {"Less", less}, {"LessOrEqual", less_equal},
      {"BitwiseAnd", bit_and}, {"BitwiseOr", bit_or}, {"BitwiseXor", bit_xor}};
  // clang-format on
  for (const auto& [name, fn] : folded)
    table[name] = [fn = fn](Call& call) { return Outputs{fold(call, fn)}; };

  table["Greater"] = [](Call& call) {
    return Outputs{call.b.binary(less, call.in(1), call.in(0))};
  };
  table["GreaterOrEqual"] = [](Call& call) {
    return Outputs{call.b.binary(less_equal, call.in(1), call.in(0))};
  };
  table["Xor"] = [](Call& call) { return Outputs{ops::logical_not(call.b, fold(call, equal))}; };
  table["Sum"] = [](Call& call) { return sum_or_mean(call, ReduceFn::sum); };
  table["Mean"] = [](Call& call) { return sum_or_mean(call, ReduceFn::mean); };
  table["Mod"] = [](Call& call) { return Outputs{fold(call, call.flag("fmod") ? fmod : mod)}; };
  table["BitShift"] = [](Call& call) {
    return Outputs{fold(call, call.attrs.word("direction") == "LEFT" ? shift_left : shift_right)};
  };
  table["BitwiseNot"] = [](Call& call) {
    return Outputs{call.b.with_scalar(bit_xor, call.in(), -1)};
  };
}

}  // namespace

void add_math_operators(OperatorTable& table) {
  add_unary_operators(table);
  add_binary_operators(table);
  table["Pow"] = [](Call& call) { return Outputs{ops::power(call.b, call.in(0), call.in(1))}; };
  table["Clip"] = clip;
  table["PRelu"] = prelu;
  table["Shrink"] = [](Call& call) {
    return Outputs{ops::shrink(call.b, call.in(), call.real("lambd", 0.5), call.real("bias", 0))};
  };
  table["IsInf"] = is_inf;
  table["Dropout"] = dropout;
  table["Not"] = [](Call& call) { return Outputs{ops::logical_not(call.b, call.in())}; };
  table["Where"] = [](Call& call) {
    return Outputs{call.b.select(call.in(0), call.in(1), call.in(2))};
  };
  table["Cast"] = [](Call& call) {
    return Outputs{ops::convert_to(call.b, call.in(), dtype_from_onnx(call.attrs.integer("to")))};
  };
  table["CastLike"] = [](Call& call) {
    if (call.codes.four_bit.contains(call.in(1)))
      refuse("a cast to 4 bits is not supported; use QuantizeLinear");
    return Outputs{ops::convert_to(call.b, call.in(), call.b.dtype(call.in(1)))};
  };
}

}  // namespace anesim::compiler
