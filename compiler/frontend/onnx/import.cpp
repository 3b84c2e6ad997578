#include "anesim/compiler/frontend/onnx/import.hpp"

#include <deque>
#include <set>

#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/onnx/inputs.hpp"
#include "anesim/compiler/frontend/onnx/merged_weights.hpp"
#include "anesim/compiler/frontend/onnx/runtime_differences.hpp"
#include "anesim/compiler/frontend/onnx/weight_use.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler {
namespace {

const OperatorTable& operators() {
  static const OperatorTable table = [] {
    OperatorTable all;
    add_attention_operators(all);
    add_einsum_operator(all);
    add_index_operators(all);
    add_linear_operators(all);
    add_math_operators(all);
    add_norm_operators(all);
    add_reduce_operators(all);
    add_resize_operators(all);
    add_shape_operators(all);
    add_quantised_operators(all);
    return all;
  }();
  return table;
}

/// Other domains reuse standard names with other meanings; these two mean the same everywhere.
std::string full_name(const OnnxNode& node) {
  const bool standard = node.domain.empty() || node.op_type == "Silu" || node.op_type == "Gelu";
  return standard ? node.op_type : node.domain + "." + node.op_type;
}

bool is_supported(const OnnxNode& node) {
  const std::string name = full_name(node);
  return name == "Constant" || name == "If" || operators().contains(name);
}

bool lacks_codes(const OnnxGraph& graph) {
  return std::ranges::any_of(graph.initializers, [](const auto& entry) {
    const OnnxTensor& tensor = entry.second;
    return is_8_bit(tensor.type.dtype) && tensor.type.shape.size() > 1 && !tensor.value.has_value();
  });
}

void list_unsupported(const OnnxGraph& graph,
                      std::map<std::string, std::vector<std::string>>& found) {
  for (const OnnxNode& node : graph.nodes) {
    if (!is_supported(node)) found[full_name(node)].push_back(node.name);
    for (const auto& branch : node.graphs) list_unsupported(*branch.second, found);
  }
}

void refuse_unsupported(const OnnxGraph& graph) {
  std::map<std::string, std::vector<std::string>> found;
  list_unsupported(graph, found);
  if (found.empty()) return;
  refuse(
      "unsupported operators: {}. Replace them, or cut the model before them with "
      "onnx.utils.extract_model; "
      "'anesim operators' lists the supported ones",
      describe_uses(found));
}

/// The names that a node reads, including those that its subgraphs take from outside.
std::set<std::string_view> names_read(const OnnxNode& node) {
  std::set<std::string_view> read(node.inputs.begin(), node.inputs.end());
  for (const auto& branch : node.graphs) {
    const OnnxGraph& graph = *branch.second;
    std::set<std::string_view> inside;
    for (const OnnxValue& output : graph.outputs) inside.insert(output.name);
    for (const OnnxNode& inner : graph.nodes) inside.merge(names_read(inner));
    for (const auto& initializer : graph.initializers) inside.erase(initializer.first);
    for (const OnnxNode& inner : graph.nodes) {
      for (const std::string& output : inner.outputs) inside.erase(output);
    }
    read.merge(inside);
  }
  return read;
}

std::vector<int> dependency_order(const OnnxGraph& graph) {
  std::map<std::string_view, int> producer;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const std::string& output : graph.nodes[i].outputs) {
      if (!output.empty() && !producer.emplace(output, i).second)
        refuse("'{}' is the output of two nodes, so its readers could mean either", output);
    }
  }
  Dag dag(static_cast<int>(graph.nodes.size()));
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const std::string_view input : names_read(graph.nodes[i])) {
      if (const auto found = producer.find(input); found != producer.end())
        dag.add_edge(found->second, i);
    }
  }
  auto order = dag.topological_order();
  if (!order) refuse("the model's nodes form a cycle");
  return *order;
}

/// The newest opset whose operators have been checked against their specifications.
constexpr int64_t kNewestOpset = 29;

