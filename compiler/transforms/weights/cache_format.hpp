// The `kv-format` pass stores the model's states, which are its KV caches, in a narrow format.
//
// A layer converts each new row before it is written. Every view of the cache then has that format,
// up to the product that reads it, so the cache is never expanded in memory. Blocks lie along a
// row.
//
// This example has `--kv-format int8`, and the state `%past` with the next value `%present`.
// Before:
//   %q = input : f32 1x64
//   %k = input : f32 1x64
//   %past = input : f32 7x64
//   %present = concat %past %k axis=0
//   %keys = transpose %present order=[1,0]
//   %scores = matmul %q %keys
// After:
//   %past = input | store mxint8 1 : f32 7x64
//   %k.mxint8 = unary %k fn=identity | store mxint8 1
//   %present = concat %past %k.mxint8 axis=0 | store mxint8 1
//   %keys = transpose %present order=[1,0] | store mxint8 0
//   %scores = matmul %q %keys
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler {

/// The format that `--kv-format` names. Its `int8` needs no calibration, since blocks have scales.
NumberFormat parse_cache_format(std::string_view name);

/// For each node, the index of the state whose old value it is or is copied from, or else -1.
std::vector<int> cache_of_nodes(const Graph& graph);

namespace transforms {

/// A state that cannot have the format keeps its own, with a warning.
Graph cache_format(const Graph& graph, NumberFormat format, Remarks& remarks);

}  // namespace transforms
}  // namespace anesim::compiler
