#include "anesim/verify/experiment.hpp"

#include "anesim/compiler/ir/activation_tables.hpp"
#include "anesim/compiler/ir/evaluator.hpp"
#include "anesim/compiler/ir/op_support.hpp"
#include "anesim/compiler/ir/stored_value.hpp"
#include "anesim/verify/backend.hpp"

namespace anesim::verify {
namespace {

using compiler::Graph;
using compiler::Node;
using compiler::NodeId;
using compiler::Op;

bool uses_table(const Node& node) {
  const auto looks_up = [](const compiler::Unary& function) {
    return compiler::TableSet().activation(function).uses_table();
  };
  return is_row_op(node.op) || node.is(compiler::ReduceFn::sum_exp) ||
         (node.op == Op::unary && looks_up(node.unary())) || looks_up(node.epilogue.pre) ||
         looks_up(node.epilogue.post);
}

Tensor times(const Tensor& tensor, float factor) {
  return compiler::eval::apply(compiler::BinaryFn::mul, tensor, Tensor::of<float>({}, {factor}));
}

class Trial {
 public:
  Trial(const Experiment& experiment, const Symptom& symptom)
      : experiment_(experiment), symptom_(symptom), graph_(symptom.graph) {
    isa::Numerics numerics = symptom.numerics;
    if (is_off(Effect::flushing)) numerics.mac_subnormals = true;
    if (is_off(Effect::ceiling)) numerics.mac_ceiling = 0;
    backend_ = make_backend("cpu", numerics);
    for (Node& node : graph_.nodes) {
      if (is_off(Effect::rounding) && is_float(node.type.dtype)) node.attrs.set({"wide", 1});
    }
    const DType dtype = graph_[symptom.node].type.dtype;
    graph_.outputs = {{"", symptom.node, is_float(dtype) ? DType::f32 : dtype}};
  }

  Precision run() {
    const std::vector<bool> needed = graph_.dag().ancestors(std::array{symptom_.node});
    const auto outputs =
        walk_graph(graph_, symptom_.inputs, [&](NodeId id, compiler::Tensors arguments) {
          if (!needed[id] && id != symptom_.node) return Tensor();
          const auto fixed = symptom_.fixed.find(id);
          if (fixed != symptom_.fixed.end() && id != symptom_.node) return fixed->second;
          return compute(id, {arguments.begin(), arguments.end()});
        });
    return symptom_.judge(outputs[0]);
  }

 private:
  bool is_off(Effect effect) const { return experiment_.switched_off[effect]; }

  static Tensor rounded(const Node& node, const Tensor& value) {
    return is_float(node.type.dtype) && !node.attrs.has("wide") ? as_stored(node, value) : value;
  }

  Tensor compute(NodeId id, std::vector<Tensor> arguments) {
    const Node& node = graph_[id];
    if (experiment_.in_fp32.contains(id) || node.on_host) return evaluate_node(node, arguments);
    if (is_copy(node.op)) {
      const bool has_hazard = node.attrs.has("width_offset") && symptom_.numerics.slice_hazard &&
                              !is_off(Effect::slice_hazard);
      if (has_hazard) return backend_->run(graph_, node, arguments);
      // Its reader rounds the values, if it has to.
      const Tensor moved = evaluate_node(node, arguments);
      const bool is_from_fp32 = !experiment_.in_fp32.empty();
      return id == symptom_.node && !is_from_fp32 ? rounded(node, moved) : moved;
    }
    if (is_off(Effect::table) && uses_table(node)) {
      for (std::size_t i = 0; i < node.arguments().size(); ++i)
        arguments[i] = rounded(graph_[node.inputs[i]], arguments[i]);
      return rounded(node, evaluate_node(node, arguments));
    }
    const std::optional<Rescaling>& rescaling = experiment_.rescaling;
    if (rescaling && rescaling->product == id) return rescaled(node, arguments, *rescaling);
    return backend_->run(graph_, node, arguments);
  }

  Tensor rescaled(Node product, std::vector<Tensor> arguments, const Rescaling& rescaling) {
    constexpr std::size_t kGain = 2;
    if (!std::exchange(product.epilogue.has_gain, true)) {
      product.inputs.insert(product.inputs.begin() + kGain, product.inputs[1]);
      arguments.insert(arguments.begin() + kGain, Tensor::of<float>({}, {1}));
    }
    arguments[rescaling.argument] = times(arguments[rescaling.argument], rescaling.factor);
    arguments[kGain] = times(arguments[kGain], 1 / rescaling.factor);
    return backend_->run(graph_, product, arguments);
  }

  const Experiment& experiment_;
  const Symptom& symptom_;
  Graph graph_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace

Precision carry_out(const Experiment& experiment, const Symptom& symptom) {
  return Trial(experiment, symptom).run();
}

}  // namespace anesim::verify