void check_opsets(const OnnxGraph& graph, int64_t model_opset, int64_t& newest) {
  for (const OnnxNode& node : graph.nodes) {
    const int64_t opset = node.opset != 0 ? node.opset : model_opset;
    if (node.domain.empty() && opset < 1) {
      refuse(
          "node '{}' ({}) has no opset, which decides what it computes; add one to the model's "
          "opset_import",
          node.name, node.op_type);
    }
    if (node.domain.empty()) newest = std::max(newest, opset);
    for (const auto& branch : node.graphs) check_opsets(*branch.second, model_opset, newest);
  }
}

/// The names of one graph. Those of a subgraph hide the outer ones, and end with it.
struct Scope {
  const OnnxGraph* graph;
  std::map<std::string, NodeId> values;
};

class Importer {
 public:
  Importer(const OnnxModel& model, const ImportOptions& options, const InputTypes& types)
      : model_(model), options_(options), types_(types), builder_(graph_) {
    codes_.missing = lacks_codes(model.graph);
    if (options.seed) seeder_.emplace(model.graph, *options.seed);
    for (const auto* values : {&model.graph.values, &model.graph.outputs}) {
      for (const OnnxValue& value : *values) declared_[value.name] = &value;
    }
  }

  Graph run(const std::set<std::string>& frozen, Remarks& remarks) && {
    frozen_ = frozen;
    for (const OnnxNode& node : model_.graph.nodes) {
      if (node.op_type == "BatchNormalization" && node.inputs.size() > 3)
        frozen_.insert(node.inputs.begin() + 3, node.inputs.end());
    }
    std::map<std::string, NodeId>& values = scopes_.emplace_back(Scope{&model_.graph}).values;
    for (const auto& [name, type] : types_.inputs()) {
      builder_.set_origin(name, {});
      values[name] = within(fmt::format("input '{}'", name), [&] {
        return frozen.contains(name) ? builder_.constant(options_.inputs.at(name).cast(type.dtype))
                                     : builder_.input(name, type);
      });
    }
    for (const OnnxValue& input : model_.graph.inputs) {
      if (input.four_bit && values.contains(input.name)) codes_.four_bit.insert(values[input.name]);
    }
    add_graph(model_.graph);
    if (model_.graph.outputs.empty()) refuse("the model has no outputs");
    for (const OnnxValue& output : model_.graph.outputs) {
      if (!output.unsupported.empty()) refuse("output '{}': {}", output.name, output.unsupported);
      const NodeId id = value(output.name);
      graph_.outputs.push_back({output.name, id, output.dtype.value_or(builder_.dtype(id))});
    }
    const bool is_empty = std::ranges::all_of(
        graph_.outputs, [&](const Output& output) { return graph_[output.node].size() == 0; });
    for (const auto& [name, size] : options_.dims) {
      if (is_empty && size == 0)
        refuse("--dim {}=0 leaves every output empty; give a size of at least 1", name);
    }
    for (const auto& [old, updated] : updates_) {
      graph_.states.push_back(
          {static_cast<std::size_t>(std::ranges::find(graph_.inputs, old) - graph_.inputs.begin()),
           graph_.outputs.size()});
      graph_.outputs.push_back({graph_[old].name, updated});
    }
    for (const std::string& warning : warnings_) remarks.warn(warning);
    return without_dead_nodes(std::move(graph_));
  }

 private:
  void add_graph(const OnnxGraph& graph) {
    for (const int index : dependency_order(graph)) {
      const OnnxNode& node = graph.nodes[index];
      within(fmt::format("node '{}' ({})", node.name, node.op_type), [&] { add_node(node); });
    }
  }

  NodeId constant(const std::string& name, const OnnxTensor& tensor) {
    if (!tensor.unsupported.empty()) refuse("tensor '{}': {}", name, tensor.unsupported);
    builder_.set_origin(name, {});
    // Made-up integers could decide shapes, so only floats, codes and their biases are seeded.
    const DType dtype = tensor.type.dtype;
    const bool is_weight =
        is_float(dtype) || (codes_.missing && (is_8_bit(dtype) || dtype == DType::i32));
    const bool seed = seeder_ && !tensor.value.has_value() && is_weight;
    const NodeId id =
        builder_.constant(tensor.type, seed ? seeder_->seeded(name, tensor.type) : tensor.value);
    if (tensor.four_bit) codes_.four_bit.insert(id);
    return id;
  }

