// The `number-formats` pass gives the operands of each product the formats that the user chose.
//
// Only the product sees the narrow values. If nothing else reads a tensor, the layer that computes
// it writes that format directly. Otherwise the tensor keeps its 16 bits, and a new layer converts
// it. A format of 16 bits that is chosen for the whole model holds for every float tensor instead.
//
// This example has `--activation-format fp8`.
// Before:
//   %x = input : f32 4x8
//   %w = constant : f32 8x8
//   %t = unary %x fn=tanh
//   %p = matmul %t %w
//   %y = binary %p %t fn=add
//   output %y
// After:
//   %w = constant | store fp8-e4m3 : f32 8x8
//   %t = unary %x fn=tanh
//   %t.fp8-e4m3 = unary %t fn=identity | store fp8-e4m3
//   %p = matmul %t.fp8-e4m3 %w
//   %y = binary %p %t fn=add
//   output %y
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/ir/remarks.hpp"
#include "anesim/compiler/transforms/weights/weight_choices.hpp"
#include "anesim/isa/target/target.hpp"

namespace anesim::compiler::transforms {

/// Refuses a format that the target does not have.
Graph number_formats(Graph graph, const WeightChoices& choices, const isa::Target& target,
                     Remarks& remarks);

}  // namespace anesim::compiler::transforms
