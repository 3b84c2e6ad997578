// Low-rank adapters (LoRA). A product `x W` with constant weights becomes `x W + (x A^T) B^T`, in
// which only A, of `[rank, inputs]`, and B, of `[outputs, rank]`, are trained. B starts as zeros.
#pragma once

#include <functional>

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

/// The adapters of a weight are inputs that have its name and these endings, and an `initial`
/// value.
inline constexpr std::string_view kLoraDown = ".lora_A";
inline constexpr std::string_view kLoraUp = ".lora_B";

/// Adapts each matrix whose name is `chosen`. Products that read one constant share its adapters.
Graph with_adapters(const Graph& graph, int64_t rank,
                    const std::function<bool(const std::string&)>& chosen);

}  // namespace anesim::compiler
