// The gradients of convolutions, matrix products and pools.
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/convolution.hpp"
#include "anesim/compiler/transforms/autodiff/backward.hpp"

namespace anesim::compiler {
namespace {

NodeId generated(const Backward& at, const Tensor& values) {
  return at.b.constant({at.node.type.dtype, values.shape()}, Constant(values).as_generated());
}

bool strides_along_width(const WindowAttrs& window) {
  return !window.strides.empty() && window.strides.back() > 1;
}

/// Whether the MAC array should copy the window's taps. It pads, strides and transposes for free,
/// but its work grows with the square of the taps.
bool copies_by_convolution(const WindowAttrs& window) {
  constexpr int64_t kMostTaps = 64;
  const int64_t taps = element_count(window.kernel);
  return taps <= kMostTaps && (taps > 1 || strides_along_width(window));
}

/// A filter for each tap of each channel, with a 1 in that tap's place.
NodeId tap_filters(const Backward& at, const WindowAttrs& window) {
  const int64_t channels = at.b.shape(at.in())[1];
  const int64_t taps = element_count(window.kernel);
  std::vector<float> identity(taps * taps);
  for (int64_t tap = 0; tap < taps; ++tap) identity[tap * taps + tap] = 1;
  const NodeId each =
      at.b.expand(generated(at, Tensor::of({taps, taps}, identity)), {channels, taps, taps});
  return at.b.reshape(each, joined({channels * taps, 1}, window.kernel));
}

/// The elements under each place of the window, in the order batch, channels, taps and positions.
NodeId under_windows(const Backward& at, WindowAttrs window, double padding) {
  Builder& b = at.b;
  const Shape positions = ops::spatial_sizes(at.node.shape());
  NodeId x = at.in();
  if (padding != 0 || !copies_by_convolution(window)) {
    x = b.pad(x, joined(joined({0, 0}, window.before), joined({0, 0}, window.after)),
              at.number(padding));
    window.before = window.after = Shape(positions.size());
  }
  if (copies_by_convolution(window))
    return b.add(Op::conv, {x, tap_filters(at, window)}, window.to_attrs(b.shape(x)[1]));
  Shape taps_first{0, 1};
  Shape positions_last;
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    const int64_t axis = 2 + 2 * i;
    x = window.kernel[i] == 1
            ? b.unsqueeze(b.slice(x, axis, 0, positions[i], window.strides[i]), axis + 1)
            : b.windows(x, axis,
                        {positions[i], window.strides[i], window.kernel[i], window.dilations[i]});
    positions_last.push_back(axis);
    taps_first.push_back(axis + 1);
  }
  return b.transpose(x, joined(taps_first, positions_last));
}

/// Sends each position of `g` back through `weights` to the inputs under its window.
NodeId back_through_windows(const Backward& at, NodeId g, NodeId weights, WindowAttrs window,
                            int64_t groups) {
  const Shape input = ops::spatial_sizes(at.b.shape(at.in()));
  const Shape positions = ops::spatial_sizes(at.node.shape());
  Shape unreached;
  for (std::size_t i = 0; i < input.size(); ++i) {
    unreached.push_back(input[i] + window.before[i] + window.after[i] -
                        (positions[i] - 1) * window.strides[i] - window.reach(i));
    if (window.dilations[i] > 1) continue;
    // With padding of whole strides, the result starts at a first phase, and is read as a view.
    const int64_t extra = round_up(window.before[i], window.strides[i]) - window.before[i];
    weights = at.b.pad_axis(weights, static_cast<int64_t>(i) + 2, extra, 0);
    window.before[i] += extra;
  }
  ops::TransposedConvolutionOptions options;
  options.window.strides = window.strides;
  options.window.dilations = window.dilations;
  options.window.pads = joined(window.before, window.after);
  options.groups = groups;
  options.output_padding = unreached;
  int64_t macs = 0;
  return ops::transposed_convolution(at.b, g, weights, std::nullopt, options, macs);
}

/// The gradient of the input, from that of `under_windows`.
NodeId from_taps(const Backward& at, NodeId by_tap, const WindowAttrs& window) {
  const int64_t channels = at.b.shape(at.in())[1];
  Shape merged = at.node.shape();
  merged[1] = channels * element_count(window.kernel);
  return back_through_windows(at, at.b.reshape(by_tap, merged), tap_filters(at, window), window,
                              channels);
}

/// What a mean pool divides by along one axis, for each position.
NodeId divisors(const Backward& at, const WindowAttrs& window, std::size_t i) {
  const Shape counted = at.node.attrs.list("counted", Shape(2 * window.kernel.size()));
  const int64_t end = at.b.shape(at.in())[i + 2] + counted[window.kernel.size() + i];
  std::vector<float> counts(at.node.shape()[i + 2]);
  for (int64_t position = 0; position < std::ssize(counts); ++position) {
    for (int64_t tap = 0; tap < window.kernel[i]; ++tap) {
      const int64_t index =
          position * window.strides[i] + tap * window.dilations[i] - window.before[i];
      counts[position] += index >= -counted[i] && index < end ? 1 : 0;
    }
  }
  return ops::along_axis(at.b, generated(at, Tensor::of({std::ssize(counts)}, counts)),
                         static_cast<int64_t>(i) + 2, at.node.rank());
}

}  // namespace

