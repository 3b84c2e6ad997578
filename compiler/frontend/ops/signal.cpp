#include "anesim/compiler/frontend/ops/signal.hpp"

#include <cmath>
#include <numbers>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler::ops {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// A matrix that is filled only when its values are needed.
NodeId tabulated(Builder& b, const Shape& shape, std::function<double(int64_t, int64_t)> element) {
  check_tensor_size(shape);
  const auto fill = [shape, element = std::move(element)] {
    FoldBudget::spend(element_count(shape));
    std::vector<float> values(element_count(shape));
    for (int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<float>(element(i / shape[1], i % shape[1]));
    return Tensor::of(shape, values);
  };
  return b.constant({DType::f32, shape}, Constant::deferred(fill, false).as_generated(true));
}

}  // namespace

NodeId fourier_transform(Builder& b, NodeId x, const FourierOptions& options, int64_t& macs) {
  const int64_t last = b.rank(x) - 1;
  const int64_t length = options.length;
  const int64_t parts = b.shape(x).back();
  if (options.axis == last || parts < 1 || parts > 2 || length < 1 || length > kLargestAxis)
    refuse("it cannot transform {} points of a {} signal", length, format_shape(b.shape(x)));
  const bool gives_reals = options.inverse && options.one_sided;
  const int64_t half = length / 2 + 1;
  const int64_t inputs = std::min(b.shape(x)[options.axis], gives_reals ? half : length);
  const int64_t outputs = options.one_sided && !options.inverse ? half : length;
  const int64_t out_parts = gives_reals ? 1 : 2;
  const NodeId basis =
      tabulated(b, {inputs * parts, outputs * out_parts}, [=](int64_t row, int64_t column) {
        const int64_t from = row / parts;
        const double turns =
            static_cast<double>(from * (column / out_parts) % length) / static_cast<double>(length);
        // An imaginary part is a quarter turn on.
        const auto quarters = static_cast<double>(row % parts - column % out_parts);
        const double value = std::cos(kTurn * ((options.inverse ? turns : -turns) + quarters / 4));
        // A frequency of a half spectrum stands for its mirror image too.
        const double copies = gives_reals && 2 * from % length != 0 ? 2 : 1;
        return std::abs(value) < 1e-12 ? 0 : value * copies;
      });

  Shape order = axis_range(0, last + 1);
  std::swap(order[options.axis], order[last - 1]);
  x = b.transpose(b.slice(x, options.axis, 0, inputs), order);
  Shape shape = b.shape(x);
  shape.resize(last - 1);
  NodeId y = matmul(b, b.reshape(x, {element_count(shape), inputs * parts}),
                    b.cast(basis, b.dtype(x)), macs);
  if (options.inverse) y = b.with_scalar(BinaryFn::div, y, static_cast<double>(length));
  return b.transpose(b.reshape(y, joined(shape, {outputs, out_parts})), order);
}

NodeId cosine_window(Builder& b, int64_t size, int64_t period, const std::vector<double>& terms) {
  const NodeId row = tabulated(b, {1, size}, [=](int64_t /*row*/, int64_t n) {
    const double angle = kTurn * static_cast<double>(n) / static_cast<double>(period);
    double sum = 0;
    for (std::size_t k = 0; k < terms.size(); ++k)
      sum += terms[k] * std::cos(static_cast<double>(k) * angle);
    return sum;
  });
  return b.reshape(row, {size});
}

NodeId mel_weights(Builder& b, const MelOptions& options) {
  return tabulated(b, {options.length / 2 + 1, options.bands}, [=](int64_t row, int64_t band) {
    const double low = std::log1p(options.low_hertz / 700);
    const double step =
        (std::log1p(options.high_hertz / 700) - low) / static_cast<double>(options.bands + 2);
    const auto edge = [&](int64_t index) {
      const double hertz = 700 * std::expm1(low + step * static_cast<double>(band + index));
      return std::floor(static_cast<double>(options.length + 1) * hertz / options.sample_rate);
    };
    const auto bin = static_cast<double>(row);
    if (bin == edge(1)) return 1.0;
    const double foot = edge(bin < edge(1) ? 0 : 2);
    return foot == edge(1) ? 0 : std::max((bin - foot) / (edge(1) - foot), 0.0);
  });
}

}  // namespace anesim::compiler::ops