  NodeId initializer(const std::string& name, const OnnxTensor& tensor) {
    const NodeId fixed = constant(name, tensor);
    const bool is_trained = options_.trains && model_.graph.initializers.contains(name) &&
                            !frozen_.contains(name) && graph_[fixed].size() > 0 &&
                            options_.trains(name, tensor.type);
    return is_trained ? builder_.parameter(name, tensor.type, Constant(graph_[fixed].constant))
                      : fixed;
  }

  NodeId value(const std::string& name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->values.find(name); found != scope->values.end())
        return found->second;
      const auto& initializers = scope->graph->initializers;
      if (const auto found = initializers.find(name); found != initializers.end())
        return scope->values[name] = initializer(name, found->second);
    }
    refuse("nothing in the model produces '{}'", name);
  }

  std::optional<Shape> declared_shape(const std::string& name) const {
    const auto found = declared_.find(name);
    if (found == declared_.end() || scopes_.size() > 1) return std::nullopt;
    const auto& dims = found->second->shape;
    if (!dims) return std::nullopt;
    Shape shape;
    for (const OnnxDim& dim : *dims) shape.push_back(types_.size_of(dim).value_or(-1));
    return shape;
  }

  Outputs lower_constant(const Call& call) {
    const OnnxNode& node = call.node;
    if (!node.tensors.empty()) return {constant(node.outputs[0], node.tensors.begin()->second)};
    if (node.attrs.has("value_float"))
      return {builder_.scalar(node.attrs.real("value_float"), DType::f32)};
    if (node.attrs.has("value_int"))
      return {builder_.reshape(builder_.indices({node.attrs.integer("value_int")}), {})};
    if (node.attrs.has("value_ints")) return {builder_.indices(node.attrs.list("value_ints"))};
    refuse("only dense numeric constants are supported");
  }

  /// With fixed shapes, the conditions that exporters write are known.
  Outputs lower_if(const Call& call) {
    const auto branch = call.node.graphs.find(call.integer(0) != 0 ? "then_branch" : "else_branch");
    if (branch == call.node.graphs.end()) refuse("it lacks a branch");
    scopes_.push_back({branch->second.get()});
    add_graph(*branch->second);
    Outputs outputs;
    for (const OnnxValue& output : branch->second->outputs) outputs.push_back(value(output.name));
    scopes_.pop_back();
    return outputs;
  }

  void add_node(const OnnxNode& node) {
    if (node.outputs.empty()) refuse("it has no outputs");
    // A Sum adds a node for each of its inputs, and a Split for each of its outputs.
    if (graph_.size() + std::max(std::ssize(node.inputs), std::ssize(node.outputs)) > kMostNodes)
      refuse("the model lowers to more than the limit of {} nodes", kMostNodes);
    Call call{builder_, node,   node.attrs, node.opset != 0 ? node.opset : model_.opset,
              options_, codes_, {},         declared_shape(node.outputs[0])};
    for (const std::string& input : node.inputs)
      call.inputs.push_back(input.empty() ? std::nullopt : std::optional(value(input)));
    const NodeId first_new = graph_.size();
    builder_.set_origin(node.outputs[0], {static_cast<int>(graph_.sources.size())});
    graph_.sources.push_back({node.name, node.op_type});

    Outputs outputs;
    if (node.op_type == "Constant") {
      outputs = lower_constant(call);
    } else {
      outputs = node.op_type == "If" ? lower_if(call) : operators().at(full_name(node))(call);
    }
    if (const auto other = outputs.empty() ? std::nullopt : runtime_difference(call, outputs[0])) {
      warnings_.push_back(
          fmt::format("layer '{}': it follows ONNX's specification, and may differ "
                      "from ONNX Runtime, which {}",
                      node.name, *other));
    }
    graph_.macs = checked_add(graph_.macs, call.macs);
    updates_.merge(call.updates);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (!call.wants(i)) continue;
      if (i >= outputs.size()) {
        if (is_read(node.outputs[i]))
          refuse(
              "its output number {}, '{}', is not supported; export the model for inference, "
              "without it",
              i + 1, node.outputs[i]);
        continue;
      }
      scopes_.back().values[node.outputs[i]] = outputs[i];
      if (outputs[i] >= first_new) graph_.nodes[outputs[i]].name = node.outputs[i];
    }
  }

  bool is_read(const std::string& name) {
    if (!read_) {
      read_.emplace();
      for (const OnnxValue& output : model_.graph.outputs) read_->insert(output.name);
      for (const OnnxNode& node : model_.graph.nodes) read_->merge(names_read(node));
    }
    return read_->contains(name);
  }

  const OnnxModel& model_;
  const ImportOptions& options_;
  const InputTypes& types_;
  Graph graph_;
  Builder builder_;
  std::optional<WeightSeeder> seeder_;
  ModelCodes codes_;
  std::deque<Scope> scopes_;  ///< From the model's graph inwards.
  std::map<std::string, const OnnxValue*> declared_;
  std::optional<std::set<std::string_view>> read_;
  std::vector<std::string> warnings_;
  std::set<std::string>
      frozen_;  ///< The names that are constants, though they are inputs or could be trained.
  std::map<NodeId, NodeId> updates_;
  FoldBudget budget_;
};

