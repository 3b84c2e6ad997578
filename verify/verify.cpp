#include "anesim/verify/verify.hpp"

#include <map>

#include "anesim/compiler/ir/evaluator.hpp"
#include "anesim/compiler/ir/stored_value.hpp"
#include "anesim/compiler/ir/stored_weights.hpp"
#include "anesim/compiler/passes.hpp"
#include "anesim/verify/compare.hpp"
#include "anesim/verify/diagnosis.hpp"

namespace anesim::verify {
namespace {

using compiler::Graph;
using compiler::Node;
using compiler::NodeId;
using compiler::Op;
using compiler::Tensors;

constexpr const char* kOurFault =
    "this is a fault in anesim and not in the model; please report it with the command";

/// A quantised integer stands for every value that rounds to it, so only the distance from that
/// interval counts as an error. The model itself asked for the rounding and the saturation.
Precision compare_codes(const Tensor& codes, const Node& quantise, Tensors arguments) {
  Node inverse = quantise;
  inverse.op = Op::dequantise;
  inverse.type.dtype = DType::f32;
  const auto real = [&](std::vector<float> steps, float shift) {
    for (float& step : steps) step += shift;
    const std::array inputs{Tensor::of(codes.shape(), steps), arguments[1], arguments[2]};
    return compiler::evaluate_node(inverse, inputs).to_vector<float>();
  };
  const auto confined = [&](std::vector<float> values, const std::vector<float>& first,
                            const std::vector<float>& last) {
    const std::vector<float> from = real(first, -0.5F);
    const std::vector<float> to = real(last, 0.5F);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::clamp(values[i], std::min(from[i], to[i]), std::max(from[i], to[i]));
    return values;
  };
  const auto all = [&](int64_t code) {
    return std::vector(codes.size(), static_cast<float>(code));
  };
  const compiler::QuantisedRange range = quantised_range(quantise);
  const std::vector<float> exact =
      confined(arguments[0].to_vector<float>(), all(range.low), all(range.high));
  const std::vector<float> own = codes.to_vector<float>();
  return compare_values(Tensor::of(codes.shape(), confined(exact, own, own)),
                        Tensor::of(codes.shape(), exact));
}

/// Either of two nearly equal elements may be chosen, so choices are judged by what they pick.
Precision compare_choices(const Tensor& actual, const Tensor& exact, const Node& top_k,
                          const Tensor& elements) {
  const Node gather{.op = Op::gather_elements,
                    .inputs = {0, 1},
                    .attrs = {{"axis", top_k.attrs.integer("axis")}},
                    .type = {elements.dtype(), top_k.shape()}};
  const auto picked = [&](const Tensor& indices) {
    return compiler::evaluate_node(gather, std::array{elements, indices.cast(DType::i64)});
  };
  return compare_values(picked(actual), picked(exact));
}

/// Marks the inputs and the results of the model's quantise nodes.
std::vector<bool> quantised_values(const Graph& graph) {
  std::vector<bool> marked(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::quantise) marked[id] = marked[graph[id].inputs[0]] = true;
  }
  return marked;
}

bool is_coarse(const Node& node) { return traits_of(node.stored.format).bits <= 8; }

/// The node in fp32, from arguments that are rounded to the number formats that the user chose.
Tensor evaluate_from_formats(const Graph& graph, const Node& node, Tensors arguments) {
  std::vector<Tensor> rounded(arguments.begin(), arguments.end());
  for (std::size_t i = 0; i < rounded.size(); ++i) {
    const Node& input = graph[node.inputs[i]];
    if (input.stored != compiler::StoredAs{})
      rounded[i] = as_stored(input, rounded[i]).cast(DType::f32);
  }
  return compiler::evaluate_node(node, rounded);
}

/// What the engine computed for a node of the imported graph.
struct EngineValue {
  NodeId node = 0;  ///< In the final graph.
  Tensor value;
  std::optional<Tensor> in_fp32;  ///< What its layer gives in fp32, from the engine's inputs.
};

class Verifier {
 public:
  Verifier(const Evidence& evidence, Backend& backend, const Tolerances& tolerances)
      : evidence_(evidence),
        graph_(evidence.compilation.graph),
        program_(evidence.compilation.program),
        backend_(backend),
        report_{.tolerances = tolerances},
        is_mask_(compiler::feeds_softmax(graph_)) {
    auto call = program_.calls.begin();
    for (const NodeId id : evidence.compilation.layers) {
      const isa::LayerInfo& info = program_.layers[report_.layers.size()];
      if (info.unit == isa::Unit::host) calls_[id] = &*call++;
      layer_of_[id] = report_.layers.size();
      report_.layers.push_back({info.name, info.op, info.unit, graph_[id].size()});
    }
  }

