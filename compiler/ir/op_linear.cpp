// Convolutions, matrix products and pools: the type and the value of each.
#include <limits>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::compiler {
namespace {

/// `c += a * b`, for row-major `a` of `rows` by `depth` and `b` of `depth` by `columns`.
template <class T>
void multiply(const T* a, const T* b, T* __restrict c, int64_t rows, int64_t depth,
              int64_t columns) {
  using W = eval::Wrapping<T>;
  constexpr int64_t kBlock = 256;  // Keeps a part of `b` in the cache while the rows pass.
  for (int64_t first_k = 0; first_k < depth; first_k += kBlock) {
    for (int64_t first = 0; first < columns; first += kBlock) {
      const int64_t last = std::min(columns, first + kBlock);
      for (int64_t row = 0; row < rows; ++row) {
        T* sums = c + row * columns;
        for (int64_t k = first_k; k < std::min(depth, first_k + kBlock); ++k) {
          const auto factor = static_cast<W>(a[row * depth + k]);
          for (int64_t j = first; j < last; ++j) {
            sums[j] = static_cast<T>(static_cast<W>(sums[j]) +
                                     factor * static_cast<W>(b[k * columns + j]));
          }
        }
      }
    }
  }
}

Tensor batched_product(const Tensor& a, const Tensor& b, const Shape& shape) {
  return eval::dispatch(a.dtype(), [&]<class T>(T) {
    const int64_t rows = shape[shape.size() - 2];
    const int64_t depth = a.shape().back();
    const int64_t columns = shape.back();
    const Shape batch(shape.begin(), shape.end() - 2);
    const auto batched = [&](const Tensor& matrices) {
      Shape full = batch;
      full.insert(full.end(), matrices.shape().end() - 2, matrices.shape().end());
      return matrices.cast(kDTypeOf<T>).expand(full);
    };
    const Tensor left = batched(a);
    const Tensor right = batched(b);
    Tensor result(kDTypeOf<T>, shape);
    T* out = result.elements<T>().data();
    Shape index(batch.size());
    const auto matrix = [&](const Tensor& matrices) {
      const T* at = reinterpret_cast<const T*>(matrices.data());
      for (std::size_t axis = 0; axis < index.size(); ++axis)
        at += index[axis] * matrices.strides()[axis];
      return at;
    };
    do {
      multiply(matrix(left), matrix(right), out, rows, depth, columns);
      out += rows * columns;
    } while (next_index(index, batch));
    return result;
  });
}

constexpr int64_t kPadding = -1;
constexpr int64_t kUncounted = -2;

/// For each tap and each output position, the index within an input plane that it reads.
std::vector<int64_t> tap_table(const WindowAttrs& window, const Shape& in, const Shape& out,
                               const Shape& counted) {
  const std::size_t rank = window.kernel.size();
  std::vector<int64_t> table;
  Shape tap(rank);
  Shape position(rank);
  do {
    do {
      int64_t flat = 0;
      int64_t outside = 0;
      for (std::size_t i = 0; i < rank; ++i) {
        const int64_t at =
            position[i] * window.strides[i] + tap[i] * window.dilations[i] - window.before[i];
        flat = flat * in[i + 2] + at;
        if (at < 0 || at >= in[i + 2]) outside = std::min(outside, kPadding);
        if (at < -counted[i] || at >= in[i + 2] + counted[rank + i]) outside = kUncounted;
      }
      table.push_back(outside < 0 ? outside : flat);
    } while (next_index(position, std::span(out).subspan(2)));
  } while (next_index(tap, window.kernel));
  return table;
}

int64_t plane_size(const Shape& shape) { return element_count(std::span(shape).subspan(2)); }

Shape windowed_shape(const WindowAttrs& window, const Type& x, int64_t channels) {
  Shape shape{x.shape[0], channels};
  for (std::size_t i = 0; i < window.kernel.size(); ++i) {
    const int64_t padded = x.shape[i + 2] + window.before[i] + window.after[i];
    if (padded < window.reach(i)) {
      refuse(
          "along axis {} its kernel reaches over {} elements, with its dilation, and its padded "
          "input has {}",
          i + 2, window.reach(i), padded);
    }
    shape.push_back((padded - window.reach(i)) / window.strides[i] + 1);
  }
  return shape;
}

}  // namespace

WindowAttrs::WindowAttrs(const Node& node, Shape kernel_shape)
    : kernel(std::move(kernel_shape)),
      strides(node.attrs.list("strides", Shape(kernel.size(), 1))),
      dilations(node.attrs.list("dilations", Shape(kernel.size(), 1))),
      before(node.attrs.list("pads", Shape(2 * kernel.size(), 0))) {
  if (strides.size() != kernel.size() || dilations.size() != kernel.size() ||
      before.size() != 2 * kernel.size()) {
    refuse("its strides, dilations or pads do not match its {} spatial axes", kernel.size());
  }
  for (const Shape* values : {&kernel, &strides, &dilations, &before}) {
    const int64_t least = values == &before ? 0 : 1;
    if (std::ranges::any_of(*values, [&](int64_t n) { return n < least || n > kLargestAxis; })) {
      refuse("[{}] is not a valid kernel, stride, dilation or padding; the limit is {} to {}",
             join(*values, ","), least, kLargestAxis);
    }
  }
  after.assign(before.begin() + std::ssize(kernel), before.end());
  before.resize(kernel.size());
}