bool is_open(const OnnxValue& input) {
  return !input.shape ||
         std::ranges::any_of(*input.shape, [](const OnnxDim& dim) { return dim.size < 0; });
}

ModelInterface interface_of(const OnnxGraph& graph) {
  ModelInterface found;
  for (const OnnxValue& input : graph.inputs) {
    found.inputs.insert(input.name);
    if (!graph.initializers.contains(input.name)) found.needed_inputs.push_back(input.name);
    for (const OnnxDim& dim : input.shape.value_or(std::vector<OnnxDim>{})) {
      if (dim.size < 0 && !dim.name.empty()) found.dimensions.insert(dim.name);
    }
  }
  return found;
}

LoadedModel load_onnx(const ModelFile& file) {
  const auto model = std::make_shared<const OnnxModel>(read_onnx(file.bytes, file.path));
  const auto read = [model](const std::string& name) -> std::optional<Tensor> {
    const auto weights = with_copies_as_initializers(*model).graph.initializers;
    return weights.contains(name) ? std::optional(weights.at(name).value.value()) : std::nullopt;
  };
  const auto replace = [model, bytes = file.bytes](const std::map<std::string, Tensor>& values) {
    return with_initializers(bytes, with_copies_as_initializers(*model), values);
  };
  return {[model](const ImportOptions& options, Remarks& remarks) {
            if (!options.trains) return import_onnx(*model, options, remarks);
            const OnnxModel apart = with_copies_as_initializers(*model);
            Graph graph = import_onnx(apart, options, remarks);
            warn_of_shared_weights(apart.graph, graph, remarks);
            return graph;
          },
          model->data_files,
          std::ranges::any_of(model->graph.inputs, is_open),
          interface_of(model->graph),
          nullptr,
          {read, replace}};
}

}  // namespace

const FrontEnd kOnnxFrontEnd{[](const ModelFile& /*file*/) { return true; }, load_onnx};

Graph import_onnx(const OnnxModel& model, const ImportOptions& options, Remarks& remarks) {
  refuse_unsupported(model.graph);
  int64_t opset = 0;
  check_opsets(model.graph, model.opset, opset);
  if (opset > kNewestOpset) {
    remarks.warn(
        fmt::format("the model has opset {}, and is read as opset {}, the newest that "
                    "anesim knows; an operator that has changed since may be wrong",
                    opset, kNewestOpset));
  }
  const InputTypes types(model, options);
  remarks.begin_pass("import");
  for (std::set<std::string> frozen;;) {
    try {
      return Importer(model, options, types).run(frozen, remarks);
    } catch (const NeedsConstants& needed) {
      const std::size_t before = frozen.size();
      frozen.insert(needed.inputs.begin(), needed.inputs.end());
      expect(frozen.size() > before, "a value depends on no input and is not a constant");
      remarks.applied("constant-input", needed.inputs,
                      {"this input decides a shape or an axis, so its given value is compiled in"});
    }
  }
}

std::vector<std::string> supported_operators() {
  std::vector<std::string> found{"Constant", "If"};
  for (const auto& entry : operators()) found.push_back(entry.first);
  std::ranges::sort(found);
  return found;
}

}  // namespace anesim::compiler
