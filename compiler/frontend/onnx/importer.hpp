// One attempt at turning the nodes of an ONNX model into a graph.
#pragma once

#include <set>

#include "anesim/compiler/frontend/onnx/inputs.hpp"

namespace anesim::compiler {

/// The `frozen` inputs are compiled in as constants. Throws `NeedsConstants` if more must be.
Graph import_nodes(const OnnxModel& model, const ImportOptions& options, const InputTypes& types,
                   const std::set<std::string>& frozen, Remarks& remarks);

}  // namespace anesim::compiler
