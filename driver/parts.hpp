// Computes the values of a model whose sizes or course depend on them. A program has fixed shapes,
// so the model runs in parts, each of which is compiled for what the parts before it have found.
#pragma once

#include "anesim/driver/steps.hpp"

namespace anesim {

/// Whether the graph has stand-ins or bounds, and so gives the time and not the values.
bool runs_in_parts(const compiler::Graph& graph);

/// The time is that of `imported`, whatever the values are.
Run run_in_parts(const Model& model, const Imported& imported, const Options& options);

/// Refuses a graph that one program cannot compute, and names the node.
void refuse_stand_ins(const compiler::Graph& graph);

}  // namespace anesim
