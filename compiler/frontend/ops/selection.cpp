#include "anesim/compiler/frontend/ops/selection.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "anesim/base/interrupt.hpp"

namespace anesim::compiler::ops {
namespace {

template <class T>
DistinctRows distinct_rows_of(const Tensor& matrix, bool sorted) {
  const std::vector<T> values = matrix.to_vector<T>();
  const int64_t width = matrix.shape()[1];
  const auto row = [&](int64_t index) { return std::span(values).subspan(index * width, width); };
  // NaN comes last, so that the order is total.
  const auto is_before = [&](int64_t i, int64_t j) {
    return std::ranges::lexicographical_compare(
        row(i), row(j), [](T x, T y) { return x < y || (!std::isnan(x) && std::isnan(y)); });
  };
  std::map<int64_t, Shape, decltype(is_before)> groups(is_before);
  for (int64_t i = 0; i < matrix.shape()[0]; ++i) groups[i].push_back(i);
  DistinctRows result{.inverse = Shape(matrix.shape()[0])};
  for (const auto& group : groups) result.firsts.push_back(group.first);
  if (!sorted) std::ranges::sort(result.firsts);
  for (const int64_t first : result.firsts) {
    for (const int64_t member : groups[first]) result.inverse[member] = std::ssize(result.counts);
    result.counts.push_back(std::ssize(groups[first]));
  }
  return result;
}

/// The least and the greatest coordinate along each of the two axes.
using Rectangle = std::array<std::pair<float, float>, 2>;

Rectangle rectangle_of(std::span<const float> box, bool centred) {
  const auto side = [&](std::size_t axis) -> std::pair<float, float> {
    if (centred) return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
    return std::minmax(box[axis], box[axis + 2]);
  };
  return {side(0), side(1)};
}

float intersection_over_union(const Rectangle& a, const Rectangle& b) {
  const auto shared = [](const Rectangle& one, const Rectangle& other) {
    float area = 1;
    for (std::size_t i = 0; i < one.size(); ++i)
      area *= std::max(
          std::min(one[i].second, other[i].second) - std::max(one[i].first, other[i].first), 0.0F);
    return area;
  };
  const float both = shared(a, b);
  return both > 0 ? both / (shared(a, a) + shared(b, b) - both) : 0;
}

}  // namespace

Tensor nonzero(const Tensor& x) {
  const std::vector<double> values = x.to_vector<double>();
  const Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
  Shape found;
  Shape index(shape.size());
  for (std::size_t i = 0; i < values.size(); ++i, next_index(index, shape)) {
    if (values[i] != 0) found.insert(found.end(), index.begin(), index.end());
  }
  const int64_t rank = std::ssize(shape);
  return Tensor::of({std::ssize(found) / rank, rank}, found).transpose({1, 0}).dense();
}

DistinctRows distinct_rows(const Tensor& matrix, bool sorted) {
  if (matrix.dtype() == DType::u64) return distinct_rows_of<std::uint64_t>(matrix, sorted);
  return is_float(matrix.dtype()) ? distinct_rows_of<double>(matrix, sorted)
                                  : distinct_rows_of<int64_t>(matrix, sorted);
}

Tensor suppress_non_maxima(const Tensor& boxes, const Tensor& scores,
                           const SuppressionOptions& options) {
  const std::vector<float> corners = boxes.to_vector<float>();
  const std::vector<float> all = scores.to_vector<float>();
  const int64_t classes = scores.shape()[1];
  const int64_t count = scores.shape()[2];
  Shape rows;
  for (int64_t list = 0; list < scores.shape()[0] * classes; ++list) {
    const auto score = [&](int64_t box) { return all[list * count + box]; };
    Shape order = axis_range(0, count);
    std::erase_if(order, [&](int64_t box) {
      return std::isnan(score(box)) || (options.least_score && score(box) <= *options.least_score);
    });
    std::ranges::stable_sort(order, std::greater(), score);
    std::vector<Rectangle> kept;
    for (const int64_t box : order) {
      if (std::ssize(kept) >= options.most) break;
      check_interrupt();
      const Rectangle own = rectangle_of(
          std::span(corners).subspan(4 * (list / classes * count + box), 4), options.centred);
      if (std::ranges::any_of(kept, [&](const Rectangle& better) {
            return intersection_over_union(own, better) > options.overlap;
          }))
        continue;
      kept.push_back(own);
      rows.insert(rows.end(), {list / classes, list % classes, box});
    }
  }
  return Tensor::of({std::ssize(rows) / 3, 3}, rows);
}

}  // namespace anesim::compiler::ops
