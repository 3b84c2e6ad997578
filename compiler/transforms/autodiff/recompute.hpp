// The `recompute` pass trades time for the memory of the activations that a backward pass reads.
//
// It cuts the forward layers into stretches, at places where little is live. Only the values that
// cross a cut are kept. The backward pass computes the others again, when it first needs them. The
// last stretch is needed at once, and is kept whole. The pass follows `fuse`, so the copies are the
// same layers and give the same bits.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler::transforms {

Graph recompute(Graph graph);

}  // namespace anesim::compiler::transforms