/// The weights' gradient is a matrix product that sums over the batch and the positions.
NodeId gradient::conv(const Backward& at, std::size_t argument) {
  Builder& b = at.b;
  if (is_channels_last(at.node)) refuse("a convolution with its channels last has no gradient");
  const Shape weights = b.shape(at.in(1));
  const WindowAttrs window(at.node, ops::spatial_sizes(weights));
  const int64_t groups = at.node.attrs.integer("groups", 1);
  if (argument == 0 && copies_by_convolution(window) && strides_along_width(window)) {
    // A transposed convolution would reorder the weights one by one, so each tap gets a channel.
    const int64_t filters = weights[0] / groups;
    const int64_t taps = b[at.in(1)].size() / weights[0];
    const NodeId for_each_tap =
        b.reshape(b.swap_last_axes(b.reshape(at.in(1), {groups, filters, taps})),
                  joined({groups * taps, filters}, Shape(window.kernel.size(), 1)));
    return from_taps(at, b.add(Op::conv, {at.gradient, for_each_tap}, {{"groups", groups}}),
                     window);
  }
  if (argument == 0) return back_through_windows(at, at.gradient, at.in(1), window, groups);

  const int64_t batch = at.node.shape()[0];
  const int64_t positions = element_count(ops::spatial_sizes(at.node.shape()));
  const auto as_rows = [&](NodeId x) {
    const int64_t rows = b[x].size() / (batch * positions);
    return b.reshape(b.transpose(b.reshape(x, {batch, rows, positions}), {1, 0, 2}),
                     {groups, rows / groups, batch * positions});
  };
  const NodeId inputs = as_rows(under_windows(at, window, 0));
  const NodeId outputs = as_rows(at.gradient);
  return b.reshape(b.matmul(outputs, b.swap_last_axes(inputs)), weights);
}

NodeId gradient::matmul(const Backward& at, std::size_t argument) {
  Builder& b = at.b;
  if (is_routed(at.node)) refuse("a routed product has no gradient");
  if (argument == 0) return b.matmul(at.gradient, b.swap_last_axes(at.in(1)));
  const Shape right = b.shape(at.in(1));
  const int64_t depth = right[right.size() - 2];
  if (depth * right.back() < element_count(right))
    return b.matmul(b.swap_last_axes(at.in(0)), at.gradient);
  // One matrix serves every row, so one product sums over them all.
  const int64_t rows = at.node.size() / right.back();
  const NodeId columns = b.swap_last_axes(b.reshape(at.in(0), {rows, depth}));
  return b.reshape(b.matmul(columns, b.reshape(at.gradient, {rows, right.back()})), right);
}

/// Equal maxima share the gradient.
NodeId gradient::pool(const Backward& at, std::size_t /*argument*/) {
  Builder& b = at.b;
  const WindowAttrs window(at.node, at.node.attrs.list("kernel"));
  const int64_t channels = at.node.shape()[1];
  if (at.node.fn<ReduceFn>() == ReduceFn::mean) {
    NodeId count = at.number(1);
    for (std::size_t i = 0; i < window.kernel.size(); ++i)
      count = at.times(count, divisors(at, window, i));
    const NodeId ones = b.expand(at.number(1), joined({channels, 1}, window.kernel));
    return back_through_windows(at, b.binary(BinaryFn::div, at.gradient, count), ones, window,
                                channels);
  }
  // The padding need only differ from the maximum. The MAC array could not copy an infinity.
  constexpr double kNoMaximum = -16384;
  Shape by_tap = at.node.shape();
  by_tap.insert(by_tap.begin() + 2, element_count(window.kernel));
  const NodeId hits = at.matches(b.reshape(under_windows(at, window, kNoMaximum), by_tap),
                                 b.unsqueeze(at.result, 2));
  // The array may flush a subnormal maximum, which then has no hit.
  const NodeId count = b.with_scalar(BinaryFn::max, b.reduce(ReduceFn::sum, hits, {2}), 1);
  return from_taps(at, at.times(hits, b.binary(BinaryFn::div, b.unsqueeze(at.gradient, 2), count)),
                   window);
}

}  // namespace anesim::compiler
