#include "anesim/compiler/transforms/autodiff/training_step.hpp"

#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/transforms/autodiff/differentiate.hpp"

namespace anesim::compiler {
namespace {

Shape without_axis(Shape shape, int64_t axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

class StepBuilder {
 public:
  StepBuilder(Graph graph, const StepChoices& choices)
      : graph_(std::move(graph)), choices_(choices) {}

  Graph run(Remarks& remarks) && {
    const NodeId y = graph_.outputs.at(0).node;
    if (!is_float(b_.dtype(y)))
      refuse("its first output, '{}', is not a float, so it can have no loss",
             graph_.outputs[0].name);
    if (choices_.loss == Loss::cross_entropy && graph_[y].op == Op::softmax)
      remarks.warn(
          "cross-entropy takes logits, and the model's output is a softmax; export the model "
          "without it");
    keep_only_the_first_output();
    std::vector<NodeId> weights;
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
      if (graph_.initial.contains(graph_[graph_.inputs[i]].name) &&
          std::ranges::count(graph_.states, i, &State::input) == 0)
        weights.push_back(graph_.inputs[i]);
    }
    const std::vector<std::optional<NodeId>> gradients =
        differentiate(graph_, y, loss_gradient(y), weights);
    if (std::ranges::none_of(gradients, [](const auto& each) { return each.has_value(); }))
      refuse("its first output depends on no weight that can be trained");
    coefficients_ = b_.input(kCoefficients, {DType::f32, {4}});
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (const std::optional<NodeId> gradient = gradients[i]) add_update(weights[i], *gradient);
    }
    return without_dead_nodes(std::move(graph_));
  }

 private:
  /// The next values of states, such as a batch norm's running statistics, stay too.
  void keep_only_the_first_output() {
    std::vector<Output> kept{graph_.outputs[0]};
    for (State& state : graph_.states)
      kept.push_back(graph_.outputs[std::exchange(state.output, kept.size())]);
    graph_.outputs = std::move(kept);
  }

  void begin(isa::StepPhase phase, const std::string& name) {
    const int source = add_later_source(graph_, phase, name);
    b_.set_origin(graph_.sources[source].name, {source});
  }

  NodeId loss_gradient(NodeId y) {
    const Type type = graph_[y].type;
    const NodeId gain = b_.input(kLossGain, {type.dtype, {}});
    NodeId target = 0;
    if (choices_.loss == Loss::mse) {
      target = b_.input(kLabels, type);
      begin(isa::StepPhase::backward, "loss");
      return b_.with_scalar(BinaryFn::mul,
                            b_.binary(BinaryFn::mul, b_.binary(BinaryFn::sub, y, target), gain), 2);
    }
    const int64_t axis = class_axis(type.shape, choices_.labels);
    const NodeId labels = b_.input(kLabels, {DType::i64, without_axis(type.shape, axis)});
    // The host spells the labels out before the forward pass, where that needs no dispatch of its
    // own.
    b_.set_origin("labels", {static_cast<int>(graph_.sources.size())});
    graph_.sources.push_back({"labels"});
    target = b_.binary(BinaryFn::equal, b_.unsqueeze(labels, axis),
                       ops::iota(b_, type.shape[axis], axis, b_.rank(y)));
    begin(isa::StepPhase::backward, "loss");
    const NodeId chances = b_.add(Op::softmax, {y}, {{"axes", Shape{axis}}});
    return b_.binary(BinaryFn::mul, b_.binary(BinaryFn::sub, chances, b_.cast(target, type.dtype)),
                     gain);
  }

  void add_state(NodeId old, NodeId updated) {
    const auto input =
        static_cast<std::size_t>(std::ranges::find(graph_.inputs, old) - graph_.inputs.begin());
    graph_.states.push_back({input, graph_.outputs.size()});
    graph_.outputs.push_back({graph_[old].name, updated, b_.dtype(old)});
  }

  NodeId update(UpdateFn fn, std::vector<NodeId> arguments) {
    return b_.add(Op::update, std::move(arguments), {{"fn", std::string(name_of(fn))}});
  }

  void add_update(NodeId weight, NodeId gradient) {
    const std::string name = graph_[weight].name;
    const Shape shape = b_.shape(weight);
    graph_.outputs.push_back({name + kGradient, gradient});
    begin(isa::StepPhase::update, name);
    const auto advanced = [&](const char* ending, const Constant& start, UpdateFn fn,
                              std::vector<NodeId> arguments) {
      const NodeId old = b_.parameter(name + ending, {DType::f32, shape}, start);
      arguments.insert(arguments.begin(), old);
      arguments.push_back(coefficients_);
      add_state(old, update(fn, std::move(arguments)));
      return graph_.outputs.back().node;
    };
    const Constant zeros = Constant::deferred([shape] { return Tensor(DType::f32, shape); });
    const Constant start = graph_.initial.at(name);
    const NodeId master =
        choices_.optimizer == Optimizer::sgd
            ? advanced(kMaster, start, UpdateFn::sgd, {gradient})
            : advanced(kMaster, start, UpdateFn::adam,
                       {advanced(".mean", zeros, UpdateFn::mean, {gradient}),
                        advanced(".square", zeros, UpdateFn::square, {gradient})});
    add_state(weight, update(UpdateFn::round, {master}));
  }

  Graph graph_;
  Builder b_{graph_};
  const StepChoices& choices_;
  NodeId coefficients_ = 0;
};

}  // namespace

int64_t class_axis(const Shape& logits, const std::optional<Shape>& labels) {
  if (logits.empty())
    refuse("cross-entropy needs a logit for each class, and the model's output is one number");
  const int64_t last = std::ssize(logits) - 1;
  // The first axis of the labels may hold several batches.
  const auto suits = [&](int64_t axis) {
    const Shape rows = without_axis(logits, axis);
    return labels && labels->size() == rows.size() &&
           std::equal(rows.begin() + 1, rows.end(), labels->begin() + 1);
  };
  if (last < 2 || suits(1) == suits(last)) return last > 2 ? 1 : last;
  return suits(1) ? 1 : last;
}

Graph training_step(Graph graph, const StepChoices& choices, Remarks& remarks) {
  return StepBuilder(std::move(graph), choices).run(remarks);
}

}  // namespace anesim::compiler