Attrs WindowAttrs::to_attrs(int64_t groups) const {
  Attrs attrs;
  const auto set = [&](const char* name, const Shape& values, int64_t usual) {
    if (values != Shape(values.size(), usual)) attrs.set({name, values});
  };
  if (groups != 1) attrs.set({"groups", groups});
  set("strides", strides, 1);
  set("dilations", dilations, 1);
  set("pads", joined(before, after), 0);
  return attrs;
}

/// The arguments are an [N, C, spatial...] input and [filters, C / groups, spatial...] weights.
/// With `channels_last`, they are an [..., C] input and [filters, C] weights instead. For
/// `integer`, see `Node::sums_integers`.
Type infer::conv(const Node& node, Types in) {
  const Type& x = *in[0];
  const Type& w = *in[1];
  need_alike(x, w);
  if (is_channels_last(node)) {
    if (rank_of(x) < 2 || rank_of(w) != 2 || w.shape[1] != x.shape.back())
      refuse("its weight does not match its input");
    Type type = x;
    type.shape.back() = w.shape[0];
    return type;
  }
  const int64_t groups = node.attrs.integer("groups", 1);
  if (rank_of(x) < 3 || rank_of(w) != rank_of(x) || groups < 1 || w.shape[0] % groups != 0 ||
      checked_mul(w.shape[1], groups) != x.shape[1]) {
    refuse("a {} weight in {} groups does not fit a {} input", format_shape(w.shape), groups,
           format_shape(x.shape));
  }
  return {x.dtype,
          windowed_shape(WindowAttrs(node, {w.shape.begin() + 2, w.shape.end()}), x, w.shape[0])};
}

Tensor eval::conv(const Node& node, Tensors in) {
  const Shape shape = node.inner_shape();
  if (is_channels_last(node)) return batched_product(in[0], in[1].transpose({1, 0}), shape);
  const Shape& weight_shape = in[1].shape();
  const WindowAttrs window(node, {weight_shape.begin() + 2, weight_shape.end()});
  const std::vector<int64_t> table =
      tap_table(window, in[0].shape(), shape, Shape(2 * window.kernel.size()));
  const int64_t groups = node.attrs.integer("groups", 1);
  const int64_t rows = shape[1] / groups;
  const int64_t channels = weight_shape[1];
  const int64_t depth = channels * plane_size(weight_shape);
  const int64_t positions = plane_size(shape);

  return dispatch(in[0].dtype(), [&]<class T>(T) {
    const Tensor x = in[0].cast(kDTypeOf<T>);
    const Tensor w = in[1].cast(kDTypeOf<T>);
    Tensor result(kDTypeOf<T>, shape);
    std::vector<T> columns(depth * positions);
    const T* plane = x.elements<T>().data();
    for (int64_t image = 0; image < shape[0] * groups; ++image) {
      auto column = columns.begin();
      for (int64_t channel = 0; channel < channels; ++channel, plane += plane_size(x.shape())) {
        for (const int64_t at : table) *column++ = at < 0 ? T{} : plane[at];
      }
      multiply(w.elements<T>().data() + image % groups * rows * depth, columns.data(),
               result.elements<T>().data() + image * rows * positions, rows, depth, positions);
    }
    return result;
  });
}

/// A third argument makes it a routed product. The first is then `[groups, rows, depth]`, the
/// second a stack of matrices, and the third has the index of a matrix for each `rows_per_choice`
/// rows.
Type infer::matmul(const Node& node, Types in) {
  const Shape& a = in[0]->shape;
  const Shape& b = in[1]->shape;
  need_alike(*in[0], *in[1]);
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) {
    refuse("{} and {} cannot be multiplied", format_shape(a), format_shape(b));
  }
  if (in.size() > 2) {
    need_indices(*in[2]);
    if (a.size() != 3 || b.size() != 3 || a[0] > b[0] || element_count(in[2]->shape) == 0 ||
        node.attrs.integer("rows_per_choice") < 1)
      refuse("{} cannot be routed to {}", format_shape(a), format_shape(b));
    return {in[0]->dtype, {a[0], a[1], b[2]}};
  }
  Shape shape = broadcast_shapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  shape.insert(shape.end(), {a[a.size() - 2], b.back()});
  return {in[0]->dtype, shape};
}