  Report run() && {
    check_exactness();
    const auto with_changed_weights =
        is_lossy() ? std::optional(check_precision_with_changed_weights()) : std::nullopt;
    std::vector<Tensor> exact = check_precision();
    // The walk above went on from the engine's integers, which a user's runtime does not.
    const bool quantises =
        std::ranges::count(evidence_.imported.nodes, Op::quantise, &Node::op) > 0;
    if (quantises) exact = compiler::evaluate(evidence_.imported, evidence_.inputs);
    coarse_.clear();
    check_outputs(exact, with_changed_weights);
    if (report_.output_failure && !quantises)
      fail("precision", report_.output_failure->node, *report_.output_failure);
    return std::move(report_);
  }

 private:
  void fail(std::string_view check, const std::string& node, Failure failure) {
    failure.check = check;
    failure.node = node;
    if (report_.failure(check) == nullptr) report_.failures.push_back(std::move(failure));
  }

  Tensor reference(NodeId id, Tensors arguments) {
    const Node& node = graph_[id];
    if (calls_.contains(id)) {
      std::vector<Tensor> stored;
      for (const isa::Binding& binding : calls_[id]->inputs) {
        const Tensor value = arguments[stored.size()].cast(binding.stored);
        stored.push_back(is_float(binding.declared) ? value : value.cast(binding.declared));
      }
      return compiler::evaluate_node(node, stored).cast(node.type.dtype);
    }
    // These keep their storage, which may be the host's and so wider than fp16.
    const bool in_place =
        !layer_of_.contains(id) && (node.op == Op::reshape || node.op == Op::cast);
    return in_place ? compiler::evaluate_node(node, arguments)
                    : backend_.run(graph_, node, arguments);
  }

  Tensor check_node(NodeId id, Tensors arguments) {
    Tensor value = reference(id, arguments);
    std::optional<Tensor> in_fp32;
    if (const auto layer = layer_of_.find(id); layer != layer_of_.end()) {
      const Tensor expected = std::exchange(value, evidence_.recording.value(layer->second));
      const Mismatches found = compare_bits(value, expected);
      LayerReport& entry = report_.layers[layer->second];
      entry.mismatches = found.count;
      in_fp32 = evaluate_from_formats(graph_, graph_[id], arguments);
      added_[id] = entry.added = compare_values(value, *in_fp32, is_mask_[id]);
      if (graph_[id].epilogue.requantise || is_coarse(graph_[id])) coarse_[id] = value;
      if (found.count > 0) {
        fail("exact", entry.name,
             {.cause = fmt::format("{} of {} elements differ from the reference; {}", found.count,
                                   entry.elements, found.first),
              .remedy = kOurFault});
      }
    }
    if (graph_[id].origin >= 0) engine_values_[graph_[id].origin] = {id, value, in_fp32};
    return value;
  }

