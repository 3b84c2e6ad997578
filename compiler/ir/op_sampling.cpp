// Operators that read an image between its pixels. They are primitives because their coordinates
// need more digits than the engine's fp16 has.
#include <cmath>

#include "anesim/base/interrupt.hpp"
#include "anesim/base/limits.hpp"
#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::compiler {
namespace {

constexpr auto kFilters = names("nearest", "linear", "cubic");
constexpr auto kEdges = names("zeros", "border", "reflection");
constexpr auto kUnits = names("pixels", "corners", "centres");
constexpr auto kRegionModes = names("avg", "max", "pool");

struct PixelTap {
  int64_t offset = 0;
  double weight = 1;
};

/// Keeps a coordinate within what an integer can hold. NaN lands outside the image.
double tamed(double x) { return std::isnan(x) ? -1e12 : std::clamp(x, -1e12, 1e12); }

/// The cubic convolution kernel, with a = -0.75.
double cubic_weight(double distance) {
  const double x = std::abs(distance);
  return x <= 1 ? (1.25 * x - 2.25) * x * x + 1 : ((-0.75 * x + 3.75) * x - 6) * x + 3;
}

class Sampler {
 public:
  explicit Sampler(const Attrs& attrs)
      : taps_(1 << choose(attrs.word("filter"), kFilters)),
        edge_(choose(attrs.word("edge"), kEdges)),
        units_(choose(attrs.word("units"), kUnits)) {}

  /// Extends each of `taps` by one more axis of `size` pixels.
  std::vector<PixelTap> along(const std::vector<PixelTap>& taps, double at, int64_t size) const {
    const auto last = static_cast<double>(size - 1);
    if (units_ == 1) at = (at + 1) / 2 * last;
    if (units_ == 2) at = ((at + 1) * (last + 1) - 1) / 2;
    at = taps_ == 4 ? tamed(at) : inside(tamed(at), last);
    const double first = taps_ == 1 ? std::nearbyint(at) : std::floor(at) - (taps_ == 4 ? 1 : 0);
    std::vector<PixelTap> result;
    for (int i = 0; i < taps_; ++i) {
      const double pixel = std::nearbyint(inside(first + i, last));
      if (pixel < 0 || pixel > last) continue;
      const double distance = std::abs(first + i - at);
      const double weight = taps_ == 4 ? cubic_weight(distance) : (taps_ == 2 ? 1 - distance : 1);
      for (const PixelTap& tap : taps)
        result.push_back({tap.offset * size + static_cast<int64_t>(pixel), tap.weight * weight});
    }
    return result;
  }

 private:
  double inside(double at, double last) const {
    if (edge_ == 0) return at;
    const double margin = units_ == 2 ? 0.5 : 0;
    if (const double span = last + 2 * margin; edge_ == 2 && span > 0)
      at = span - std::abs(std::fmod(std::abs(at + margin), 2 * span) - span) - margin;
    return std::clamp(at, 0.0, last);
  }

  int taps_;
  std::size_t edge_;
  std::size_t units_;
};

/// The pixels that one bin of a region reads along an axis: a pair of taps for each sample.
using Samples = std::vector<std::vector<PixelTap>>;

Samples bin_samples(const Node& node, std::array<double, 2> bounds, int64_t bin, int64_t bins,
                    int64_t size) {
  const double scale = node.attrs.real("scale");
  const auto last = static_cast<double>(size - 1);
  const auto place = static_cast<double>(bin);
  Samples samples;
  if (node.attrs.word("mode") == "pool") {
    const double start = std::round(tamed(bounds[0] * scale));
    const double step =
        std::max(std::round(tamed(bounds[1] * scale)) - start + 1, 1.0) / static_cast<double>(bins);
    const auto end =
        static_cast<int64_t>(std::min(start + std::ceil((place + 1) * step), last + 1));
    for (auto i = static_cast<int64_t>(std::max(start + std::floor(place * step), 0.0)); i < end;
         ++i)
      samples.push_back({{i, 1}});
    return samples;
  }
  const bool is_shifted = node.attrs.has("half_pixel");
  const double length = tamed((bounds[1] - bounds[0]) * scale);
  const double step = (is_shifted ? length : std::max(length, 1.0)) / static_cast<double>(bins);
  const int64_t ratio = node.attrs.integer("samples");
  const int64_t count = ratio > 0 ? ratio : static_cast<int64_t>(std::ceil(step));
  if (count > kLongestList) refuse("a bin has more than the limit of {} samples", kLongestList);
  for (int64_t i = 0; i < count; ++i) {
    const double at = tamed(bounds[0] * scale) - (is_shifted ? 0.5 : 0) +
                      step * (place + (static_cast<double>(i) + 0.5) / static_cast<double>(count));
    const double clamped = std::clamp(at, 0.0, last);
    const auto low = static_cast<int64_t>(clamped);
    const double share = clamped - std::floor(clamped);
    const double counts = at < -1 || at > last + 1 ? 0 : 1;
    samples.push_back({{low, (1 - share) * counts}, {std::min(low + 1, size - 1), share * counts}});
  }
  return samples;
}

/// ONNX's `max` is over the weighted taps, and not over the samples.
float pool_bin(std::span<const float> image, int64_t width, const Samples& rows,
               const Samples& columns, bool takes_max) {
  if (rows.empty() || columns.empty()) return 0;
  double total = takes_max ? -HUGE_VAL : 0;
  for (const auto& row : rows) {
    for (const auto& column : columns) {
      for (const PixelTap& y : row) {
        for (const PixelTap& x : column) {
          const double value = image[y.offset * width + x.offset] * y.weight * x.weight;
          total = takes_max ? std::max(total, value) : total + value;
        }
      }
    }
  }
  return static_cast<float>(takes_max ? total
                                      : total / static_cast<double>(rows.size() * columns.size()));
}

}  // namespace

