#include "anesim/driver/training_graph.hpp"

#include <cmath>

#include "anesim/compiler/transforms/autodiff/lora.hpp"
#include "anesim/compiler/transforms/autodiff/training_step.hpp"
#include "anesim/driver/settings.hpp"

namespace anesim {
namespace {

using compiler::Graph;
using compiler::NodeId;

compiler::Optimizer optimizer_of(const Options& options) {
  return within("--optimizer",
                [&] { return parse_enum<compiler::Optimizer>(lower_case(options.optimizer)); });
}

/// Says which weights `--trainable` names, and remembers what it was asked about.
class Selection {
 public:
  explicit Selection(const std::vector<std::string>& patterns) : patterns_(patterns) {}

  bool takes(const std::string& name) {
    seen_.push_back(name);
    return patterns_.empty() ||
           std::ranges::any_of(patterns_, [&](auto& each) { return matches_pattern(each, name); });
  }

  void refuse_idle_patterns(std::string_view kind) const {
    if (seen_.empty()) refuse("the model has no {} to train", kind);
    for (const std::string& pattern : patterns_) {
      if (std::ranges::none_of(seen_, [&](auto& name) { return matches_pattern(pattern, name); }))
        refuse(
            "--trainable '{}' names none of the model's {}; did you mean '{}'? * matches any text",
            pattern, kind,
            nearest(pattern, std::vector<std::string_view>(seen_.begin(), seen_.end())));
    }
  }

 private:
  const std::vector<std::string>& patterns_;
  std::vector<std::string> seen_;
};

/// Drops the weights that no output depends on.
void drop_unread_weights(Graph& graph) {
  const std::vector<int> uses = graph.use_counts();
  std::vector<NodeId> kept;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (uses[graph.inputs[i]] == 0 && graph.initial.erase(graph[graph.inputs[i]].name) > 0)
      continue;
    for (compiler::State& state : graph.states) {
      if (state.input == i) state.input = kept.size();
    }
    kept.push_back(graph.inputs[i]);
  }
  graph.inputs = std::move(kept);
  graph = without_dead_nodes(std::move(graph));
}

}  // namespace

Imported import_training_step(const Model& model, const Options& options,
                              compiler::ImportOptions how) {
  compiler::StepChoices choices{
      within("--loss", [&] { return parse_enum<compiler::Loss>(lower_case(options.loss)); }),
      optimizer_of(options)};
  if (const auto labels = labels_of(options)) choices.labels = labels->shape();
  if (!options.states.empty()) refuse("--state does not apply to training");
  how.batch_statistics = within(
      "--batch-norm", [&] { return choose(options.batch_norm, names("frozen", "batch")) == 1; });
  Selection selection(options.trainable);
  // An exporter stores a formula's own numbers, such as a GELU's 0.5, as initializers without axes.
  how.trains = [&](const std::string& name, const compiler::Type& type) {
    return options.lora == 0 && is_float(type.dtype) && selection.takes(name) &&
           (!type.shape.empty() || !options.trainable.empty());
  };
  Imported imported;
  Graph& graph = imported.graph = model.import(how, imported.remarks);
  within(model.name(), [&] {
    drop_unread_weights(graph);
    if (options.lora > 0)
      graph = with_adapters(graph, options.lora,
                            [&](const std::string& name) { return selection.takes(name); });
    selection.refuse_idle_patterns(options.lora > 0 ? "constant matrices" : "weights");
    if (how.batch_statistics && graph.states.empty())
      imported.remarks.warn(
          "--batch-norm batch changed nothing: the model has no batch norm, which an export in "
          "evaluation mode folds away");
    auto initial = std::move(graph.initial);
    graph = compiler::graph_after("recognize", std::move(graph), resolve_target(options),
                                  {.disabled = options.disable});
    graph.initial = std::move(initial);
    graph = training_step(std::move(graph), choices, imported.remarks);
  });
  const auto labels = std::ranges::find(graph.nodes, compiler::kLabels, &compiler::Node::name);
  for (const auto& [name, value] :
       step_settings(options, labels->size(), first_loss_scale(options, labels->size()), 0))
    graph.initial[name] = compiler::Constant(value);
  return imported;
}

Options for_inference(Options options) {
  options.loss.clear();
  options.trainable.clear();
  options.lora = 0;
  options.recompute = false;
  return options;
}

std::optional<Tensor> labels_of(const Options& options) {
  if (options.label_values || options.labels.empty()) return options.label_values;
  return within("--labels", [&] { return load_tensor(options.labels); });
}

NamedTensors step_settings(const Options& options, int64_t loss_terms, double loss_scale,
                           int64_t step) {
  const double usual_rate = optimizer_of(options) == compiler::Optimizer::adam ? 0.001 : 0.01;
  // The engine takes the gain as fp16, so the update divides by what that rounds to.
  const Tensor gain =
      Tensor::of<double>({}, {loss_scale / static_cast<double>(loss_terms)}).cast(DType::f16);
  const double applied = gain.to_vector<double>()[0] * static_cast<double>(loss_terms);
  const Tensor coefficients = Tensor::of<double>(
      {4}, {options.learning_rate >= 0 ? options.learning_rate : usual_rate,
            1 / (applied > 0 ? applied : loss_scale), 1 - std::pow(compiler::kAdamBeta1, step + 1),
            1 - std::pow(compiler::kAdamBeta2, step + 1)});
  return {{compiler::kLossGain, gain}, {compiler::kCoefficients, coefficients.cast(DType::f32)}};
}

double first_loss_scale(const Options& options, int64_t loss_terms) {
  // The gradient then leaves the loss at about this size, which is in the middle of fp16's upper
  // half.
  constexpr double kLossGradient = 128;
  return options.loss_scale > 0
             ? options.loss_scale
             : std::exp2(std::round(std::log2(kLossGradient * static_cast<double>(loss_terms))));
}

}  // namespace anesim
