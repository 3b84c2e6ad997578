// What the nodes of an ONNX graph read, their order, and the part that some tensors need.
#pragma once

#include <set>

#include "anesim/compiler/frontend/onnx/onnx_model.hpp"

namespace anesim::compiler {

/// The names that a node reads, including those that its subgraphs take from outside.
std::set<std::string_view> names_read(const OnnxNode& node);

std::vector<int> dependency_order(const OnnxGraph& graph);

/// Calls `visit` for each node, those of subgraphs too.
void for_each_node(const OnnxGraph& graph, const std::function<void(const OnnxNode&)>& visit);

/// Makes these tensors the outputs, and drops the nodes that they do not need. An item may be
/// several names with commas.
void cut_graph(OnnxGraph& graph, const std::vector<std::string>& outputs);

}  // namespace anesim::compiler
