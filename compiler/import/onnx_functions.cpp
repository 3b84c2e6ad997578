// Inlines model-local functions.
#include "anesim/compiler/import/onnx_proto.hpp"

namespace anesim::compiler {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

constexpr int kDeepestCall = 64;
constexpr int kMostNodes = 2'000'000;

// Fields that are newer than the installed ONNX, by their numbers in onnx.proto.
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;
constexpr int kNodeOverload = 8;

/// Protobuf keeps the fields that it does not know, and newer headers name them; the serialised
/// form is the same for both.
std::vector<std::string> fields_numbered(const google::protobuf::Message& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  std::vector<std::string> found;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      found.emplace_back(field.length_delimited());
    }
  }
  return found;
}

/// One call: what the function's names and attributes stand for.
class Binding {
 public:
  Binding(const onnx::FunctionProto& function, const onnx::NodeProto& call, std::string prefix)
      : prefix_(std::move(prefix)) {
    for (int i = 0; i < function.output_size() && i < call.output_size(); ++i) {
      if (!call.output(i).empty()) names_[function.output(i)] = call.output(i);
    }
    for (int i = 0; i < function.input_size(); ++i)
      names_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
    for (const std::string& bytes : fields_numbered(function, kFunctionDefaults)) {
      onnx::AttributeProto attribute;
      if (attribute.ParseFromString(bytes)) attributes_[attribute.name()] = attribute;
    }
    for (const auto& attribute : call.attribute()) attributes_[attribute.name()] = attribute;
  }

  std::string rename(const std::string& name) const {
    const auto found = names_.find(name);
    if (found != names_.end()) return found->second;
    return name.empty() ? name : prefix_ + name;
  }

  void apply(onnx::NodeProto& node) const {
    for (std::string& input : *node.mutable_input()) input = rename(input);
    for (std::string& output : *node.mutable_output()) output = rename(output);
    if (!node.name().empty()) node.set_name(prefix_ + node.name());
    const auto attributes = std::move(*node.mutable_attribute());
    node.clear_attribute();
    for (const auto& attribute : attributes) {
      const auto given = attributes_.find(attribute.ref_attr_name());
      if (!attribute.ref_attr_name().empty() && given == attributes_.end()) continue;
      onnx::AttributeProto& bound = *node.add_attribute();
      bound = attribute.ref_attr_name().empty() ? attribute : given->second;
      bound.set_name(attribute.name());
      if (attribute.has_g()) apply(*bound.mutable_g());
    }
  }

 private:
  void apply(onnx::GraphProto& graph) const {
    for (auto& node : *graph.mutable_node()) apply(node);
    for (auto& tensor : *graph.mutable_initializer()) tensor.set_name(rename(tensor.name()));
    for (auto& output : *graph.mutable_output()) output.set_name(rename(output.name()));
  }

  std::string prefix_;
  std::map<std::string, std::string> names_;
  std::map<std::string, onnx::AttributeProto> attributes_;
};

class Inliner {
 public:
  explicit Inliner(const onnx::ModelProto& model) {
    for (const auto& function : model.functions()) {
      functions_[{function.domain(), function.name(),
                  join(fields_numbered(function, kFunctionOverload), "")}] = &function;
    }
  }

  void expand(onnx::GraphProto& graph, int depth) {
    Nodes nodes;
    for (auto& node : *graph.mutable_node()) expand(std::move(node), depth, nodes);
    *graph.mutable_node() = std::move(nodes);
  }

 private:
  void expand(onnx::NodeProto node, int depth, Nodes& nodes) {
    if (depth > kDeepestCall)
      refuse("its functions nest deeper than the limit of {}; one may call itself", kDeepestCall);
    if (++count_ > kMostNodes)
      refuse("its functions expand to more than the limit of {} nodes", kMostNodes);
    const auto found = functions_.find(
        {node.domain(), node.op_type(), join(fields_numbered(node, kNodeOverload), "")});
    if (found == functions_.end()) {
      for (auto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) expand(*attribute.mutable_g(), depth + 1);
      }
      *nodes.Add() = std::move(node);
      return;
    }

    const onnx::FunctionProto& function = *found->second;
    std::string prefix = node.name().empty() ? node.op_type() : node.name();
    if (const int earlier = calls_[prefix]++; earlier > 0) prefix += fmt::format("#{}", earlier);
    const Binding binding(function, node, prefix + "/");
    for (onnx::NodeProto inner : function.node()) {
      binding.apply(inner);
      expand(std::move(inner), depth + 1, nodes);
    }
    // A function may hand an input, or one value twice, straight back.
    for (int i = 0; i < function.output_size() && i < node.output_size(); ++i) {
      if (node.output(i).empty() || binding.rename(function.output(i)) == node.output(i)) continue;
      onnx::NodeProto& identity = *nodes.Add();
      identity.set_op_type("Identity");
      identity.add_input(binding.rename(function.output(i)));
      identity.add_output(node.output(i));
    }
  }

  std::map<std::array<std::string, 3>, const onnx::FunctionProto*> functions_;
  std::map<std::string, int> calls_;
  int count_ = 0;
};

}  // namespace

void inline_functions(onnx::ModelProto& model) {
  if (model.functions_size() > 0) Inliner(model).expand(*model.mutable_graph(), 0);
}

}  // namespace anesim::compiler
