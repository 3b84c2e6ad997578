// The ONNX operators that anesim knows, and the ways past those that it does not.
#pragma once

#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/onnx/inputs.hpp"

namespace anesim::compiler {

const OperatorTable& onnx_operators();

/// The node's key in that table.
std::string full_name(const OnnxNode& node);

/// The microseconds that `--opaque` gives this node.
std::optional<double> opaque_time(const OnnxNode& node, const ImportOptions& options);

/// The type of a tensor, if the file states it in full.
std::optional<Type> declared_type(const OnnxValue* value, const InputTypes& types);

/// Refuses a model that has unknown operators, with the options that would get past them.
void refuse_unsupported(const OnnxGraph& graph, const ImportOptions& options);

}  // namespace anesim::compiler
