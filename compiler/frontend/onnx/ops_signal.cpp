// Fourier transforms, their windows, and noise.
#include <cmath>
#include <numbers>

#include "anesim/base/hash.hpp"
#include "anesim/base/limits.hpp"
#include "anesim/base/random.hpp"
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/signal.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler {
namespace {

Outputs dft(Call& call) {
  ops::FourierOptions options{.inverse = call.flag("inverse"), .one_sided = call.flag("onesided")};
  options.axis = call.has(2) ? ops::resolve_axis(call.integer(2), call.b.rank(call.in()))
                             : call.axis(call.opset < 20 ? 1 : -2);
  const int64_t size = call.b.shape(call.in())[options.axis];
  options.length = call.has(1) ? call.integer(1)
                               : (options.inverse && options.one_sided ? 2 * (size - 1) : size);
  return {ops::fourier_transform(call.b, call.in(), options, call.macs)};
}

Outputs stft(Call& call) {
  Builder& b = call.b;
  // PyTorch leaves out the last axis of a real signal.
  const NodeId signal = b.rank(call.in()) == 2 ? b.unsqueeze(call.in(), 2) : call.in();
  if (b.rank(signal) != 3) refuse("it takes a signal of [batch, samples, parts]");
  const int64_t samples = b.shape(signal)[1];
  const int64_t step = call.integer(1);
  const int64_t length =
      call.has(3) ? call.integer(3) : (call.has(2) ? b[call.in(2)].size() : samples);
  if (step < 1 || length < 1 || length > samples)
    refuse("{} samples have no frames of {} that are {} apart", samples, length, step);
  NodeId frames =
      b.windows(signal, 1, {(samples - length) / step + 1, std::min(step, samples), length});
  if (call.has(2)) frames = b.binary(BinaryFn::mul, frames, b.reshape(call.in(2), {length, 1}));
  return {ops::fourier_transform(b, frames, {2, length, false, call.flag("onesided", true)},
                                 call.macs)};
}

Outputs in_output_dtype(const Call& call, NodeId x) {
  return {call.b.cast(x, dtype_from_onnx(call.attrs.integer("output_datatype", 1)))};
}

Outputs window_of(const Call& call, const std::vector<double>& terms) {
  const int64_t size = std::max<int64_t>(call.integer(0), -1);
  return in_output_dtype(
      call, ops::cosine_window(call.b, size, call.flag("periodic", true) ? size : size - 1, terms));
}

Outputs mel_weight_matrix(Call& call) {
  const auto real = [&](std::size_t index) {
    return call.value(index).reshape({}).to_vector<double>()[0];
  };
  return in_output_dtype(call, ops::mel_weights(call.b, {call.integer(0), call.integer(1), real(2),
                                                         real(3), real(4)}));
}

/// A run gives the same bits every time, so the numbers are drawn once, as a constant.
Outputs noise(Call& call, bool is_normal) {
  Type type = call.has(0) ? call.b[call.in()].type : Type{DType::f32, call.attrs.list("shape")};
  if (call.attrs.has("dtype")) type.dtype = dtype_from_onnx(call.attrs.integer("dtype"));
  const float base = call.real(is_normal ? "mean" : "low", 0);
  const float spread = is_normal ? call.real("scale", 1) : call.real("high", 1) - base;
  const std::uint64_t seed = hash_bytes(call.node.outputs[0]) + call.options.seed.value_or(0);
  const auto draw = [=] {
    FoldBudget::spend(element_count(type.shape));
    Random random(seed);
    Tensor values = random.uniform(type.shape, 0, 1);
    for (float& value : values.elements<float>()) {
      if (is_normal)
        value = std::sqrt(-2 * std::log(1 - value)) *
                std::cos(random.uniform(0, 2 * std::numbers::pi_v<float>));
      value = base + spread * value;
    }
    return values.cast(type.dtype);
  };
  call.warning = "its random numbers are drawn once, and differ from those of any other runtime";
  return {call.b.constant(type, Constant::deferred(draw, false).as_generated(true))};
}

}  // namespace

void add_signal_operators(OperatorTable& table) {
  table["DFT"] = dft;
  table["STFT"] = stft;
  table["HannWindow"] = [](Call& call) { return window_of(call, {0.5, -0.5}); };
  table["BlackmanWindow"] = [](Call& call) { return window_of(call, {0.42, -0.5, 0.08}); };
  table["HammingWindow"] = [](Call& call) {
    const double alpha = call.opset < 29 ? 25.0 / 46 : 0.54;
    return window_of(call, {call.attrs.real("alpha", alpha), -call.attrs.real("beta", 1 - alpha)});
  };
  table["MelWeightMatrix"] = mel_weight_matrix;
  table["RandomNormal"] = table["RandomNormalLike"] = [](Call& call) { return noise(call, true); };
  table["RandomUniform"] =
      table["RandomUniformLike"] = [](Call& call) { return noise(call, false); };
}

}  // namespace anesim::compiler
