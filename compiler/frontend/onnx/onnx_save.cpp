// Writes a model again, with new values for some of its initializers.
#include "anesim/compiler/frontend/onnx/onnx_proto.hpp"

namespace anesim::compiler {

std::string with_initializers(const Storage& file, const OnnxModel& model,
                              const std::map<std::string, Tensor>& values) {
  constexpr const char* kTooLarge =
      "the model passes Protobuf's limit of 2 GB; save the weights as FILE.safetensors";
  onnx::ModelProto proto;
  if (file.size() > INT32_MAX || !proto.ParseFromArray(file.data(), static_cast<int>(file.size())))
    refuse(kTooLarge);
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
