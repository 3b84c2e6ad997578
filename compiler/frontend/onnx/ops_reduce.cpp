// Reductions, selections and scans along axes.
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"

namespace anesim::compiler {
namespace {

NodeId apply_keepdims(const Call& call, NodeId y, const Shape& axes) {
  return call.flag("keepdims", true) ? y : ops::drop_axes(call.b, y, axes);
}

Outputs reduce(const Call& call, ops::Reduction reduction) {
  const int64_t rank = call.b.rank(call.in());
  Shape axes = ops::resolve_axes(call.list("axes", 1).value_or(Shape{}), rank);
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = axis_range(0, rank);
  std::ranges::sort(axes);
  return {apply_keepdims(call, ops::reduce(call.b, reduction, call.in(), axes), axes)};
}

Outputs arg(const Call& call, ReduceFn fn) {
  const int64_t axis = call.axis(0);
  const NodeId y = call.flag("select_last_index")
                       ? ops::last_arg_reduce(call.b, fn, call.in(), axis)
                       : call.b.reduce(fn, call.in(), {axis});
  return {apply_keepdims(call, y, {axis})};
}

Outputs top_k(Call& call) {
  const auto [values, indices] =
      ops::top_k(call.b, call.in(),
                 {.axis = call.axis(-1),
                  .count = call.attrs.has("k") ? call.attrs.integer("k") : call.integer(1),
                  .largest = call.flag("largest", true)});
  return {values, indices};
}

template <auto Build>
Outputs cumulative(Call& call) {
  const int64_t axis =
      call.has(1) ? ops::resolve_axis(call.integer(1), call.b.rank(call.in())) : call.axis(0);
  return {Build(call.b, call.in(), {axis, call.flag("exclusive"), call.flag("reverse")})};
}

}  // namespace

void add_reduce_operators(OperatorTable& table) {
  using enum ops::Reduction;
  const std::initializer_list<std::pair<const char*, ops::Reduction>> reductions{
      {"ReduceSum", sum},        {"ReduceMean", mean},
      {"ReduceMax", max},        {"ReduceMin", min},
      {"ReduceProd", product},   {"ReduceSumSquare", sum_of_squares},
      {"ReduceL1", l1_norm},     {"ReduceL2", l2_norm},
      {"ReduceLogSum", log_sum}, {"ReduceLogSumExp", log_sum_exp}};
  for (const auto& [name, reduction] : reductions)
    table[name] = [reduction = reduction](Call& call) { return reduce(call, reduction); };
  table["ArgMax"] = [](Call& call) { return arg(call, ReduceFn::arg_max); };
  table["ArgMin"] = [](Call& call) { return arg(call, ReduceFn::arg_min); };
  table["TopK"] = top_k;
  table["CumSum"] = cumulative<ops::cumulative_sum>;
  table["CumProd"] = cumulative<ops::cumulative_product>;
  table["LogCumSumExp"] = cumulative<ops::cumulative_log_sum_exp>;
}

}  // namespace anesim::compiler
