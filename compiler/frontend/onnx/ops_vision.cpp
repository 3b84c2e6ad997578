// Operators that sample, crop or rebuild images.
#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/gather.hpp"
#include "anesim/compiler/frontend/ops/pad.hpp"
#include "anesim/compiler/frontend/ops/sampling.hpp"

namespace anesim::compiler {
namespace {

Outputs grid_sample(Call& call) {
  const auto filter = call.choice<std::string>("mode", "linear",
                                               {{"linear", "linear"},
                                                {"bilinear", "linear"},
                                                {"nearest", "nearest"},
                                                {"cubic", "cubic"},
                                                {"bicubic", "cubic"}});
  return {call.b.add(Op::sample, {call.in(), call.in(1)},
                     {{"filter", filter},
                      {"edge", call.attrs.word("padding_mode", "zeros")},
                      {"units", call.flag("align_corners") ? "corners" : "centres"}})};
}

Outputs roi_align(Call& call) {
  Attrs attrs{{"mode", call.choice<std::string>("mode", "avg", {{"avg", "avg"}, {"max", "max"}})},
              {"bins", Shape{call.attrs.integer("output_height", 1),
                             call.attrs.integer("output_width", 1)}},
              {"samples", call.attrs.integer("sampling_ratio", 0)},
              {"scale", call.attrs.real("spatial_scale", 1)}};
  if (call.choice<bool>("coordinate_transformation_mode",
                        call.opset < 16 ? "output_half_pixel" : "half_pixel",
                        {{"half_pixel", true}, {"output_half_pixel", false}}))
    attrs.set({"half_pixel", 1});
  return {call.b.add(Op::roi_pool, {call.in(), call.in(1), call.in(2)}, attrs)};
}

Outputs max_roi_pool(Call& call) {
  Builder& b = call.b;
  const NodeId owners = b.cast(b.slice(call.in(1), 1, 0, 1), DType::i64);
  return {b.add(Op::roi_pool,
                {call.in(), b.slice(call.in(1), 1, 1, 4), b.reshape(owners, {b[owners].size()})},
                {{"mode", "pool"},
                 {"bins", call.attrs.list("pooled_shape")},
                 {"samples", 0},
                 {"scale", call.attrs.real("spatial_scale", 1)}})};
}

Outputs deform_conv(Call& call) {
  const NodeId y =
      ops::deformable_convolution(call.b,
                                  {call.in(), call.in(1), call.in(2), call.optional_in(4),
                                   call.attrs.integer("offset_group", 1)},
                                  convolution_options(call), call.macs);
  return {call.has(3) ? ops::add_channel_bias(call.b, y, call.in(3)) : y};
}

Outputs max_unpool(Call& call) {
  Builder& b = call.b;
  Shape shape = b.shape(call.in());
  const Shape kernel = call.attrs.list("kernel_shape");
  const WindowAttrs window = ops::declared_window(shape, kernel, convolution_options(call).window);
  for (std::size_t i = 0; i < kernel.size(); ++i)
    shape[i + 2] = checked_mul(shape[i + 2] - 1, window.strides[i]) + kernel[i] - window.before[i] -
                   window.after[i];
  if (call.has(2)) shape = call.ints(2);
  check_tensor_size(shape);
  const int64_t count = b[call.in()].size();
  const NodeId zeros = b.expand(b.scalar(0, b.dtype(call.in())), {element_count(shape)});
  return {b.reshape(
      ops::scatter_nd(b, {zeros, b.reshape(call.in(1), {count, 1}), b.reshape(call.in(), {count})}),
      shape)};
}

Outputs center_crop_pad(Call& call) {
  const Shape shape = call.b.shape(call.in());
  const Shape sizes = call.ints(1);
  ops::PadOptions options{.axes = call.attrs.list("axes", axis_range(0, std::ssize(shape))),
                          .pads = Shape(2 * sizes.size())};
  if (options.axes.size() != sizes.size()) refuse("it needs a size for each axis");
  check_tensor_size(sizes);
  options.axes = ops::resolve_axes(options.axes, std::ssize(shape));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const int64_t change = sizes[i] - shape[options.axes[i]];
    options.pads[i] = change / 2;
    options.pads[sizes.size() + i] = change - change / 2;
  }
  return {ops::pad(call.b, call.in(), options)};
}

}  // namespace

void add_vision_operators(OperatorTable& table) {
  table["GridSample"] = table["com.microsoft.GridSample"] = grid_sample;
  table["AffineGrid"] = [](Call& call) {
    return Outputs{
        ops::affine_grid(call.b, call.in(), call.ints(1), call.flag("align_corners"), call.macs)};
  };
  table["RoiAlign"] = roi_align;
  table["MaxRoiPool"] = max_roi_pool;
  table["DeformConv"] = deform_conv;
  table["Col2Im"] = [](Call& call) {
    return Outputs{ops::columns_to_image(call.b, call.in(), call.ints(1), call.ints(2),
                                         convolution_options(call).window)};
  };
  table["MaxUnpool"] = max_unpool;
  table["CenterCropPad"] = center_crop_pad;
}

}  // namespace anesim::compiler
