#include "anesim/compiler/views/axis_mapping.hpp"

#include "anesim/compiler/ir/ops.hpp"

namespace anesim::compiler {
namespace {

using isa::Role;

/// For each of the five axes, the axes of the tensor that merge into it.
using MergedAxes = std::array<Shape, isa::kAxes>;

AxisMapping merging(const Shape& shape, const MergedAxes& merged) {
  AxisMapping mapping{.broadcast_shape = shape};
  for (int axis = 0; axis < isa::kAxes; ++axis) {
    mapping.order.insert(mapping.order.end(), merged[axis].begin(), merged[axis].end());
    mapping.dims[axis] = element_count(permuted(shape, merged[axis]));
  }
  return mapping;
}

/// Pairs `axes` with `targets` from the last backwards, and merges all that are left into the first
/// target. While there are too many axes, one of length 1 does not use a target up.
void assign_axes(Shape axes, const std::vector<isa::Axis>& targets, const Shape& shape,
                 MergedAxes& merged) {
  for (std::size_t next = targets.size() - 1; next > 0 && !axes.empty();) {
    const bool is_extra = shape[axes.back()] == 1 && axes.size() > next + 1;
    merged[targets[next]].push_back(axes.back());
    axes.pop_back();
    if (!is_extra) --next;
  }
  merged[targets.front()] = axes;
}

AxisMapping elementwise_mapping(const Shape& shape) {
  MergedAxes merged;
  assign_axes(axis_range(0, std::ssize(shape)), {isa::kN, isa::kG, isa::kC, isa::kH, isa::kW},
              shape, merged);
  return merging(shape, merged);
}

/// The reduced `axes` merge into the channel axis. `shape` is that of the tensor being mapped,
/// which is the input or the result.
AxisMapping reduction_mapping(const Shape& input, const Shape& axes, const Shape& shape) {
  Shape kept = axis_range(0, std::ssize(input));
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  MergedAxes merged;
  merged[isa::kC] = axes;
  if (!axes.empty() && axes.back() == std::ssize(input) - 1) {
    assign_axes(kept, {isa::kN, isa::kG, isa::kH}, input, merged);
  } else {
    assign_axes(kept, {isa::kN, isa::kG, isa::kH, isa::kW}, input, merged);
  }
  return merging(shape, merged);
}

AxisMapping image_mapping(const Shape& shape, int64_t groups) {
  const int64_t height = shape.size() == 4 ? shape[2] : 1;
  return {{},
          shape,
          axis_range(0, std::ssize(shape)),
          {shape[0], groups, shape[1] / groups, height, shape.back()}};
}

AxisMapping filter_mapping(const Shape& shape, int64_t groups) {
  AxisMapping mapping = image_mapping(shape, 1);
  mapping.dims[0] = groups;
  mapping.dims[1] = shape[0] / groups;
  return mapping;
}

/// A matrix's rows become the height and its columns the channels. Leading axes along which the
/// right-hand matrix changes become convolution groups, and the others become the batch.
AxisMapping product_mapping(const Shape& left, const Shape& right, const Shape& out, Role role) {
  const int64_t rank = std::ssize(out);
  Shape weights = right;
  weights.insert(weights.begin(), out.size() - right.size(), 1);
  Shape per_matrix;
  Shape shared;
  for (int64_t axis = 0; axis < rank - 2; ++axis)
    (weights[axis] > 1 ? per_matrix : shared).push_back(axis);
  if (role == Role::kernel)
    return merging(weights, {per_matrix, {rank - 1}, {rank - 2}, shared, {}});
  Shape shape = out;
  if (role == Role::in0) shape.back() = left.back();
  return merging(shape, {shared, per_matrix, {rank - 1}, {rank - 2}, {}});
}

/// The mapping for the operator alone, without the transpose in its epilogue.
AxisMapping operator_mapping(const Graph& graph, const Node& node, Role role) {
  const Shape out = node.inner_shape();
  const Shape& first = graph[node.inputs[0]].shape();
  switch (node.op) {
    case Op::conv: {
      const Shape& weight = graph[node.inputs[1]].shape();
      const int64_t groups = node.attrs.integer("groups", 1);
      if (!is_channels_last(node))
        return role == Role::kernel ? filter_mapping(weight, groups)
                                    : image_mapping(role == Role::in0 ? first : out, groups);
      return role == Role::kernel ? merging(weight, {{{}, {0}, {1}, {}, {}}})
                                  : product_mapping(first, {weight[1], weight[0]}, out, role);
    }
    case Op::matmul: return product_mapping(first, graph[node.inputs[1]].shape(), out, role);
    case Op::pool: return image_mapping(role == Role::in0 ? first : out, 1);
    case Op::reduce:
    case Op::softmax:
    case Op::layer_norm:
    case Op::rms_norm:
      return reduction_mapping(first, node.attrs.list("axes"), role == Role::in0 ? first : out);
    case Op::sparse_product:
      return merging(out, {{{}, {}, {0}, {}, axis_range(1, std::ssize(out))}});
    case Op::gather: {
      const int64_t axis = node.attrs.integer("axis");
      return role == Role::in1 ? merging({out[axis]}, {{{}, {}, {0}, {}, {}}})
                               : reduction_mapping(first, {axis}, role == Role::in0 ? first : out);
    }
    default:
      expect(is_elementwise(node.op) || is_copy(node.op), "the operator has no axis mapping");
      return elementwise_mapping(out);
  }
}

}  // namespace

int64_t AxisMapping::count_bytes_of(const Node& tensor) {
  const int64_t own = tensor.stored.axis + std::ssize(broadcast_shape) - tensor.rank();
  const Shape ordered = permuted(broadcast_shape, order);
  const auto place = std::ranges::find(order, own) - order.begin();
  // The axes after it in the order make up the operand's inner axes.
  int64_t inner = element_count(std::span(ordered).subspan(place + 1));
  int axis = isa::kAxes - 1;
  for (; inner > 1 || dims.at(axis) == 1; --axis) inner /= dims.at(axis);
  dims[axis] = packed_length(tensor.stored.format, dims[axis]);
  broadcast_shape[own] = packed_length(tensor.stored.format, broadcast_shape[own]);
  return axis;
}

Role role_of(const Node& node, std::size_t index) {
  if (index >= node.arguments().size()) {
    return node.epilogue.has_gain && index == node.arguments().size() ? Role::gain : Role::offset;
  }
  if (index == 1 && (node.op == Op::conv || node.op == Op::matmul)) return Role::kernel;
  return isa::kInputRoles.at(index);
}

AxisMapping axis_mapping_of(const Graph& graph, const Node& node, Role role) {
  AxisMapping mapping = operator_mapping(graph, node, role);
  if (role == Role::out) mapping.undo_transpose = inverse_permutation(node.epilogue.transpose);
  return mapping;
}

}  // namespace anesim::compiler
