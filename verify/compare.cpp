#include "anesim/verify/compare.hpp"

#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::verify {

Mismatches compare_bits(const Tensor& actual, const Tensor& expected) {
  expect(actual.shape() == expected.shape(), "the compared tensors differ in shape");
  const Tensor wanted = expected.cast(actual.dtype());
  const Storage a = actual.bytes();
  const Storage b = wanted.bytes();
  Mismatches found;
  if (a.text() == b.text()) return found;

  const std::vector<double> x = actual.to_vector<double>();
  const std::vector<double> y = wanted.to_vector<double>();
  const int64_t element = size_of(actual.dtype());
  Shape index(actual.rank());
  for (int64_t i = 0; i < actual.size(); ++i, next_index(index, actual.shape())) {
    const bool same =
        a.text().substr(i * element, element) == b.text().substr(i * element, element);
    if (same || (std::isnan(x[i]) && std::isnan(y[i]))) continue;
    if (found.count++ == 0)
      found.first = fmt::format("[{}] is {} and not {}", join(index, ", "), x[i], y[i]);
  }
  return found;
}

Precision compare_values(const Tensor& actual, const Tensor& reference, bool masked) {
  expect(actual.shape() == reference.shape(), "the compared tensors differ in shape");
  const Tensor a = actual.cast(DType::f32);
  const Tensor b = reference.cast(DType::f32);
  const std::span<const float> engine = a.elements<float>();
  const std::span<const float> exact = b.elements<float>();
  constexpr float kMasked = kHalfMax / 8;

  Precision precision;
  double difference = 0;
  double product = 0;
  double engine_size = 0;
  double exact_size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const double x = engine[i];
    const double y = exact[i];
    if (!std::isfinite(y) || (masked && (std::max(x, y) <= -kMasked || std::min(x, y) >= kMasked)))
      continue;
    precision.largest = std::max(precision.largest, std::abs(y));
    if (!std::isfinite(x)) {
      ++precision.overflows;
      continue;
    }
    precision.max_error = std::max(precision.max_error, std::abs(x - y));
    difference += (x - y) * (x - y);
    product += x * y;
    engine_size += x * x;
    exact_size += y * y;
  }
  if (difference == 0) return precision;
  precision.relative_l2 = std::sqrt(difference / (exact_size > 0 ? exact_size : engine_size));
  precision.cosine = product == 0 ? 0 : product / std::sqrt(engine_size * exact_size);
  return precision;
}

Precision compare_rounded(const Tensor& actual, const Tensor& reference, const Tensor& rounded) {
  std::vector<float> values = actual.to_vector<float>();
  const std::vector<float> exact = reference.to_vector<float>();
  const std::vector<float> nearest = rounded.to_vector<float>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float allowed = std::abs(nearest[i] - exact[i]);
    if (std::isfinite(allowed)) values[i] -= std::clamp(values[i] - exact[i], -allowed, allowed);
  }
  return compare_values(Tensor::of(actual.shape(), values), reference);
}

TopClasses compare_top_classes(const Tensor& actual, const Tensor& reference) {
  if (actual.rank() == 0 || actual.size() == 0 ||
      !(is_float(actual.dtype()) || is_8_bit(actual.dtype())))
    return {};
  const Shape axis{actual.rank() >= 4 ? 1 : actual.rank() - 1};
  compiler::eval::Rows<float> engine(actual, axis);
  compiler::eval::Rows<float> exact(reference, axis);
  if (engine.length == 1) return {};
  const auto top = [](std::span<float> row) { return std::ranges::max_element(row) - row.begin(); };
  TopClasses classes{0, engine.count};
  for (int64_t row = 0; row < engine.count; ++row) {
    const auto best = top(engine[row]);
    if (best == top(exact[row]) && std::isfinite(engine[row][best])) ++classes.same;
  }
  return classes;
}

}  // namespace anesim::verify
