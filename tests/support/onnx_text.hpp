// Small ONNX models, in Protobuf's text form. Each has one output, 'y'.
#pragma once

#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include "anesim/base/shape.hpp"
#include "anesim/base/text.hpp"

namespace anesim::test {

inline std::string value(const char* kind, const char* name, int type,
                         const std::vector<std::string>& dims) {
  std::string shape;
  for (const std::string& dim : dims)
    shape += std::isdigit(dim[0]) != 0 ? "dim { dim_value: " + dim + " } "
                                       : "dim { dim_param: '" + dim + "' } ";
  return fmt::format(
      "{} {{ name: '{}' type {{ tensor_type {{ elem_type: {} shape {{ {} }} }} }} }} ", kind, name,
      type, shape);
}

inline std::string node(const char* op, const std::vector<std::string>& inputs, const char* output,
                        const std::string& rest = "") {
  return fmt::format("node {{ op_type: '{}' input: ['{}'] output: '{}' {} }} ", op,
                     join(inputs, "', '"), output, rest);
}

inline std::string serialised(const std::string& graph, const std::string& rest = "") {
  onnx::ModelProto model;
  const std::string text =
      "ir_version: 8 opset_import { version: 17 } graph { output { name: 'y' } " + graph + " } " +
      rest;
  expect(google::protobuf::TextFormat::ParseFromString(text, &model), text);
  return model.SerializeAsString();
}

inline std::string tensor(const char* name, int type, const Shape& shape, const std::string& data) {
  return fmt::format("initializer {{ name: '{}' data_type: {} dims: [{}] {} }} ", name, type,
                     join(shape, ","), data);
}

inline std::string integer(const char* name, int value) {
  return fmt::format("attribute {{ name: '{}' type: INT i: {} }} ", name, value);
}

inline const std::string kMicrosoft = "domain: 'com.microsoft' ";

}  // namespace anesim::test