  void check_exactness() {
    std::vector<Tensor> stored;
    // Blocks are made from fp16 by each node that reads them.
    for (const isa::Binding& input : program_.inputs)
      stored.push_back(isa::converted(input, evidence_.inputs[stored.size()])
                           .cast(input.blocks.present() ? DType::f16 : input.stored));
    const auto outputs = compiler::walk_graph(
        graph_, stored, [&](NodeId id, Tensors arguments) { return check_node(id, arguments); });
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Mismatches found = compare_bits(evidence_.outputs[i], outputs[i]);
      if (found.count == 0) continue;
      fail("exact", graph_.outputs[i].name,
           {.cause = fmt::format("{} elements of this output changed on their way to DRAM; {}",
                                 found.count, found.first),
            .remedy = kOurFault});
    }
  }

  void check_library(const Node& node, Tensors arguments, const Tensor& value) {
    const auto other = node.op == Op::conv || node.op == Op::matmul
                           ? backend_.library_product(node, arguments)
                           : std::nullopt;
    if (!other) return;
    ++report_.library_checks;
    // Two orders of an fp32 sum differ by far less than this.
    constexpr double kAgreement = 1e-4;
    if (const Precision precision = compare_values(*other, value);
        !precision.is_within({kAgreement})) {
      fail("library", evidence_.imported.label(node),
           {.cause =
                fmt::format("the fp32 evaluation and the library's differ by {:.3g} in relative L2",
                            precision.relative_l2),
            .remedy = kOurFault});
    }
  }

  /// A reshape has no layer, so its figures go to the layer before it.
  LayerReport* layer_behind(NodeId id) {
    while (!layer_of_.contains(id) && graph_[id].op == Op::reshape) id = graph_[id].inputs[0];
    return layer_of_.contains(id) ? &report_.layers[layer_of_[id]] : nullptr;
  }

  bool is_lossy() const {
    return std::ranges::any_of(graph_.nodes, [](const Node& node) {
      return (node.weights && node.weights->lossy) || node.stored != compiler::StoredAs{};
    });
  }

  using Judge = std::function<Precision(const Tensor&)>;

  Failure explain(NodeId node, const Precision& precision, const Judge& judge) const {
    if (!evidence_.diagnoses) return {};
    std::vector<Tensor> inputs;
    for (const isa::Binding& input : program_.inputs)
      inputs.push_back(isa::converted(input, evidence_.inputs[inputs.size()]));
    return diagnose({graph_, program_.target.numerics, report_.tolerances, inputs, node, precision,
                     judge, added_, coarse_});
  }

  void record_precision(const EngineValue& engine, const Judge& judge) {
    const Precision precision = judge(engine.value);
    if (LayerReport* layer = layer_behind(engine.node)) {
      layer->precision = precision;
      if (engine.in_fp32) layer->inherited = judge(*engine.in_fp32);
    }
    if (precision.is_within(report_.tolerances) || report_.failure("precision") != nullptr) return;
    fail("precision", graph_.label(graph_[engine.node]), explain(engine.node, precision, judge));
    if (const auto output = std::ranges::find(graph_.outputs, engine.node, &compiler::Output::node);
        output != graph_.outputs.end())
      explained_output_ = output - graph_.outputs.begin();
  }

  /// The user chose to prune, to quantise or to round, so the arithmetic is judged with the changed
  /// weights, and goes on from the engine's own values wherever they have 8 bits or fewer.
  /// Returns the outputs.
  std::vector<Tensor> check_precision_with_changed_weights() {
    const std::vector<bool> masked = compiler::feeds_softmax(evidence_.imported);
    return compiler::walk_graph(graph_, evidence_.inputs, [&](NodeId id, Tensors arguments) {
      Tensor value = evaluate_from_formats(graph_, graph_[id], arguments);
      if (is_coarse(graph_[id]) && coarse_.contains(id)) {
        const Tensor rounded = as_stored(graph_[id], value);
        record_precision({id, coarse_[id]}, [&](const Tensor& actual) {
          return compare_rounded(actual, value, rounded);
        });
        return coarse_[id];
      }
      const auto engine = engine_values_.find(graph_[id].origin);
      if (engine == engine_values_.end() || engine->second.node != id) return value;
      if (graph_[id].epilogue.requantise || is_coarse(graph_[id])) return engine->second.value;
      record_precision(engine->second, [&](const Tensor& actual) {
        return compare_values(actual, value, masked[graph_[id].origin]);
      });
      return value;
    });
  }

