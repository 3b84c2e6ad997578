#include "anesim/compiler/ir/stored_form.hpp"

#include "anesim/compiler/ir/evaluator.hpp"

namespace anesim::compiler {
namespace {

using Change = std::function<Tensor(const Tensor&)>;

Constant changed(const Constant& constant, const Change& change) {
  if (!constant.has_value()) return constant;
  return Constant::deferred([=] { return change(constant.value()); }, !constant.is_known());
}

Change reshaping(const Shape& shape) {
  return [shape](const Tensor& tensor) { return tensor.reshape(shape); };
}

Quantised moved(Quantised form, const Change& codes, const Change& scales, Shape block) {
  form.codes = changed(form.codes, codes);
  form.mask = changed(form.mask, codes);
  form.scale = changed(form.scale, scales);
  form.zero = changed(form.zero, scales);
  form.block = std::move(block);
  return form;
}

bool is_all_zero(const Node& zero) {
  constexpr int64_t kMostRead = 1 << 16;
  return zero.constant.is_known() && zero.size() <= kMostRead &&
         std::ranges::count(zero.constant.value().to_vector<int64_t>(), 0) == zero.size();
}

Quantised of_dequantise(const Graph& graph, const Node& node) {
  const Node& codes = graph[node.inputs[0]];
  const Node& scale = graph[node.inputs[1]];
  const Node& zero = graph[node.inputs[2]];
  const Shape counts =
      broadcast_shapes(Shape(node.rank(), 1), broadcast_shapes(scale.shape(), zero.shape()));
  Shape block = node.attrs.list("block", Shape(node.rank(), 1));
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    if (counts[axis] == 1) block[axis] = node.shape()[axis];
  }
  const auto for_each_block = [&](const Node& parameter, DType dtype) {
    return changed(parameter.constant,
                   [=](const Tensor& tensor) { return tensor.expand(counts).cast(dtype); });
  };
  return {codes.constant,
          for_each_block(scale, DType::f32),
          for_each_block(zero, codes.type.dtype),
          block,
          static_cast<int>(node.attrs.integer("bits", 8)),
          codes.type.dtype == DType::i8 && is_all_zero(zero),
          codes.type.dtype};
}

/// A reshape keeps the blocks only if each axis along which the scales vary becomes one axis of the
/// result, with the same distance between its elements.
std::optional<Quantised> reshaped(const Quantised& form, const Shape& from, const Shape& to) {
  const Shape old_strides = dense_strides(from);
  const Shape strides = dense_strides(to);
  Shape block = to;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (form.block[axis] >= from[axis]) continue;
    const int64_t period = old_strides[axis] * from[axis];
    const int64_t run = old_strides[axis] * form.block[axis];
    std::size_t target = 0;
    while (target < to.size() &&
           (strides[target] * to[target] != period || run % strides[target] != 0))
      ++target;
    if (target == to.size()) return std::nullopt;
    block[target] = run / strides[target];
  }
  return moved(form, reshaping(to), reshaping(block_counts(to, block)), block);
}

/// A slice or a pad keeps the blocks only if the scale is constant along the axes that it changes.
std::optional<Quantised> resized(const Quantised& form, const Graph& graph, const Node& node) {
  const bool pads = node.op == Op::pad;
  const Shape& from = graph[node.inputs[0]].shape();
  Quantised result = form;
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    if (pads ? from[axis] == node.shape()[axis] : axis != node.attrs.integer("axis")) continue;
    if (form.block[axis] < from[axis]) return std::nullopt;
    result.block[axis] = node.shape()[axis];
  }
  const Change cut = [node](const Tensor& codes) {
    Node move = node;
    move.type.dtype = codes.dtype();
    return evaluate_node(move, std::array{codes, Tensor(codes.dtype(), {})});
  };
  result.codes = changed(form.codes, cut);
  result.mask = changed(form.mask, cut);
  return result;
}

bool is_zero_fill(const Graph& graph, const Node& pad) {
  const Constant& fill = graph[pad.inputs[1]].constant;
  return fill.is_known() && fill.value().to_vector<double>().front() == 0;
}

}  // namespace

Shape block_counts(const Shape& shape, const Shape& block) {
  Shape counts(shape.size());
  std::ranges::transform(shape, block, counts.begin(), ceil_div);
  return counts;
}

std::optional<Quantised> stored_form(const Graph& graph, const Node& node) {
  if (node.inputs.empty()) return std::nullopt;
  const Node& x = graph[node.inputs[0]];
  if (node.op == Op::dequantise && is_8_bit(x.type.dtype)) return of_dequantise(graph, node);
  const Quantised* form = x.constant.compressed();
  if (form == nullptr) return std::nullopt;
  // The lanes of a vector follow the output channels, which only these moves keep in their order.
  const bool keeps_channels = node.op == Op::cast ||
                              (node.op == Op::transpose && node.rank() == 2) ||
                              (node.op == Op::reshape && !form->lanes_last && x.rank() > 0 &&
                               node.rank() > 0 && node.shape()[0] == x.shape()[0]);
  if (form->lanes > 1 && !keeps_channels) return std::nullopt;
  switch (node.op) {
    case Op::cast: return is_float(node.type.dtype) ? std::optional(*form) : std::nullopt;
    case Op::reshape: return reshaped(*form, x.shape(), node.shape());
    case Op::slice: return resized(*form, graph, node);
    case Op::pad:
      return (form->density || (form->symmetric && form->kind == Quantised::Kind::affine)) &&
                     is_zero_fill(graph, node)
                 ? resized(*form, graph, node)
                 : std::nullopt;
    case Op::transpose: {
      const Shape& order = node.attrs.list("order");
      const Change turn = [order](const Tensor& tensor) { return tensor.transpose(order); };
      Quantised turned = moved(*form, turn, turn, permuted(form->block, order));
      turned.lanes_last = !form->lanes_last;
      return turned;
    }
    default: return std::nullopt;
  }
}

}  // namespace anesim::compiler