Tensor eval::matmul(const Node& node, Tensors in) {
  if (!is_routed(node)) return batched_product(in[0], in[1], node.inner_shape());
  const auto [plain, operands] = without_routing(node, in);
  return batched_product(operands[0], operands[1], plain.inner_shape()).reshape(node.inner_shape());
}

std::pair<Node, std::vector<Tensor>> without_routing(const Node& product, Tensors in) {
  const Shape out = product.inner_shape();
  const Shape choices = in[2].to_vector<int64_t>();
  Shape each(out[0] * out[1]);
  for (int64_t row = 0; row < std::ssize(each); ++row)
    each[row] =
        choices[std::min(row / product.attrs.integer("rows_per_choice"), std::ssize(choices) - 1)];
  const int64_t depth = in[0].shape()[2];
  const Node gather{.op = Op::gather,
                    .attrs = {{"axis", 0}},
                    .type = {in[1].dtype(), {out[0], out[1], depth, out[2]}}};
  Node plain = product;
  plain.inputs.erase(plain.inputs.begin() + 2);
  plain.epilogue.transpose.clear();
  plain.type.shape = {out[0], out[1], 1, out[2]};
  return {plain,
          {in[0].reshape({out[0], out[1], 1, depth}),
           eval::gather(gather, std::array{in[1], Tensor::of({out[0], out[1]}, each)})}};
}

/// `kernel` is the window's size. `counted` says how many of the padded elements, before and then
/// after each axis, count towards the divisor of a mean.
Type infer::pool(const Node& node, Types in) {
  const WindowAttrs window(node, node.attrs.list("kernel"));
  const ReduceFn fn = node.fn<ReduceFn>();
  if (fn != ReduceFn::max && fn != ReduceFn::mean) refuse("a pool takes the max or the mean");
  if (window.kernel.empty() || in[0]->shape.size() != window.kernel.size() + 2) {
    refuse("a {} kernel does not fit a {} input", format_shape(window.kernel),
           format_shape(in[0]->shape));
  }
  const Shape counted = node.attrs.list("counted", Shape(2 * window.kernel.size()));
  if (counted.size() != 2 * window.kernel.size() ||
      std::ranges::any_of(counted, [](int64_t n) { return n < 0 || n > kLargestAxis; })) {
    refuse("'counted' needs two values for each spatial axis, from 0 to {}", kLargestAxis);
  }
  return {in[0]->dtype, windowed_shape(window, *in[0], in[0]->shape[1])};
}

Tensor eval::pool(const Node& node, Tensors in) {
  const Shape shape = node.inner_shape();
  const WindowAttrs window(node, node.attrs.list("kernel"));
  const std::vector<int64_t> table = tap_table(
      window, in[0].shape(), shape, node.attrs.list("counted", Shape(2 * window.kernel.size())));
  const bool average = node.fn<ReduceFn>() == ReduceFn::mean;
  const int64_t positions = plane_size(shape);
  const int64_t in_plane = plane_size(in[0].shape());

  const std::vector<double> x = in[0].to_vector<double>();
  Tensor result(DType::f64, shape);
  const std::span<double> out = result.elements<double>();
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    double value = average ? 0 : -std::numeric_limits<double>::infinity();
    double count = 0;
    for (int64_t tap = i % positions; tap < std::ssize(table); tap += positions) {
      if (table[tap] != kUncounted) ++count;
      if (table[tap] < 0) continue;
      const double element = x[i / positions * in_plane + table[tap]];
      value = average ? value + element : std::max(value, element);
    }
    out[i] = average ? value / count : value;
  }
  return in[0].dtype() == DType::f64
             ? result
             : result.cast(is_float(in[0].dtype()) ? DType::f32 : DType::i64);
}

int64_t work_of(const Graph& graph, const Node& node) {
  if (node.op == Op::opaque) return node.attrs.integer("operations", 0);
  if (node.op == Op::recurrent)
    return checked_mul(graph[node.inputs[0]].size(), node.shape().back());
  if (node.op == Op::sample)
    return checked_mul(node.size(), int64_t{1} << (graph[node.inputs[0]].rank() - 2));
  if (node.op != Op::roi_pool) return macs_of(graph, node);
  // Where the samples follow each region's size, it is timed for two along each axis of a bin.
  const int64_t samples = std::max<int64_t>(node.attrs.integer("samples"), 2);
  return checked_mul(node.size(), 4 * samples * samples);
}

int64_t macs_of(const Graph& graph, const Node& node) {
  if (node.op == Op::matmul) return checked_mul(node.size(), graph[node.inputs[0]].shape().back());
  if (node.op == Op::sparse_product)
    return checked_mul(std::ssize(node.matrix->entries()), node.size() / node.shape()[0]);
  if (node.op != Op::conv) return 0;
  return checked_mul(node.size(),
                     element_count(std::span(graph[node.inputs[1]].shape()).subspan(1)));
}

}  // namespace anesim::compiler
