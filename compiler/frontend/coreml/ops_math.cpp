// Elementwise operators and reductions.
#include <cmath>
#include <numbers>

#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/elementwise.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"

namespace anesim::compiler::coreml {
namespace {

NodeId scaled_and_shifted(Builder& b, NodeId x, double gain, double offset) {
  if (gain != 1) x = b.with_scalar(BinaryFn::mul, x, gain);
  return offset != 0 ? b.with_scalar(BinaryFn::add, x, offset) : x;
}

/// An epsilon that vanishes in fp16 changes nothing on the engine.
NodeId plus_epsilon(Call& call) {
  const double epsilon = call.real("epsilon", 0);
  return epsilon < 0x1p-24 ? call.in() : call.b.with_scalar(BinaryFn::add, call.in(), epsilon);
}

NodeId by_channel(Call& call, const char* name) {
  return ops::along_axis(call.b, call.in(name), std::min<int64_t>(1, call.b.rank(call.in()) - 1),
                         call.b.rank(call.in()));
}

void add_unary_operators(OperatorTable& table) {
  using enum UnaryFn;
  for (const UnaryFn fn :
       {abs,  acos, asin, atan, atanh,  ceil, cos,  cosh, erf,     exp,  floor,
        sign, sin,  sinh, sqrt, square, tan,  tanh, relu, sigmoid, silu, softplus})
    table[std::string(name_of(fn))] = [fn](Call& c) { return Outputs{c.b.unary(fn, c.in())}; };
  add_one(table, "identity", [](Call& c) { return c.in(); });
  add_one(table, "round", [](Call& c) { return c.b.unary(round, c.in()); });
  add_one(table, "cast",
          [](Call& c) { return ops::convert_to(c.b, c.in(), parse_dtype(c, "dtype", "")); });
  add_one(table, "logical_not", [](Call& c) { return ops::logical_not(c.b, c.in()); });
  add_one(table, "softsign", [](Call& c) { return ops::softsign(c.b, c.in()); });
  add_one(table, "exp2", [](Call& c) {
    return c.b.unary(exp, scaled_and_shifted(c.b, c.in(), std::numbers::ln2, 0));
  });
  add_one(table, "inverse", [](Call& c) { return c.b.unary(reciprocal, plus_epsilon(c)); });
  add_one(table, "log", [](Call& c) { return c.b.unary(log, plus_epsilon(c)); });
  add_one(table, "rsqrt", [](Call& c) { return c.b.unary(rsqrt, plus_epsilon(c)); });
  add_one(table, "relu6", [](Call& c) { return c.b.unary({clip, 0, 6}, c.in()); });
  add_one(table, "clip", [](Call& c) {
    return c.b.unary({clip, c.single("alpha"), c.single("beta")}, c.in());
  });
  add_one(table, "threshold",
          [](Call& c) { return c.b.binary(BinaryFn::max, c.in(), c.in("alpha")); });
  add_one(table, "elu", [](Call& c) { return c.b.unary({elu, c.single("alpha")}, c.in()); });
  add_one(table, "leaky_relu", [](Call& c) {
    return c.b.unary({leaky_relu, c.single("alpha")}, c.in());
  });
  add_one(table, "clamped_relu", [](Call& c) {
    return c.b.binary(BinaryFn::min, c.b.unary({leaky_relu, c.single("alpha")}, c.in()),
                      c.in("beta"));
  });
  add_one(table, "prelu", [](Call& c) { return ops::prelu(c.b, c.in(), by_channel(c, "alpha")); });
  add_one(table, "thresholded_relu", [](Call& c) {
    return c.b.select(c.b.binary(BinaryFn::less, c.in(), c.in("alpha")),
                      c.b.scalar(0, c.b.dtype(c.in())), c.in());
  });
  add_one(table, "linear_activation", [](Call& c) {
    return scaled_and_shifted(c.b, c.in(), c.real("alpha"), c.real("beta", 0));
  });
  add_one(table, "scaled_tanh", [](Call& c) {
    return scaled_and_shifted(c.b,
                              c.b.unary(tanh, scaled_and_shifted(c.b, c.in(), c.real("beta"), 0)),
                              c.real("alpha"), 0);
  });
  add_one(table, "sigmoid_hard", [](Call& c) {
    return c.b.unary({hard_sigmoid, c.single("alpha"), c.single("beta")}, c.in());
  });
  add_one(table, "softplus_parametric", [](Call& c) {
    const NodeId curve =
        c.b.unary(softplus, c.b.binary(BinaryFn::mul, c.in(), by_channel(c, "beta")));
    return c.b.binary(BinaryFn::mul, curve, by_channel(c, "alpha"));
  });
  add_one(table, "gelu", [](Call& c) {
    const UnaryFn fn = c.choice<UnaryFn>(
        "mode", "exact",
        {{"exact", gelu}, {"tanh_approximation", gelu_tanh}, {"sigmoid_approximation", silu}});
    return fn == silu ? ops::swish(c.b, c.in(), 1.702F) : c.b.unary(fn, c.in());
  });
}

void add_binary_operators(OperatorTable& table) {
  using enum BinaryFn;
  for (const auto& [name, fn] :
       std::initializer_list<std::pair<const char*, BinaryFn>>{{"add", add},
                                                               {"sub", sub},
                                                               {"mul", mul},
                                                               {"real_div", div},
                                                               {"maximum", max},
                                                               {"minimum", min},
                                                               {"equal", equal},
                                                               {"less", less},
                                                               {"less_equal", less_equal},
                                                               {"logical_and", min},
                                                               {"logical_or", max}})
    add_one(table, name, [fn = fn](Call& c) { return c.b.binary(fn, c.in(), c.in("y")); });
  add_one(table, "greater", [](Call& c) { return c.b.binary(less, c.in("y"), c.in()); });
  add_one(table, "greater_equal",
          [](Call& c) { return c.b.binary(less_equal, c.in("y"), c.in()); });
  for (const char* name : {"not_equal", "logical_xor"})
    add_one(table, name,
            [](Call& c) { return ops::logical_not(c.b, c.b.binary(equal, c.in(), c.in("y"))); });
  add_one(table, "pow", [](Call& c) { return ops::power(c.b, c.in(), c.in("y")); });
  add_one(table, "mod", [](Call& c) { return c.b.binary(mod, c.in(), c.in("y")); });
  add_one(table, "floor_div", [](Call& c) {
    if (is_float(c.b.dtype(c.in())))
      return c.b.unary(UnaryFn::floor, c.b.binary(div, c.in(), c.in("y")));
    return c.b.binary(div, c.b.binary(sub, c.in(), c.b.binary(mod, c.in(), c.in("y"))), c.in("y"));
  });
  add_one(table, "select", [](Call& c) {
    return c.b.select(ops::convert_to(c.b, c.in("cond"), DType::boolean), c.in("a"), c.in("b"));
  });
}

void add_reductions(OperatorTable& table) {
  using enum ops::Reduction;
  for (const auto& [name, reduction] :
       std::initializer_list<std::pair<const char*, ops::Reduction>>{
           {"reduce_sum", sum},
           {"reduce_mean", mean},
           {"reduce_max", max},
           {"reduce_min", min},
           {"reduce_prod", product},
           {"reduce_sum_square", sum_of_squares},
           {"reduce_l1_norm", l1_norm},
           {"reduce_l2_norm", l2_norm},
           {"reduce_log_sum", log_sum},
           {"reduce_log_sum_exp", log_sum_exp}}) {
    add_one(table, name, [reduction = reduction](Call& c) {
      const Shape axes = c.axes(c.b.rank(c.in()));
      const NodeId y = ops::reduce(c.b, reduction, c.in(), axes);
      return c.flag("keep_dims") ? y : ops::drop_axes(c.b, y, axes);
    });
  }
  for (const ReduceFn fn : {ReduceFn::arg_max, ReduceFn::arg_min}) {
    add_one(table, fn == ReduceFn::arg_max ? "reduce_argmax" : "reduce_argmin", [fn](Call& c) {
      const Shape axes{c.axis(c.b.rank(c.in()), -1)};
      const NodeId y =
          c.b.cast(c.b.reduce(fn, c.in(), axes), parse_dtype(c, "output_dtype", "int32"));
      return c.flag("keep_dims") ? y : ops::drop_axes(c.b, y, axes);
    });
  }
  add_one(table, "softmax",
          [](Call& c) { return ops::softmax(c.b, c.in(), {c.axis(c.b.rank(c.in()), -1)}); });
  add_one(table, "cumsum", [](Call& c) {
    return ops::cumulative_sum(
        c.b, c.in(), {c.axis(c.b.rank(c.in()), 0), c.flag("exclusive"), c.flag("reverse")});
  });
  table["topk"] = [](Call& c) {
    const auto [values, indices] = ops::top_k(
        c.b, c.in(), {c.axis(c.b.rank(c.in()), -1), c.integer("k", 1), !c.flag("ascending")});
    return Outputs{values, c.b.cast(indices, parse_dtype(c, "output_indices_dtype", "int32"))};
  };
  add_one(table, "argsort", [](Call& c) {
    const int64_t axis = c.axis(c.b.rank(c.in()), -1);
    return c.b.cast(
        ops::top_k(c.b, c.in(), {axis, c.b.shape(c.in())[axis], !c.flag("ascending")}).indices,
        DType::i32);
  });
  // A label that is a string becomes its index, and the dictionary becomes the probabilities.
  table["classify"] = [](Call& c) {
    const NodeId all = c.b.reshape(c.in("probabilities"), {c.b[c.in("probabilities")].size()});
    const NodeId index = c.b.reduce(ReduceFn::arg_max, all, {0});
    const std::optional<Value>& labels = c.variable("classes").value;
    const bool are_numbers = labels && labels->texts.empty();
    c.remarks.applied(
        "classifier", {c.operation.name},
        {fmt::format(
            "its label is given as {}, and its dictionary as an array in the order of the classes",
            are_numbers ? "a number" : "the index of the class")});
    return Outputs{
        are_numbers ? c.b.add(Op::gather, {c.in("classes"), index}, {{"axis", int64_t{0}}}) : index,
        all};
  };
}

}  // namespace

void add_math_operators(OperatorTable& table) {
  add_unary_operators(table);
  add_binary_operators(table);
  add_reductions(table);
}

}  // namespace anesim::compiler::coreml
