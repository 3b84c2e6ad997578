// The gradients of the operators that work along whole axes.
#include "anesim/compiler/frontend/ops/reductions.hpp"
#include "anesim/compiler/transforms/autodiff/backward.hpp"

namespace anesim::compiler {
namespace {

NodeId along_rows(const Backward& at, ReduceFn fn, NodeId x) {
  return at.b.reduce(fn, x, at.node.attrs.list("axes"));
}

void refuse_given_statistics(const Backward& at) {
  if (at.node.inputs.size() > 1)
    refuse("with statistics that are given, {} has no gradient", name_of(at.node.op));
}

}  // namespace

/// Equal extremes share the gradient.
NodeId gradient::reduce(const Backward& at, std::size_t argument) {
  Builder& b = at.b;
  const NodeId x = at.node.inputs.size() > 1 ? at.minus(at.in(0), at.in(1)) : at.in();
  const NodeId g = argument == 0 ? at.gradient : at.affine(at.gradient, -1);
  const double share = static_cast<double>(at.node.size()) / static_cast<double>(b[x].size());
  switch (at.node.fn<ReduceFn>()) {
    case ReduceFn::sum: return b.expand(g, b.shape(x));
    case ReduceFn::mean: return b.expand(at.affine(g, share), b.shape(x));
    case ReduceFn::mean_square: return at.affine(at.times(x, g), 2 * share);
    case ReduceFn::sum_exp: return at.times(b.unary(UnaryFn::exp, x), g);
    case ReduceFn::product: return b.binary(BinaryFn::div, at.times(g, at.result), x);
    case ReduceFn::max:
    case ReduceFn::min: {
      const NodeId hits = at.matches(x, at.result);
      return at.times(hits, b.binary(BinaryFn::div, g, along_rows(at, ReduceFn::sum, hits)));
    }
    case ReduceFn::arg_max:
    case ReduceFn::arg_min: break;
  }
  throw std::logic_error("an index has no gradient");
}

NodeId gradient::softmax(const Backward& at, std::size_t /*argument*/) {
  refuse_given_statistics(at);
  const NodeId expected = along_rows(at, ReduceFn::sum, at.times(at.gradient, at.result));
  return at.times(at.minus(at.gradient, expected), at.result);
}

/// With y the result, it is `(g - mean(g) - y * mean(g * y)) / deviation`. An RMS norm has no
/// mean(g).
NodeId gradient::norm(const Backward& at, std::size_t /*argument*/) {
  refuse_given_statistics(at);
  Builder& b = at.b;
  NodeId rest = at.minus(
      at.gradient,
      at.times(at.result, along_rows(at, ReduceFn::mean, at.times(at.gradient, at.result))));
  std::vector<NodeId> centred{at.in()};
  if (at.node.op == Op::layer_norm) {
    rest = at.minus(rest, along_rows(at, ReduceFn::mean, at.gradient));
    centred.push_back(along_rows(at, ReduceFn::mean, at.in()));
  }
  const NodeId variance = b.add(
      Op::reduce, centred,
      {{"fn", std::string(name_of(ReduceFn::mean_square))}, {"axes", at.node.attrs.list("axes")}});
  return at.times(rest,
                  b.unary(UnaryFn::rsqrt, at.affine(variance, 1, at.node.attrs.real("epsilon"))));
}

NodeId gradient::cumsum(const Backward& at, std::size_t /*argument*/) {
  return ops::cumulative_sum(at.b, at.gradient,
                             {.axis = at.node.attrs.integer("axis"), .reverse = true});
}

}  // namespace anesim::compiler
