// Exporters store equal weights once, such as the scales of fresh norms. That is harmless in
// inference, but training would then keep them equal.
#pragma once

#include "anesim/compiler/frontend/onnx/onnx_model.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler {

/// Makes an initializer of each `Identity` that copies one which something else reads too.
OnnxModel with_copies_as_initializers(OnnxModel model);

/// Warns of the weights that `imported` trains as one, though several nodes read them.
void warn_of_shared_weights(const OnnxGraph& graph, const Graph& imported, Remarks& remarks);

}  // namespace anesim::compiler
