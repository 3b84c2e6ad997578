// Shapes and strides.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "anesim/base/math.hpp"

namespace anesim {

using Shape = std::vector<int64_t>;

int64_t element_count(std::span<const int64_t> shape);

/// Row-major strides, in elements.
Shape dense_strides(std::span<const int64_t> shape);

/// NumPy's broadcasting rule; refuses shapes that do not meet it.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// `first`, `first + 1`, ..., up to but excluding `last`.
Shape axis_range(int64_t first, int64_t last);

Shape joined(Shape first, const Shape& second);

/// Element `i` of the result is `values[order[i]]`.
Shape permuted(const Shape& values, const Shape& order);
Shape inverse_permutation(const Shape& order);

/// `1x3x224x224`; a scalar is `scalar`.
std::string format_shape(std::span<const int64_t> shape);
Shape parse_shape(std::string_view text);

/// Steps `index` through `shape` in row-major order. Returns false after the last element.
inline bool next_index(std::span<int64_t> index, std::span<const int64_t> shape) {
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace anesim
