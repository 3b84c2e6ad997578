// QONNX's operators, which round floats to integers of any width and keep them as floats.
#include <cmath>

#include "anesim/compiler/frontend/onnx/call.hpp"

namespace anesim::compiler {
namespace {

NodeId rounded(const Call& call, NodeId x, const char* usual) {
  using enum UnaryFn;
  Builder& b = call.b;
  const std::string mode = lower_case(call.attrs.word("rounding_mode", usual));
  if (mode == "round" || mode == "half_even") return b.unary(round, x);
  if (mode == "ceil" || mode == "floor") return b.unary(mode == "ceil" ? ceil : floor, x);
  // The other modes round the magnitude.
  within("rounding_mode", [&] { choose(mode, names("up", "down", "half_up", "half_down")); });
  NodeId size = b.unary(abs, x);
  if (mode.starts_with("half"))
    size = b.with_scalar(BinaryFn::add, size, mode == "half_up" ? 0.5 : -0.5);
  return b.binary(BinaryFn::mul, b.unary(mode == "up" || mode == "half_down" ? ceil : floor, size),
                  b.unary(sign, x));
}

NodeId bipolar(Builder& b, NodeId x) {
  return b.select(b.with_scalar(BinaryFn::less, x, 0), b.scalar(-1, b.dtype(x)),
                  b.scalar(1, b.dtype(x)));
}

int bit_count(const Call& call, std::size_t index) {
  const int64_t bits = call.integer(index);
  if (bits < 1 || bits > 64) refuse("it cannot have {} bits", bits);
  return static_cast<int>(bits);
}

NodeId saturated(const Call& call, NodeId x, int bits) {
  const float narrow = call.flag("narrow") ? 1 : 0;
  const float half = std::ldexp(1.0F, bits - 1);
  return call.b.unary(call.flag("signed", true) ? Unary{UnaryFn::clip, narrow - half, half - 1}
                                                : Unary{UnaryFn::clip, 0, 2 * half - 1 - narrow},
                      x);
}

NodeId in_steps(const Call& call) {
  return call.b.binary(BinaryFn::add, call.b.binary(BinaryFn::div, call.in(), call.in(1)),
                       call.in(2));
}

Outputs from_steps(Builder& b, NodeId steps, NodeId zero, NodeId scale) {
  return {b.binary(BinaryFn::mul, b.binary(BinaryFn::sub, steps, zero), scale)};
}

Outputs quant(Call& call) {
  const int bits = bit_count(call, 3);
  const NodeId steps = bits == 1 && call.flag("signed", true)
                           ? bipolar(call.b, in_steps(call))
                           : rounded(call, saturated(call, in_steps(call), bits), "round");
  return from_steps(call.b, steps, call.in(2), call.in(1));
}

Outputs truncate_bits(Call& call) {
  using enum BinaryFn;
  Builder& b = call.b;
  const NodeId steps = b.unary(UnaryFn::round, in_steps(call));
  if (!call.has(5)) {
    const NodeId coarse =
        b.with_scalar(mul, steps, std::ldexp(1.0, bit_count(call, 4) - bit_count(call, 3)));
    return from_steps(b, rounded(call, coarse, "floor"), call.in(2), call.in(1));
  }
  // The second version has the output's scale, which is a power of two times the input's.
  const NodeId ratio = b.unary(UnaryFn::log, b.binary(div, call.in(4), call.in(1)));
  const NodeId factor = b.binary(pow, b.scalar(2, b.dtype(ratio)),
                                 b.unary(UnaryFn::round, b.with_scalar(div, ratio, std::log(2))));
  const NodeId coarse = saturated(call, b.binary(div, steps, factor), bit_count(call, 5));
  return from_steps(b, rounded(call, coarse, "floor"), b.binary(div, call.in(2), factor),
                    call.in(4));
}

}  // namespace

void add_qonnx_operators(OperatorTable& table) {
  const std::string domain = "qonnx.custom_op.general.";
  table[domain + "Quant"] = table[domain + "IntQuant"] = quant;
  table[domain + "BipolarQuant"] = [](Call& call) {
    return Outputs{call.b.binary(BinaryFn::mul, bipolar(call.b, call.in()), call.in(1))};
  };
  table[domain + "Trunc"] = truncate_bits;
}

}  // namespace anesim::compiler
