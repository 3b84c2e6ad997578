// Turns an ONNX model into the graph IR.
#pragma once

#include "anesim/compiler/frontend/front_end.hpp"
#include "anesim/compiler/frontend/onnx/onnx_model.hpp"

namespace anesim::compiler {

/// It takes any file, so it comes last among the front ends.
extern const FrontEnd kOnnxFrontEnd;

Graph import_onnx(const OnnxModel& whole, const ImportOptions& options, Remarks& remarks);

/// The ONNX operators that the importer knows, sorted.
std::vector<std::string> supported_operators();

/// A Markdown table of where each of those runs, for the manual.
std::string operator_reference();

}  // namespace anesim::compiler
