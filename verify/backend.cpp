#include "anesim/verify/backend.hpp"

#include "anesim/compiler/ir/evaluator.hpp"
#include "anesim/compiler/ir/stored_value.hpp"
#include "anesim/compiler/transforms/weights/sparse_matrices.hpp"
#include "anesim/verify/gpu_loader.hpp"
#include "anesim/verify/kernels/reference.hpp"
#include "anesim/verify/node_job.hpp"

namespace anesim::verify {
namespace {

using compiler::Graph;
using compiler::Node;
using compiler::Op;
using compiler::Tensors;

/// The largest value that survives `numerics.slice_hazard`.
constexpr float kSliceLimit = 4094;

Tensor after_slice_hazard(const Tensor& sliced) {
  std::vector<Half> values = sliced.to_vector<Half>();
  for (Half& value : values) {
    const auto x = static_cast<float>(value);
    if (std::abs(x) > kSliceLimit) value = Half(std::copysign(INFINITY, x));
  }
  return Tensor::of(sliced.shape(), values);
}

Tensor real_values(const Tensor& codes, const compiler::Affine& reading) {
  std::vector<float> values = codes.to_vector<float>();
  for (float& value : values) value = (value - static_cast<float>(reading.zero)) * reading.scale;
  return Tensor::of(codes.shape(), values);
}

/// Turns an exception of the kernels, which cannot include base/error.hpp, into a refusal.
template <class Action>
auto refusing(Action action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    refuse("{}; use --backend cpu", error.what());
  }
}

class KernelBackend final : public Backend {
 public:
  KernelBackend(std::unique_ptr<kernels::Runner> runner, const isa::Numerics& numerics)
      : runner_(std::move(runner)), numerics_(numerics) {}

  Tensor run(const Graph& graph, const Node& node, Tensors inputs) override {
    expect(inputs.size() == node.inputs.size(), "a node needs a tensor for each input");
    if (node.size() == 0) return {stored_dtype(node), node.shape()};
    if (node.op == Op::sparse_product) return with_the_zeros(graph, node, inputs);
    std::vector<Tensor> arguments;
    for (const compiler::NodeId id : node.arguments())
      arguments.push_back(is_routed(node) && arguments.size() == 2
                              ? inputs[2]
                              : as_stored(graph[id], inputs[arguments.size()]));
    if (is_copy(node.op)) return copy(node, arguments);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (compiler::is_8_bit(arguments[i].dtype()))
        arguments[i] = real_values(arguments[i], node.reading_of(i));
    }

    // The array multiplies fp16 values, so scaled integers are rounded to those.
    if (is_product(node.op) && node.reading_of(1).scale != 1)
      arguments[1] = arguments[1].cast(DType::f16);

    const Tensors coefficients = inputs.subspan(arguments.size());
    const auto [plain, operands] =
        is_routed(node) ? without_routing(node, arguments) : std::pair(node, arguments);
    NodeJob lowered(plain, operands, tables_);
    lowered.add_epilogue(coefficients);
    lowered.set_numerics(numerics_);
    refusing([&] { runner_->run(lowered.job(), lowered.out()); });
    const Tensor result = lowered.result().reshape(node.inner_shape());
    const Shape& order = node.epilogue.transpose;
    return as_stored(node, order.empty() ? result : result.transpose(order));
  }

  std::optional<Tensor> library_product(const Node& node, Tensors inputs) override {
    const bool has_window = node.op == Op::conv && !is_channels_last(node);
    if ((node.op != Op::conv && node.op != Op::matmul) || (has_window && node.rank() > 4) ||
        is_routed(node) || !runner_->has_libraries())
      return std::nullopt;
    const NodeJob lowered(node, inputs.first(2), tables_);
    if (!refusing([&] { return runner_->library_product(lowered.job(), lowered.out()); }))
      return std::nullopt;
    return lowered.result();
  }

 private:
  /// The back ends have no sparse kernels, so they multiply the zeros too.
  Tensor with_the_zeros(const Graph& graph, const Node& product, Tensors inputs) {
    Graph dense;
    compiler::Builder b(dense);
    const Tensor matrix = product.matrix->dense(DType::f32);
    const auto x = b.input("x", graph[product.inputs[0]].type);
    dense.outputs = {
        {"y",
         compiler::dense_product(b, {DType::f32, matrix.shape()}, compiler::Constant(matrix), x),
         DType::f16}};
    return compiler::walk_graph(dense, inputs, [&](compiler::NodeId id, Tensors in) {
      return dense[id].op == Op::matmul ? run(dense, dense[id], in)
                                        : compiler::evaluate_node(dense[id], in);
    })[0];
  }

  Tensor copy(Node node, Tensors arguments) const {
    const DType dtype = node.stored.in_blocks() ? DType::f32 : traits_of(node.stored.format).dtype;
    if (node.op == Op::cast) return arguments[0].cast(dtype);
    if (compiler::is_8_bit(node.type.dtype)) return compiler::evaluate_node(node, arguments);
    node.type.dtype = dtype;
    const Tensor moved = compiler::evaluate_node(node, arguments).cast(dtype);
    const bool hazard = numerics_.slice_hazard && node.attrs.has("width_offset");
    return hazard ? after_slice_hazard(moved) : moved;
  }

  std::unique_ptr<kernels::Runner> runner_;
  isa::Numerics numerics_;
  compiler::TableSet tables_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<kernels::Runner> runner,
                                      const isa::Numerics& numerics) {
  return std::make_unique<KernelBackend>(std::move(runner), numerics);
}

std::unique_ptr<Backend> make_backend(std::string_view name, const isa::Numerics& numerics) {
  if (name == "cpu") return make_backend(std::make_unique<kernels::Reference>(), numerics);
  if (name == "cuda") return make_backend(refusing(load_gpu), numerics);
  refuse("there is no back end '{}'; use cpu or cuda", name);
}

}  // namespace anesim::verify
