#include "anesim/compiler/frontend/coreml/import.hpp"

#include <deque>

#include "anesim/base/hash.hpp"
#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/frontend/coreml/interface.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler {
namespace coreml {
namespace {

const OperatorTable& operators() {
  static const OperatorTable table = [] {
    OperatorTable all;
    add_compression_operators(all);
    add_index_operators(all);
    add_math_operators(all);
    add_network_operators(all);
    add_shape_operators(all);
    return all;
  }();
  return table;
}

/// The importer handles these itself, since they concern its names and its states.
constexpr auto kOwnOperators = names("const", "cond", "while_loop", "read_state", "write_state");

void list_unsupported(const Block& block, std::map<std::string, std::vector<std::string>>& found) {
  for (const Operation& operation : block.operations) {
    if (!operators().contains(operation.type) &&
        std::ranges::count(kOwnOperators, operation.type) == 0)
      found[operation.type].push_back(operation.name);
    for (const Block& inner : operation.blocks) list_unsupported(inner, found);
  }
}

void refuse_unsupported(const Function& function) {
  std::map<std::string, std::vector<std::string>> found;
  for (const Stage& stage : function.stages) list_unsupported(stage.block, found);
  if (found.empty()) return;
  refuse(
      "unsupported operators: {}. Convert the network without them; 'anesim operators --core-ml' "
      "lists the supported ones",
      printable(describe_uses(found)));
}

/// What earlier attempts at the import have found out.
struct Lessons {
  std::set<std::string> frozen;  ///< The inputs that are compiled in.
  std::set<std::string>
      layered;  ///< The states that are kept as one for each index of their first axis.
};

struct NeedsLayers : std::exception {
  explicit NeedsLayers(std::string name) : state(std::move(name)) {}
  std::string state;
};

class Importer {
 public:
  Importer(const Function& function, const ImportOptions& options, const Lessons& lessons,
           Remarks& remarks)
      : function_(function), options_(options), lessons_(lessons), remarks_(remarks) {}

  Graph run() && {
    for (const Feature& input : function_.inputs) add_input(input);
    for (const Feature& state : function_.states) add_state(state);
    for (const Stage& stage : function_.stages) add_stage(stage);
    if (function_.outputs.empty()) refuse("the model has no outputs");
    for (const Feature& output : function_.outputs) {
      const NodeId id = feature(output.name);
      graph_.outputs.push_back(
          {output.name, id,
           output.dtype.value_or(is_float(b_.dtype(id)) ? DType::f32 : b_.dtype(id))});
    }
    for (const Feature& state : function_.states) finish_state(states_.at(state.name));
    return without_dead_nodes(std::move(graph_));
  }

 private:
  using Scope = std::map<std::string, std::shared_ptr<Variable>>;

  struct StateParts {
    std::vector<NodeId> inputs;
    NodeId value = 0;  ///< As the last write has left it.
  };

  NodeId feature(const std::string& name) const {
    if (!features_.contains(name)) refuse("nothing in the model produces '{}'", printable(name));
    return features_.at(name);
  }

  void add_input(const Feature& input) {
    const Shape shape = input_shape(input, options_);
    const Type type{input.dtype.value_or(DType::f32), shape};
    b_.set_origin(input.name, {});
    const auto given = options_.inputs.find(input.name);
    if (!lessons_.frozen.contains(input.name)) {
      features_[input.name] = b_.input(input.name, type);
    } else {
      features_[input.name] = given != options_.inputs.end()
                                  ? b_.constant(given->second.cast(type.dtype))
                                  : b_.expand(b_.scalar(0, type.dtype), type.shape);
    }
  }

