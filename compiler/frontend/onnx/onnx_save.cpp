// Writes a model again, with new values for some of its initializers.
#include "anesim/compiler/frontend/onnx/onnx_proto.hpp"

namespace anesim::compiler {
namespace {

/// Replaces each `Identity` whose result `model` has as an initializer by a copy of its input.
void store_copies(onnx::GraphProto& graph, const OnnxModel& model) {
  for (auto node = graph.mutable_node()->begin(); node != graph.mutable_node()->end();) {
    const auto& stored = graph.initializer();
    const bool is_copy = node->op_type() == "Identity" && node->input_size() == 1 &&
                         node->output_size() == 1 &&
                         model.graph.initializers.contains(node->output(0));
    const auto source = std::find_if(
        stored.begin(), stored.end(),
        [&](const onnx::TensorProto& each) { return is_copy && each.name() == node->input(0); });
    if (source == stored.end()) {
      ++node;
      continue;
    }
    onnx::TensorProto copy = *source;
    copy.set_name(node->output(0));
    *graph.add_initializer() = std::move(copy);
    node = graph.mutable_node()->erase(node);
  }
}

}  // namespace

std::string with_initializers(const Storage& file, const OnnxModel& model,
                              const std::map<std::string, Tensor>& values) {
  constexpr const char* kTooLarge =
      "the model passes Protobuf's limit of 2 GB; save the weights as FILE.safetensors";
  onnx::ModelProto proto;
  if (file.size() > INT32_MAX || !proto.ParseFromArray(file.data(), static_cast<int>(file.size())))
    refuse(kTooLarge);
  store_copies(*proto.mutable_graph(), model);
  for (onnx::TensorProto& tensor : *proto.mutable_graph()->mutable_initializer()) {
    const auto changed = values.find(tensor.name());
    // The new file may lie in another folder, so it takes external data in.
    if (changed == values.end() && tensor.data_location() != onnx::TensorProto::EXTERNAL) continue;
    const OnnxTensor& old = model.graph.initializers.at(tensor.name());
    if (old.four_bit)
      refuse("its 4-bit weight '{}' is external data; save the weights as FILE.safetensors",
             tensor.name());
    onnx::TensorProto fresh;
    fresh.set_name(tensor.name());
    fresh.set_data_type(tensor.data_type());
    *fresh.mutable_dims() = tensor.dims();
    const Storage bytes = (changed == values.end() ? old.value.value() : changed->second)
                              .cast(old.type.dtype)
                              .bytes();
    fresh.set_raw_data(std::string(bytes.text()));
    tensor = std::move(fresh);
  }
  if (proto.ByteSizeLong() > INT32_MAX) refuse(kTooLarge);
  return proto.SerializeAsString();
}

}  // namespace anesim::compiler
