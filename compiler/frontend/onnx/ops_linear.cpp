// Convolutions, pools, matrix products and Einsum.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/einsum.hpp"
#include "anesim/compiler/frontend/ops/pool.hpp"

namespace anesim::compiler {
namespace {

ops::WindowOptions window_options(const Call& call) {
  using enum ops::Padding;
  ops::WindowOptions options{call.optional_list("strides"), call.optional_list("dilations"),
                             call.optional_list("pads")};
  if (call.attrs.word("auto_pad", "").empty()) return options;
  options.padding = call.choice<ops::Padding>("auto_pad", "NOTSET",
                                              {{"NOTSET", given},
                                               {"VALID", none},
                                               {"SAME_UPPER", same_extra_last},
                                               {"SAME_LOWER", same_extra_first}});
  return options;
}

/// Some research tools write a plain Conv over integers, to stand for a low-precision layer.
NodeId as_float(Builder& b, NodeId x) { return is_float(b.dtype(x)) ? x : b.cast(x, DType::f32); }

Outputs conv(Call& call) {
  Builder& b = call.b;
  const NodeId x = as_float(b, call.in());
  const NodeId y = convolution(call, x, as_float(b, call.in(1)));
  return {call.has(2) ? ops::add_channel_bias(b, y, as_float(b, call.in(2))) : y};
}

Outputs conv_transpose(Call& call) {
  const ops::TransposedConvolutionOptions options{
      .window = window_options(call),
      .groups = call.attrs.integer("group", 1),
      .output_padding = call.optional_list("output_padding"),
      .output_shape = call.attrs.list("output_shape", {})};
  return {ops::transposed_convolution(call.b, call.in(0), call.in(1), call.optional_in(2), options,
                                      call.macs)};
}

ops::PoolOptions pool_options(const Call& call) {
  return {.window_size = call.attrs.list("kernel_shape"),
          .window = window_options(call),
          .ceil_mode = call.flag("ceil_mode"),
          .count_padding = call.flag("count_include_pad")};
}

Outputs gemm(Call& call) {
  return {ops::gemm(call.b, call.in(0), call.in(1), call.optional_in(2), gemm_options(call),
                    call.macs)};
}

}  // namespace

ops::ConvolutionOptions convolution_options(const Call& call) {
  return {window_options(call), call.attrs.integer("group", 1)};
}

ops::GemmOptions gemm_options(const Call& call) {
  return {.transpose_left = call.flag("transA"),
          .transpose_right = call.flag("transB"),
          .alpha = call.attrs.real("alpha", 1),
          .beta = call.attrs.real("beta", 1)};
}

NodeId convolution(Call& call, NodeId x, NodeId weight) {
  return ops::convolution(call.b, x, weight, convolution_options(call), call.macs);
}

NodeId product(Call& call, NodeId left, NodeId right) {
  return ops::matmul(call.b, left, right, call.macs);
}

void add_einsum_operator(OperatorTable& table) {
  table["Einsum"] = [](Call& call) {
    return Outputs{ops::einsum(call.b, call.attrs.word("equation"), call.all_inputs(), call.macs)};
  };
}

void add_linear_operators(OperatorTable& table) {
  table["Conv"] = conv;
  table["ConvTranspose"] = conv_transpose;
  table["Gemm"] = gemm;
  table["MatMul"] = [](Call& call) { return Outputs{product(call, call.in(0), call.in(1))}; };
  for (const auto& [name, fn] :
       {std::pair("MaxPool", ReduceFn::max), std::pair("AveragePool", ReduceFn::mean)}) {
    table[name] = [fn = fn](Call& call) {
      Outputs outputs{ops::pool(call.b, fn, call.in(), pool_options(call))};
      if (fn == ReduceFn::max && call.wants(1))
        outputs.push_back(ops::max_pool_indices(call.b, call.in(), pool_options(call),
                                                call.flag("storage_order")));
      return outputs;
    };
    table[std::string("Global") + name] = [fn = fn](Call& call) {
      return Outputs{ops::global_pool(call.b, fn, call.in())};
    };
  }
  table["LpPool"] = [](Call& call) {
    return Outputs{ops::lp_pool(call.b, call.in(), call.attrs.real("p", 2), pool_options(call))};
  };
  table["GlobalLpPool"] = [](Call& call) {
    return Outputs{ops::global_lp_pool(call.b, call.in(), call.attrs.real("p", 2))};
  };
}

}  // namespace anesim::compiler