/// The arguments are an image of [batch, channels, spatial...], coordinates of [batch, ..., axes]
/// with the last spatial axis first, and optionally a term that is added to the coordinates. In
/// `units` of `corners`, -1 and 1 are the outer pixels, and in `centres` they are the image's
/// edges.
Type infer::sample(const Node& node, Types in) {
  [[maybe_unused]] const Sampler checked(node.attrs);
  const Shape& image = in[0]->shape;
  const Shape& grid = in[1]->shape;
  if (image.size() < 3 || image.size() > 5 || grid.size() < 2 || grid[0] != image[0] ||
      grid.back() != std::ssize(image) - 2 || !is_float(in[0]->dtype) ||
      (in.size() > 2 && broadcast_shapes(grid, in[2]->shape) != grid))
    refuse("{} coordinates do not fit a {} image of floats", format_shape(grid),
           format_shape(image));
  return {in[0]->dtype, joined({image[0], image[1]}, Shape(grid.begin() + 1, grid.end() - 1))};
}

Tensor eval::sample(const Node& node, Tensors in) {
  const Sampler sampler(node.attrs);
  const Shape& shape = in[0].shape();
  const std::vector<float> image = in[0].to_vector<float>();
  const std::vector<double> grid =
      (in.size() > 2 ? apply(BinaryFn::add, in[1], in[2]) : in[1]).to_vector<double>();
  const int64_t axes = in[0].rank() - 2;
  const int64_t pixels = element_count(std::span(shape).subspan(2));
  const int64_t points = element_count(std::span(node.shape()).subspan(2));
  std::vector<float> result(node.size());
  for (int64_t point = 0; point < shape[0] * points && pixels > 0; ++point) {
    std::vector<PixelTap> taps{{}};
    for (int64_t axis = 0; axis < axes; ++axis)
      taps = sampler.along(taps, grid[point * axes + axes - 1 - axis], shape[2 + axis]);
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
      const int64_t plane = point / points * shape[1] + channel;
      double sum = 0;
      for (const PixelTap& tap : taps) sum += tap.weight * image[plane * pixels + tap.offset];
      result[plane * points + point % points] = static_cast<float>(sum);
    }
  }
  return Tensor::of(node.shape(), result);
}

/// The arguments are images, regions as rows of x1, y1, x2 and y2, and each region's image. A
/// region is cut into `bins`, each of which has `samples` along an axis, or one a pixel if that is
/// 0. The mode `pool` takes the largest of a bin's whole pixels.
Type infer::roi_pool(const Node& node, Types in) {
  choose(node.attrs.word("mode"), kRegionModes);
  need_indices(*in[2]);
  const Shape& bins = node.attrs.list("bins");
  if (rank_of(*in[0]) != 4 || element_count(in[0]->shape) == 0 || !is_float(in[0]->dtype) ||
      rank_of(*in[2]) != 1 || in[1]->shape != Shape{in[2]->shape[0], 4} || bins.size() != 2)
    refuse("it takes 2-D images, and four coordinates and an index for each region");
  if (const int64_t samples = node.attrs.integer("samples"); samples < 0 || samples > kLongestList)
    refuse("it cannot take {} samples", samples);
  return {in[0]->dtype, joined({in[2]->shape[0], in[0]->shape[1]}, bins)};
}

Tensor eval::roi_pool(const Node& node, Tensors in) {
  const Shape& shape = in[0].shape();
  const Shape& out = node.shape();
  const std::vector<float> images = in[0].to_vector<float>();
  const std::vector<double> boxes = in[1].to_vector<double>();
  const Shape owners = in[2].to_vector<int64_t>();
  const bool takes_max = node.attrs.word("mode") != "avg";
  const int64_t bins = out[2] * out[3];
  std::vector<float> result(node.size());
  for (int64_t i = 0; i < out[0] * bins; ++i) {
    check_interrupt();
    const int64_t region = i / bins;
    if (owners[region] < 0 || owners[region] >= shape[0])
      refuse("a region is of image {}, and there are {}", owners[region], shape[0]);
    const std::span box = std::span(boxes).subspan(4 * region, 4);
    const Samples rows = bin_samples(node, {box[1], box[3]}, i % bins / out[3], out[2], shape[2]);
    const Samples columns = bin_samples(node, {box[0], box[2]}, i % out[3], out[3], shape[3]);
    for (int64_t channel = 0; channel < out[1]; ++channel) {
      const int64_t start = (owners[region] * out[1] + channel) * shape[2] * shape[3];
      result[(region * out[1] + channel) * bins + i % bins] =
          pool_bin(std::span(images).subspan(start), shape[3], rows, columns, takes_max);
    }
  }
  return Tensor::of(out, result);
}

}  // namespace anesim::compiler