  /// A state starts as zeros, unless it is given.
  void add_state(const Feature& state) {
    const Shape shape = input_shape(state, options_);
    const bool is_layered = lessons_.layered.contains(state.name);
    const auto given = options_.inputs.find(state.name);
    Type type{state.dtype.value_or(DType::f16), shape};
    if (is_layered) type.shape[0] = 1;
    StateParts& parts = states_[state.name] = {};
    for (int64_t i = 0; i < (is_layered ? shape[0] : 1); ++i) {
      const std::string name = is_layered ? fmt::format("{}[{}]", state.name, i) : state.name;
      if (graph_.initial.contains(name))
        refuse("two of its states are called '{}'", printable(name));
      const Constant first =
          given == options_.inputs.end()
              ? Constant::deferred([type] { return Tensor(type.dtype, type.shape); })
              : Constant(is_layered ? given->second.slice(0, i, 1) : given->second);
      parts.inputs.push_back(b_.parameter(name, type, first));
    }
    b_.set_origin(state.name, {});
    features_[state.name] = parts.value = b_.concat(parts.inputs, 0);
  }

  void finish_state(const StateParts& parts) {
    for (int64_t i = 0; i < std::ssize(parts.inputs); ++i) {
      const Node input = graph_[parts.inputs[i]];
      b_.set_origin(input.name, {});
      const NodeId next = parts.inputs.size() == 1 ? parts.value : take(b_, parts.value, 0, i, 1);
      // One that is only read stays an input, which the engine has no reason to copy.
      if (next == parts.inputs[i]) continue;
      const auto position =
          std::ranges::find(graph_.inputs, parts.inputs[i]) - graph_.inputs.begin();
      graph_.states.push_back({static_cast<std::size_t>(position), graph_.outputs.size()});
      graph_.outputs.push_back({input.name, next, input.type.dtype});
    }
  }

  void add_stage(const Stage& stage) {
    std::vector<NodeId> inputs;
    for (const std::string& name : stage.block.inputs) {
      b_.set_origin(name, {});
      const NodeId id = feature(name);
      // A float stays as it is, since the engine holds every one in fp16.
      const std::size_t i = inputs.size();
      const bool converts = i < stage.input_dtypes.size() &&
                            !(is_float(b_.dtype(id)) && is_float(stage.input_dtypes[i]));
      inputs.push_back(converts ? b_.cast(id, stage.input_dtypes[i]) : id);
    }
    const Outputs outputs = add_block(stage.block, inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) features_[stage.block.outputs[i]] = outputs[i];
    // The older format pads every shape with axes of 1, which the description leaves out.
    for (const Feature& output : stage.outputs) {
      const NodeId id = feature(output.name);
      if (stage.input_dtypes.empty() && !output.shape.empty() &&
          std::ranges::min(output.shape) > 0 && element_count(output.shape) == b_[id].size())
        features_[output.name] = b_.reshape(id, output.shape);
    }
  }

  std::shared_ptr<Variable> find(const std::string& name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    refuse("nothing in the model produces '{}'", printable(name));
  }

  Outputs add_block(const Block& block, const std::vector<NodeId>& inputs) {
    if (inputs.size() != block.inputs.size())
      refuse("a block takes {} values, and gets {}", block.inputs.size(), inputs.size());
    Scope& scope = scopes_.emplace_back();
    for (std::size_t i = 0; i < inputs.size(); ++i)
      scope[block.inputs[i]] = std::make_shared<Variable>(Variable{block.inputs[i], inputs[i]});
    for (const Operation& operation : block.operations)
      within(fmt::format("operation '{}' ({})", printable(operation.name), operation.type),
             [&] { add_operation(operation); });
    const Operation none;
    const Call call{b_, none, options_, remarks_};
    Outputs outputs;
    for (const std::string& name : block.outputs)
      outputs.push_back(call.node_of(*find(name), name));
    scopes_.pop_back();
    return outputs;
  }

  bool is_true(const Call& call, const Outputs& condition) const {
    if (condition.size() != 1 || b_[condition[0]].size() != 1)
      refuse("its condition must be one value");
    return call.known(condition[0], "condition").to_vector<double>()[0] != 0;
  }

