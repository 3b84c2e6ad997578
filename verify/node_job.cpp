#include "anesim/verify/node_job.hpp"

#include "anesim/compiler/ir/stored_value.hpp"

namespace anesim::verify {
namespace {

using compiler::BinaryFn;
using compiler::Node;
using compiler::Op;
using compiler::ReduceFn;
using compiler::Tensors;
using compiler::UnaryFn;
using kernels::Kind;

// The kernels must build with nvcc alone, so they have constants and enums of their own.
static_assert(kernels::kKnots == isa::kKnots);

Kind kind_of(BinaryFn value) {
  switch (value) {
    case BinaryFn::add: return Kind::add;
    case BinaryFn::sub: return Kind::sub;
    case BinaryFn::mul: return Kind::mul;
    case BinaryFn::div: return Kind::div;
    case BinaryFn::max: return Kind::max;
    case BinaryFn::min: return Kind::min;
    case BinaryFn::equal: return Kind::equal;
    case BinaryFn::less: return Kind::less;
    case BinaryFn::less_equal: return Kind::less_equal;
    case BinaryFn::pow:
    case BinaryFn::mod:
    case BinaryFn::fmod:
    case BinaryFn::bit_and:
    case BinaryFn::bit_or:
    case BinaryFn::bit_xor:
    case BinaryFn::shift_left:
    case BinaryFn::shift_right: break;
  }
  refuse("the engine has no {}", name_of(value));
}

Kind kind_of(ReduceFn value) {
  switch (value) {
    case ReduceFn::sum: return Kind::reduce_sum;
    case ReduceFn::mean: return Kind::reduce_mean;
    case ReduceFn::max: return Kind::reduce_max;
    case ReduceFn::min: return Kind::reduce_min;
    case ReduceFn::mean_square: return Kind::mean_square;
    case ReduceFn::sum_exp: return Kind::sum_exp;
    case ReduceFn::arg_max: return Kind::arg_max;
    case ReduceFn::arg_min: return Kind::arg_min;
    case ReduceFn::product: break;
  }
  refuse("the engine has no {}", name_of(value));
}

kernels::Mode kernel_mode(isa::Mode value) {
  switch (value) {
    case isa::Mode::none: return kernels::Mode::none;
    case isa::Mode::clamp: return kernels::Mode::clamp;
    case isa::Mode::floor: return kernels::Mode::floor;
    case isa::Mode::ceil: return kernels::Mode::ceil;
    case isa::Mode::round: return kernels::Mode::round;
    case isa::Mode::sign: return kernels::Mode::sign;
    case isa::Mode::square: return kernels::Mode::square;
    case isa::Mode::table: return kernels::Mode::table;
    case isa::Mode::exp: return kernels::Mode::exp;
    case isa::Mode::log: return kernels::Mode::log;
    case isa::Mode::reciprocal: return kernels::Mode::reciprocal;
    case isa::Mode::sqrt: return kernels::Mode::sqrt;
    case isa::Mode::rsqrt: return kernels::Mode::rsqrt;
    case isa::Mode::periodic: return kernels::Mode::periodic;
  }
  refuse("the engine has no {}", name_of(value));
}

int64_t batch_size(const Shape& shape) {
  return element_count(std::span(shape).first(shape.size() - 2));
}

}  // namespace

kernels::Activation activation_for(const compiler::Unary& function, compiler::TableSet& tables) {
  if (!has_activation(function.fn)) refuse("the engine has no {}", name_of(function.fn));
  const isa::Activation stage = tables.activation(function);
  kernels::Activation activation{kernel_mode(stage.mode), stage.low, stage.high};
  if (stage.uses_table()) {
    std::ranges::copy(tables.tables()[stage.table].x, activation.x);
    std::ranges::copy(tables.tables()[stage.table].y, activation.y);
  }
  return activation;
}

NodeJob::NodeJob(const Node& node, Tensors arguments, compiler::TableSet& tables)
    : node_(node),
      tables_(tables),
      shape_(node.inner_shape()),
      order_(axis_range(0, node.rank())),
      result_(DType::f32, {node.size()}) {
  job_.size = node.size();
  job_.integer = node.sums_integers();
  switch (node.op) {
    case Op::conv: convolution(arguments); break;
    case Op::matmul: matrix_product(arguments[0], arguments[1]); break;
    case Op::pool: pool(arguments[0]); break;
    case Op::unary: elementwise(Kind::identity, arguments); break;
    case Op::binary: elementwise(kind_of(node.fn<BinaryFn>()), arguments); break;
    case Op::select: elementwise(Kind::select, arguments); break;
    case Op::reduce: rows(kind_of(node.fn<ReduceFn>()), arguments); break;
    case Op::softmax: rows(Kind::softmax, arguments); break;
    case Op::layer_norm: rows(Kind::layer_norm, arguments); break;
    case Op::rms_norm: rows(Kind::rms_norm, arguments); break;
    case Op::gather: gather(arguments); break;
    default: refuse("the engine has no {}", name_of(node.op));
  }
}

void NodeJob::add_epilogue(Tensors coefficients) {
  const compiler::Epilogue& stages = node_.epilogue;
  const bool unary = node_.op == Op::unary;
  expect(!unary || stages.pre.is_identity(), "a unary node's function takes its first stage");
  job_.epilogue.pre = activation_for(unary ? node_.unary() : stages.pre, tables_);
  if (stages.has_gain) job_.epilogue.gain = coefficient(coefficients.front(), 1);
  if (stages.has_offset) job_.epilogue.offset = coefficient(coefficients.back(), 0);
  job_.epilogue.post = activation_for(stages.post, tables_);
  // The kernels round only to fp16, and their caller rounds to any other format.
  job_.epilogue.wide = compiler::stored_dtype(node_) != DType::f16;
  if (const auto& affine = stages.requantise) {
    const float low = node_.type.dtype == DType::i8 ? INT8_MIN : 0;
    job_.epilogue.requantise = {affine->scale, static_cast<float>(affine->zero), low,
                                low + UINT8_MAX};
  }
}

void NodeJob::set_numerics(const isa::Numerics& numerics) {
  job_.switches = {
      .radix4 = numerics.accumulator == isa::Accumulator::radix4,
      .ceiling = numerics.mac_ceiling > 0 ? static_cast<float>(numerics.mac_ceiling) : INFINITY,
      .mac_subnormals = numerics.mac_subnormals,
      .nan = numerics.nan};
}

Tensor NodeJob::result() const {
  return result_.reshape(permuted(shape_, order_)).transpose(inverse_permutation(order_));
}

kernels::Operand NodeJob::keep(const Tensor& values) {
  const auto elements = kept_.emplace_back(values.cast(DType::f32)).elements<float>();
  return {elements.data(), std::ssize(elements)};
}

kernels::Operand NodeJob::coefficient(const Tensor& values, float neutral) {
  if (values.size() == 1 && values.to_vector<float>()[0] == neutral) return {};
  return keep(values.expand(shape_).transpose(order_));
}

void NodeJob::put_first(const Shape& axes) {
  std::ranges::stable_partition(order_,
                                [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
}

void NodeJob::set_sides(const Shape& input, const Shape& kernel) {
  const std::size_t rank = kernel.size();
  if (rank > 2) refuse("the engine has no window of {} axes", rank);
  const compiler::WindowAttrs window(node_, kernel);
  const Shape counted = node_.attrs.list("counted", Shape(2 * rank, 0));
  for (std::size_t i = 0; i < rank; ++i) {
    (i + 1 == rank ? job_.window.width : job_.window.height) = {.in = input[i + 2],
                                                                .out = shape_[i + 2],
                                                                .kernel = kernel[i],
                                                                .stride = window.strides[i],
                                                                .dilation = window.dilations[i],
                                                                .pad = window.before[i],
                                                                .counted_before = counted[i],
                                                                .counted_after = counted[rank + i]};
  }
}

void NodeJob::convolution(Tensors in) {
  if (is_channels_last(node_)) return matrix_product(in[0], in[1].transpose({1, 0}));
  const Shape& weight = in[1].shape();
  const int64_t groups = node_.attrs.integer("groups", 1);
  job_.kind = Kind::product;
  job_.window = {
      .images = shape_[0], .groups = groups, .channels = weight[1], .filters = weight[0] / groups};
  set_sides(in[0].shape(), {weight.begin() + 2, weight.end()});
  job_.in[0] = keep(in[0]);
  job_.in[1] = keep(in[1]);
}

/// The left operand's rows are the filters of a 1×1 convolution over the right one's columns.
void NodeJob::matrix_product(const Tensor& left, const Tensor& right) {
  kernels::Window& w = job_.window;
  job_.kind = Kind::product;
  w = {.channels = left.shape().back(),
       .filters = shape_[shape_.size() - 2],
       .width = {.in = shape_.back(), .out = shape_.back()},
       .matrices = true};
  const bool one_left = batch_size(left.shape()) == 1;
  const bool one_right = batch_size(right.shape()) == 1;
  // An operand that the whole batch shares is not repeated.
  (one_right ? w.filters : one_left ? w.images : w.groups) *= batch_size(shape_);
  const auto batched = [&](const Tensor& matrices) {
    if (one_left || one_right) return keep(matrices);
    const Shape& own = matrices.shape();
    return keep(
        matrices.expand(joined({shape_.begin(), shape_.end() - 2}, {own.end() - 2, own.end()})));
  };
  job_.in[0] = batched(right);
  job_.in[1] = batched(left);
}

void NodeJob::pool(const Tensor& x) {
  job_.kind = node_.fn<ReduceFn>() == ReduceFn::max ? Kind::max_pool : Kind::average_pool;
  job_.window.images = shape_[0] * shape_[1];
  set_sides(x.shape(), node_.attrs.list("kernel"));
  job_.in[0] = keep(x);
}

void NodeJob::elementwise(Kind kind, Tensors in) {
  job_.kind = kind;
  for (std::size_t i = 0; i < in.size(); ++i) job_.in[i] = keep(in[i].expand(shape_));
}

void NodeJob::rows(Kind kind, Tensors in) {
  const Shape& axes = node_.attrs.list("axes");
  put_first(axes);
  const Shape laid_out = permuted(in[0].shape(), order_);
  job_.kind = kind;
  job_.length = element_count(std::span(laid_out).first(axes.size()));
  job_.rows = element_count(std::span(laid_out).subspan(axes.size()));
  for (std::size_t i = 0; i < in.size(); ++i) job_.in[i] = keep(in[i].transpose(order_));
  if (kind == Kind::softmax || kind == Kind::sum_exp) {
    job_.function = activation_for({UnaryFn::exp}, tables_);
  } else if (!is_reduction(kind)) {
    job_.function = activation_for({UnaryFn::rsqrt}, tables_);
    job_.epsilon = static_cast<float>(node_.attrs.real("epsilon"));
  }
}

void NodeJob::gather(Tensors in) {
  if (in[1].rank() != 1) refuse("the engine gathers by indices of one axis only");
  const int64_t axis = node_.attrs.integer("axis");
  put_first({axis});
  job_.kind = Kind::gather;
  job_.length = in[0].shape()[axis];
  job_.rows = job_.size / in[1].size();
  std::vector<int64_t> indices = in[1].to_vector<int64_t>();
  for (int64_t& index : indices) {
    if (index < -job_.length || index >= job_.length)
      refuse("index {} is outside an axis of {}", index, job_.length);
    if (index < 0) index += job_.length;
  }
  job_.in[0] = keep(in[0].transpose(order_));
  job_.in[1] = keep(Tensor::of(in[1].shape(), indices));
}

}  // namespace anesim::verify
