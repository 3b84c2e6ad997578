#include "anesim/base/shape.hpp"

#include <algorithm>
#include <numeric>

#include "anesim/base/text.hpp"

namespace anesim {

int64_t element_count(std::span<const int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, checked_mul);
}

Shape dense_strides(std::span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = checked_mul(strides[axis], std::max<int64_t>(shape[axis], 1));
  }
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& other = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < other.size(); ++i) {
    int64_t& size = result[result.size() - other.size() + i];
    if (size == 1) {
      size = other[i];
    } else if (other[i] != 1 && other[i] != size) {
      refuse("shapes {} and {} do not broadcast", format_shape(a), format_shape(b));
    }
  }
  return result;
}

Shape axis_range(int64_t first, int64_t last) {
  Shape axes(std::max<int64_t>(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape permuted(const Shape& values, const Shape& order) {
  Shape result;
  result.reserve(order.size());
  for (const int64_t from : order) result.push_back(values.at(from));
  return result;
}

Shape inverse_permutation(const Shape& order) {
  Shape inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse.at(order[i]) = i;
  return inverse;
}

std::string format_shape(std::span<const int64_t> shape) {
  return shape.empty() ? "scalar" : join(shape, "x");
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  if (text == "scalar") return shape;
  within(fmt::format("'{}' is not a shape like 1x3x224x224", text), [&] {
    for (const auto part : split(text, text.find(',') == std::string_view::npos ? 'x' : ',')) {
      shape.push_back(parse_integer(trim(part)));
      if (shape.back() < 0) refuse("{} is negative", shape.back());
    }
  });
  return shape;
}

}  // namespace anesim