  /// With fixed shapes, the conditions that converters write are known, so loops are unrolled.
  Outputs control_flow(Call& call) {
    const std::vector<Block>& blocks = call.operation.blocks;
    if (blocks.size() != 2) refuse("it needs two blocks");
    if (call.operation.type == "cond")
      return add_block(blocks[is_true(call, {call.in("pred")}) ? 0 : 1], {});
    Outputs values = call.list("loop_vars");
    while (is_true(call, add_block(blocks[0], values))) {
      spend();
      values = add_block(blocks[1], values);
    }
    return values;
  }

  StateParts& state_of(const Call& call) {
    const auto found = states_.find(call.variable("input").name);
    if (found == states_.end()) refuse("its input is not a state");
    return found->second;
  }

  /// The engine updates a state in place only at a known position, and along one axis.
  void prepare_update(const Call& call) {
    NodeId x = call.in();
    while (b_[x].op == Op::cast) x = b_[x].inputs[0];
    const auto state =
        std::ranges::find(states_, x, [](const auto& entry) { return entry.second.value; });
    if (state == states_.end()) return;
    for (const char* bound : {"begin", "end"}) {
      const std::vector<std::string> behind = b_.is_constant(call.in(bound))
                                                  ? std::vector<std::string>{}
                                                  : inputs_behind(graph_, call.in(bound));
      if (!behind.empty()) throw NeedsConstants(behind);
    }
    const std::vector<Span> spans = spans_of(call);
    constexpr int64_t kMostLayers = 4096;
    if (const int64_t layers = spans.empty() ? 1 : b_.shape(x)[0];
        layers > 1 && layers <= kMostLayers && spans[0].count == 1 && spans.size() > 2 &&
        !lessons_.layered.contains(state->first))
      throw NeedsLayers(state->first);
  }

  Outputs build(Call& call) {
    const std::string& type = call.operation.type;
    if (type == "cond" || type == "while_loop") return control_flow(call);
    if (type == "read_state") return {state_of(call).value};
    if (type == "write_state") {
      NodeId& value = state_of(call).value;
      if (b_.shape(call.in("data")) != b_.shape(value)) refuse("it changes the state's shape");
      value = call.in("data");
      return {};
    }
    if (type == "slice_update") prepare_update(call);
    return operators().at(type)(call);
  }

  void spend() {
    if (++operations_ > kMostNodes || graph_.size() > kMostNodes)
      refuse("the model lowers to more than the limit of {} nodes", kMostNodes);
  }

  void add_operation(const Operation& operation) {
    spend();
    Call call{b_, operation, options_, remarks_};
    for (const auto& [parameter, arguments] : operation.inputs) {
      for (const Argument& argument : arguments) {
        const std::string name =
            operation.type == "const" ? operation.name : operation.name + '_' + parameter;
        call.inputs[parameter].push_back(
            argument.value ? std::make_shared<Variable>(Variable{name, {}, argument.value})
                           : find(argument.name));
      }
    }
    if (operation.type == "const") {
      call.variable("val");
      for (const std::string& name : operation.outputs)
        scopes_.back()[name] = call.inputs["val"][0];
      return;
    }
    // One layer of the older format may be several operations.
    if (graph_.sources.empty() || graph_.sources.back().name != operation.name)
      graph_.sources.push_back({operation.name, operation.type});
    b_.set_origin(operation.outputs.empty() ? operation.name : operation.outputs[0],
                  {static_cast<int>(graph_.sources.size()) - 1});
    const Outputs outputs = build(call);
    graph_.macs = checked_add(graph_.macs, call.macs);
    if (outputs.size() < operation.outputs.size())
      refuse("it gives {} outputs, not {}", outputs.size(), operation.outputs.size());
    for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
      scopes_.back()[operation.outputs[i]] = std::make_shared<Variable>(
          Variable{operation.outputs[i],
                   outputs[i],
                   {},
                   operation.outputs.size() == 1 ? call.factors : std::nullopt});
    }
  }

