// The common form of a graph pass, for programs that add a pass or run a single built-in one.
// pipeline.cpp gives the order of the passes, and each one's header in transforms/ explains it.
#pragma once

#include <functional>
#include <string>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/remarks.hpp"
#include "anesim/compiler/transforms/layers.hpp"
#include "anesim/compiler/transforms/simplify/clamp_masks.hpp"

namespace anesim::compiler {

struct StorageMap;
struct WeightChoices;

/// Everything that a pass may read, and the place where it explains its decisions.
struct PassContext {
  const isa::Target& target;
  Remarks& remarks;
  const WeightChoices* weights = nullptr;  ///< Null if the user has chosen nothing.
  bool int8_activations = false;           ///< Whether to time the model as if it were quantised.
  bool recompute = false;  ///< Whether a backward pass computes activations again, to save memory.
};

/// One entry of the pipeline.
struct Pass {
  std::string name;  ///< As `--disable`, `--print-after` and remarks spell it.
  std::function<Graph(const Graph&, const PassContext&)> run;
  bool optional = true;  ///< Whether `--disable` may skip it.
};

/// Raises attention-mask constants that would overflow fp16 to its lowest finite value.
Graph clamp_masks(const Graph& graph, const PassContext& context);

/// Removes operators that do nothing, merges chains of reshapes and transposes, and gives each
/// operation one spelling.
Graph canonicalize(const Graph& graph, const PassContext& context);

/// Replaces norms and activations that an exporter has spelt out with single operators.
Graph recognize(const Graph& graph, const PassContext& context);

/// Decomposes the operators that the engine cannot run, or else moves them to the host.
Graph legalize(const Graph& graph, const PassContext& context);

/// Moves scales and zero points into the layers that read and write quantised values.
Graph quantise(const Graph& graph, const PassContext& context);

/// Moves index arithmetic and copies to the host when host operators use their results.
Graph place(const Graph& graph, const PassContext& context);

/// Merges neighbouring operators into the fusion stages of a layer.
Graph fuse(const Graph& graph, const PassContext& context);

/// Prunes and quantises constant weights, and chooses the format in which each is stored.
Graph compress(const Graph& graph, const PassContext& context);

/// Turns a matrix product whose constant weights are smaller than SRAM into a 1x1 convolution.
Graph matmul_to_conv(const Graph& graph, const PassContext& context);

/// Computes the statistics of a softmax or a norm in separate layers if a row does not fit SRAM.
Graph split_rows(const Graph& graph, const PassContext& context);

/// Rewrites the graph so that more of its copies can later become views.
Graph prepare_views(const Graph& graph, const PassContext& context);

/// Chooses which tensors become views of others.
StorageMap choose_views(const Graph& graph, const PassContext& context);

/// The same as `has_fused_stages`. A "slot" is a fusion stage.
inline bool has_slots(const Node& node) { return has_fused_stages(node); }

/// The same as `describe_stages`.
inline std::string describe_slots(const Graph& graph, const Node& node) {
  return describe_stages(graph, node);
}

}  // namespace anesim::compiler
