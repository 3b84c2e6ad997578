// Builders that move an image's pixels by coordinates or by windows.
#pragma once

#include "anesim/compiler/frontend/ops/convolution.hpp"

namespace anesim::compiler::ops {

/// The coordinates at which the matrices `theta` place each pixel of an image of `shape`.
NodeId affine_grid(Builder& b, NodeId theta, const Shape& shape, bool align_corners, int64_t& macs);

struct DeformableInputs {
  NodeId x = 0;
  NodeId weights = 0;
  NodeId offsets = 0;  ///< [batch, offset groups * taps * axes, output...]
  std::optional<NodeId> mask;
  int64_t offset_groups = 1;
};

/// The host samples each tap, and a 1x1 convolution weighs them.
NodeId deformable_convolution(Builder& b, const DeformableInputs& inputs,
                              const ConvolutionOptions& options, int64_t& macs);

/// Each spatial axis of `x` becomes its windows, and a last axis holds each window's taps.
NodeId window_taps(Builder& b, NodeId x, const WindowAttrs& window, double padding);

/// For each tap of each window, its pixel's number in an image of `sizes`, or -1 in the padding.
/// The result is [1, 1, windows..., taps].
NodeId tap_positions(Builder& b, const Shape& sizes, const WindowAttrs& window,
                     bool by_columns = false);

/// Adds columns of [batch, channels * taps, windows] into images of `sizes`.
NodeId columns_to_image(Builder& b, NodeId columns, const Shape& sizes, const Shape& window_size,
                        const WindowOptions& options);

}  // namespace anesim::compiler::ops