  /// Returns the outputs of the model as it was imported.
  std::vector<Tensor> check_precision() {
    const bool lossy = is_lossy();
    const Graph& imported = evidence_.imported;
    const std::vector<bool> masked = compiler::feeds_softmax(imported);
    const std::vector<bool> quantised = quantised_values(imported);
    return compiler::walk_graph(imported, evidence_.inputs, [&](NodeId id, Tensors arguments) {
      Tensor value = compiler::evaluate_node(imported[id], arguments);
      check_library(imported[id], arguments, value);
      const auto entry = engine_values_.extract(id);
      if (entry.empty()) return value;
      const EngineValue& engine = entry.mapped();
      const bool chooses = imported[id].op == Op::top_k;
      const Judge judge = [&](const Tensor& actual) {
        if (chooses) return compare_choices(actual, value, imported[id], arguments[0]);
        return imported[id].op == Op::quantise ? compare_codes(actual, imported[id], arguments)
                                               : compare_values(actual, value, masked[id]);
      };
      if (!lossy) {
        record_precision(engine, judge);
      } else if (LayerReport* layer = layer_behind(engine.node)) {
        layer->loss = judge(engine.value);
      }
      // Two correct runs may round one value to different integers, which then changes many later
      // ones. So the evaluation goes on from the engine's integers.
      return quantised[id] || chooses ? engine.value.cast(value.dtype()) : value;
    });
  }

  void check_outputs(const std::vector<Tensor>& exact,
                     const std::optional<std::vector<Tensor>>& with_changed_weights) {
    for (std::size_t i = 0; i < exact.size(); ++i) {
      const Tensor& actual = evidence_.outputs[i];
      const Judge judge = [&](const Tensor& value) {
        return compare_values(value, with_changed_weights ? (*with_changed_weights)[i] : exact[i]);
      };
      OutputReport& output =
          report_.outputs.emplace_back(OutputReport{.name = graph_.outputs[i].name,
                                                    .precision = judge(actual),
                                                    .top = compare_top_classes(actual, exact[i])});
      // The figures leave infinities out, but an output that has any is of no use.
      if (output.precision.overflows > 0) {
        output.precision.relative_l2 = std::max(output.precision.relative_l2, 1.0);
        output.precision.cosine = 0;
      }
      if (with_changed_weights) output.loss = compare_values(actual, exact[i]);
      if (output.precision.is_within(report_.tolerances) || report_.output_failure) continue;
      Failure failure = explained_output_ == i
                            ? *report_.failure("precision")
                            : explain(graph_.outputs[i].node, output.precision, judge);
      failure.check = "output";
      failure.node = output.name;
      report_.output_failure = std::move(failure);
    }
  }

  const Evidence& evidence_;
  const Graph& graph_;
  const isa::Program& program_;
  Backend& backend_;
  Report report_;
  std::map<NodeId, std::size_t> layer_of_;
  std::map<NodeId, const isa::HostCall*> calls_;

  std::vector<bool> is_mask_;
  std::map<NodeId, EngineValue> engine_values_;  ///< By the node of the imported graph.
  std::map<NodeId, Precision> added_;
  std::map<NodeId, Tensor> coarse_;  ///< The results of the layers that round to 8 bits or fewer.
  std::optional<std::size_t>
      explained_output_;  ///< The output that the failed layer gives, if any.
};

}  // namespace

Report verify(const Evidence& evidence, Backend& backend, const Tolerances& tolerances) {
  return Verifier(evidence, backend, tolerances).run();
}

}  // namespace anesim::verify
