// Operators that reshape, join, pad or make tensors.
#include <cmath>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/pad.hpp"
#include "anesim/compiler/frontend/ops/positions.hpp"
#include "anesim/compiler/frontend/ops/reshape.hpp"
#include "anesim/compiler/frontend/ops/slice.hpp"

namespace anesim::compiler::coreml {
namespace {

/// A size of 0 keeps the input's, counting the axes from the end as iOS 17 does.
NodeId reshape_to(Call& call) {
  const Shape from = call.b.shape(call.in());
  Shape shape = call.ints("shape");
  for (std::size_t i = 1; i <= shape.size(); ++i) {
    if (int64_t& size = shape[shape.size() - i]; size == 0)
      size = i <= from.size() ? from[from.size() - i] : 1;
  }
  return ops::reshape(call.b, call.in(), shape);
}

NodeId concatenate(Call& call) {
  Builder& b = call.b;
  std::vector<NodeId> parts = call.list("values");
  for (NodeId& part : parts) part = b.with_rank(part, 1);
  const int64_t axis = call.axis(b.rank(parts[0]), 0);
  if (!call.flag("interleave")) return b.concat(parts, axis);
  Shape shape = b.shape(parts[0]);
  shape[axis] *= std::ssize(parts);
  for (NodeId& part : parts) part = ops::unsqueeze(b, part, {axis + 1});
  return b.reshape(b.concat(parts, axis + 1), shape);
}

NodeId padded(Call& call) {
  const Shape pads = call.ints("pad");
  const int64_t rank = call.b.rank(call.in());
  const int64_t count = std::ssize(pads) / 2;
  if (count > rank) refuse("it pads more axes than its input has");
  using enum ops::PadMode;
  ops::PadOptions options{
      axis_range(rank - count, rank), Shape(2 * count),
      call.choice<ops::PadMode>(
          "mode", "constant", {{"constant", constant}, {"reflect", reflect}, {"replicate", edge}})};
  for (int64_t i = 0; i < 2 * count; ++i) options.pads[i % 2 * count + i / 2] = pads[i];
  if (call.has("constant_val"))
    options.fill = ops::Parameter(call.real("constant_val"), call.b.dtype(call.in()));
  return ops::pad(call.b, call.in(), options);
}

NodeId cropped(Call& call) {
  const Shape pads = joined(call.ints("crop_height"), call.ints("crop_width"));
  const int64_t rank = call.b.rank(call.in());
  if (pads.size() != 4 || rank < 2 || std::ranges::min(pads) < 0)
    refuse("it takes an image, and two crops for each side");
  return ops::pad(call.b, call.in(),
                  {{rank - 2, rank - 1}, {-pads[0], -pads[2], -pads[1], -pads[3]}});
}

NodeId make_range(Call& call) {
  const double count = std::ceil((call.real("end") - call.real("start")) / call.real("step"));
  if (!(count <= kLargestAxis))
    refuse("its range is endless, or beyond the limit of {} elements", kLargestAxis);
  return ops::range(call.b, call.in("start"), call.in("step"),
                    static_cast<int64_t>(std::max(count, 0.0)));
}

NodeId reshape_like(Call& call) {
  const std::vector<NodeId> others = call.list("ref_tensors");
  const Variables& masks = call.inputs["end_masks"];
  const auto number = [&](const char* name, std::size_t i) {
    const std::vector<NodeId> all = call.list(name);
    if (all.size() != others.size() || call.b[all[i]].size() != 1)
      refuse("it needs one of '{}' for each tensor", name);
    return call.known(all[i], name).to_vector<int64_t>()[0];
  };
  Shape shape;
  for (std::size_t i = 0; i < others.size() && !masks.empty(); ++i) {
    const Shape own = call.b.shape(others[i]);
    const auto bound = [&](int64_t at) {
      return own.begin() +
             std::clamp<int64_t>(at < 0 ? at + std::ssize(own) : at, 0, std::ssize(own));
    };
    const auto begin = bound(number("begins", i));
    shape.insert(
        shape.end(), begin,
        std::max(begin, number("end_masks", i) != 0 ? own.end() : bound(number("ends", i))));
  }
  return call.b.reshape(call.in(), shape);
}

/// TensorFlow's dilated convolutions move blocks of an image's pixels into the batch, and back.
NodeId move_blocks(Call& call, bool to_batch) {
  Builder& b = call.b;
  const Shape block = call.ints("block_shape");
  const Shape edges = call.ints(to_batch ? "paddings" : "crops");
  if (b.rank(call.in()) != 4 || block.size() != 2 || edges.size() != 4 ||
      std::ranges::min(block) < 1 || std::ranges::max(block) > UINT16_MAX ||
      std::ranges::min(edges) < 0)
    refuse("it takes an image of four axes, and two sizes of a block");
  const int64_t sign = to_batch ? 1 : -1;
  const ops::PadOptions pads{{2, 3},
                             {sign * edges[0], sign * edges[2], sign * edges[1], sign * edges[3]}};
  const NodeId x = to_batch ? ops::pad(b, call.in(), pads) : call.in();
  const Shape s = b.shape(x);
  if (to_batch) {
    const NodeId split =
        b.reshape(x, {s[0], s[1], s[2] / block[0], block[0], s[3] / block[1], block[1]});
    return ops::reshape(b, b.transpose(split, {3, 5, 0, 1, 2, 4}),
                        {-1, s[1], s[2] / block[0], s[3] / block[1]});
  }
  const NodeId split = ops::reshape(b, x, {block[0], block[1], -1, s[1], s[2], s[3]});
  return ops::pad(b,
                  ops::reshape(b, b.transpose(split, {2, 3, 4, 0, 5, 1}),
                               {-1, s[1], s[2] * block[0], s[3] * block[1]}),
                  pads);
}

}  // namespace

void add_shape_operators(OperatorTable& table) {
  using enum ops::DepthOrder;
  add_one(table, "reshape", reshape_to);
  add_one(table, "reshape_like", reshape_like);
  add_one(table, "concat", concatenate);
  add_one(table, "pad", padded);
  add_one(table, "crop", cropped);
  add_one(table, "range_1d", make_range);
  add_one(table, "space_to_batch", [](Call& c) { return move_blocks(c, true); });
  add_one(table, "batch_to_space", [](Call& c) { return move_blocks(c, false); });
  add_one(table, "shape",
          [](Call& c) { return c.b.cast(c.b.indices(c.b.shape(c.in())), DType::i32); });
  add_one(table, "expand_dims", [](Call& c) {
    const Shape axes = c.ints("axes");
    return ops::unsqueeze(c.b, c.in(),
                          ops::resolve_axes(axes, c.b.rank(c.in()) + std::ssize(axes)));
  });
  add_one(table, "squeeze", [](Call& c) {
    // An axis that is not 1 long stays, as in PyTorch.
    const Shape shape = c.b.shape(c.in());
    Shape axes = c.axes(std::ssize(shape));
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] != 1; });
    return axes.empty() ? c.in() : ops::squeeze(c.b, c.in(), axes);
  });
  add_one(table, "flatten2d",
          [](Call& c) { return ops::flatten(c.b, c.in(), c.integer("axis", 1)); });
  add_one(table, "transpose", [](Call& c) {
    Shape order = c.ints("perm");
    for (int64_t& axis : order) axis = ops::resolve_axis(axis, c.b.rank(c.in()));
    return c.b.transpose(c.in(), order);
  });
  add_one(table, "tile", [](Call& c) {
    const Shape repeats = c.ints("reps");
    const int64_t missing = std::max<int64_t>(c.b.rank(c.in()) - std::ssize(repeats), 0);
    return ops::tile(c.b, c.in(), joined(Shape(missing, 1), repeats));
  });
  add_one(table, "reverse", [](Call& c) {
    NodeId x = c.in();
    for (const int64_t axis : c.axes(c.b.rank(x))) x = c.b.flip(x, axis);
    return x;
  });
  add_one(table, "stack", [](Call& c) {
    std::vector<NodeId> parts = c.list("values");
    const int64_t axis = c.axis(c.b.rank(parts[0]) + 1, 0);
    for (NodeId& part : parts) part = ops::unsqueeze(c.b, part, {axis});
    return c.b.concat(parts, axis);
  });
  table["split"] = [](Call& c) {
    const int64_t axis = c.axis(c.b.rank(c.in()), 0);
    const Shape sizes = c.has("split_sizes") ? c.ints("split_sizes")
                                             : ops::even_parts(c.b.shape(c.in())[axis],
                                                               std::ssize(c.operation.outputs));
    return ops::split_axis(c.b, c.in(), axis, sizes, c.operation.outputs.size());
  };
  add_one(table, "fill", [](Call& c) {
    return c.b.expand(c.has("value") ? c.in("value") : c.b.scalar(0, DType::f32), c.ints("shape"));
  });
  add_one(table, "fill_like", [](Call& c) {
    return c.b.expand(c.has("value") ? c.in("value") : c.b.scalar(0, DType::f32),
                      c.b.shape(c.in("ref_tensor")));
  });
  add_one(table, "depth_to_space", [](Call& c) {
    return ops::depth_to_space(c.b, c.in(), c.integer("block_size"), block_first);
  });
  add_one(table, "space_to_depth", [](Call& c) {
    return ops::space_to_depth(c.b, c.in(), c.integer("block_size"), block_first);
  });
  add_one(table, "pixel_shuffle", [](Call& c) {
    return ops::depth_to_space(c.b, c.in(), c.integer("upscale_factor"), channel_first);
  });
  add_one(table, "pixel_unshuffle", [](Call& c) {
    return ops::space_to_depth(c.b, c.in(), c.integer("downscale_factor"), channel_first);
  });
  add_one(table, "sliding_windows", [](Call& c) {
    const int64_t axis = c.axis(c.b.rank(c.in()), 0);
    const int64_t size = std::clamp<int64_t>(c.integer("size"), 0, kLargestAxis);
    const int64_t step = std::clamp<int64_t>(c.integer("stride", 1), 1, kLargestAxis);
    return c.b.windows(c.in(), axis,
                       {floor_div(c.b.shape(c.in())[axis] - size, step) + 1, step, size});
  });
  add_one(table, "band_part", [](Call& c) {
    NodeId x = c.in();
    if (c.integer("lower", -1) >= 0)
      x = ops::keep_triangle(c.b, x, ops::Triangle::upper,
                             c.b.scalar(-c.real("lower"), DType::i64));
    if (c.integer("upper", -1) >= 0)
      x = ops::keep_triangle(c.b, x, ops::Triangle::lower, c.b.scalar(c.real("upper"), DType::i64));
    return x;
  });
}

}  // namespace anesim::compiler::coreml