  const Function& function_;
  const ImportOptions& options_;
  const Lessons& lessons_;
  Remarks& remarks_;
  Graph graph_;
  Builder b_{graph_};
  std::map<std::string, NodeId> features_;  ///< What passes into, between and out of the stages.
  std::map<std::string, StateParts> states_;
  std::deque<Scope> scopes_;
  int64_t operations_ = 0;
  FoldBudget budget_;
};

void add_names(const Function& function, std::set<std::string>& found) {
  for (const auto* features : {&function.inputs, &function.states}) {
    for (const Feature& feature : *features) found.insert(feature.name);
  }
}

void learn_constants(const std::vector<std::string>& inputs, const Function& function,
                     const ImportOptions& options, Lessons& lessons, Remarks& remarks) {
  for (const std::string& name : inputs) {
    if (std::ranges::count(function.inputs, name, &Feature::name) == 0 ||
        !lessons.frozen.insert(name).second)
      refuse("a shape or a position depends on the state '{}', and must be known when compiling",
             printable(name));
    if (!options.inputs.contains(name)) {
      remarks.warn(
          fmt::format("the input '{0}' says where a state is updated, and is taken as 0; give it "
                      "with --input {0}=FILE",
                      name));
    }
  }
  remarks.applied("constant-input", inputs,
                  {"this input decides a shape or a position, so its value is compiled in"});
}

Graph import_function(const Function& function, const ImportOptions& options, Remarks& remarks) {
  if (options.trains) refuse("a Core ML model cannot be trained; export its network to ONNX");
  std::set<std::string> inputs;
  add_names(function, inputs);
  check_names(options.inputs, inputs, "--input", "input");
  check_names(options.shapes, inputs, "--shape", "input");
  if (!options.dims.empty())
    refuse("--dim: the dimensions of a Core ML model have no names; use --shape");
  refuse_unsupported(function);
  remarks.begin_pass("import");
  for (Lessons lessons;;) {
    try {
      Remarks own = remarks;
      Graph graph = Importer(function, options, lessons, own).run();
      remarks = own;
      return graph;
    } catch (const NeedsConstants& needed) {
      expect(!needed.inputs.empty(), "a value depends on no input and is not a constant");
      learn_constants(needed.inputs, function, options, lessons, remarks);
    } catch (const NeedsLayers& needed) {
      lessons.layered.insert(needed.state);
      remarks.applied(
          "layered-state", {needed.state},
          {"each index of its first axis is updated apart, so each becomes a state of its own"});
    }
  }
}

LoadedModel load(const ModelFile& file) {
  const Package package = open_package(file);
  const auto model = std::make_shared<const Model>(read_model(package));
  LoadedModel loaded{
      .import =
          [model](const ImportOptions& options, Remarks& remarks) {
            return import_function(model->function(options.function), options, remarks);
          },
      .data_files = *package.files,
      .core_ml_limits =
          [model](const std::string& function) { return limits_of(model->function(function)); },
      // A manifest has random identifiers, and says nothing of the network.
      .hash = hash_bytes(package.specification.text())};
  for (const auto& entry : model->functions) add_names(entry.second, loaded.interface.inputs);
  for (const Feature& input : model->function("").inputs)
    loaded.interface.needed_inputs.push_back(input.name);
  return loaded;
}

}  // namespace
}  // namespace coreml

const FrontEnd kCoreMlFrontEnd{coreml::is_core_ml, coreml::load};

std::vector<std::string> core_ml_operators() {
  std::vector<std::string> found(coreml::kOwnOperators.begin(), coreml::kOwnOperators.end());
  for (const auto& entry : coreml::operators()) found.push_back(entry.first);
  std::ranges::sort(found);
  return found;
}

}  // namespace anesim::compiler
