// The `experts` pass turns a gather from stacked weights, and the product that reads it, into one
// routed product. That reads only the chosen experts, where they lie and in their stored format.
//
// Time may not depend on the choices, so the product is shaped by what is expected of them. If each
// of T tokens picks k of E experts at random, E (1 - (1 - k / E)^T) of the experts are picked. The
// product gets that many groups, and the T k choices are dealt out to them as rows. Each group then
// costs one expert's weights, while each row is computed with the expert that it really chose.
//
// Here two tokens pick two of four experts each, so three are expected.
// Before:
//   %x = input : f32 2x2x1x8
//   %chosen = input : i64 2x2
//   %w = constant : f32 4x8x16
//   %picked = gather %w %chosen axis=0
//   %y = matmul %x %picked
//   output %y
// After:
//   %y.1 = reshape %x shape=[4,8]
//   %y.3 = pad %y.1 %y.2 pads=[0,0,2,0]
//   %y.4 = reshape %y.3 shape=[3,2,8]
//   %y.5 = matmul %y.4 %w %chosen rows_per_choice=1
//   %y.6 = reshape %y.5 shape=[6,16]
//   %y.7 = slice %y.6 axis=0 start=0 count=4
//   %y = reshape %y.7 shape=[2,2,1,16]
//   output %y
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler::transforms {

Graph route_experts(const Graph& graph, Remarks& remarks);

}  // namespace anesim::compiler::transforms
