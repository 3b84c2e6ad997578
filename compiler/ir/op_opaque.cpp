// A stand-in for work on the host that has a cost and a type, and no rule for its values.
#include "anesim/compiler/ir/op_support.hpp"

namespace anesim::compiler {

/// Its cost is its `operations`, or else the `nanoseconds` that the user has stated.
Type infer::opaque(const Node& node, Types /*in*/) {
  if (node.attrs.integer("operations", 0) < 0 || node.attrs.integer("nanoseconds", 0) < 0)
    refuse("its cost cannot be negative");
  return {parse_enum<DType>(node.attrs.word("dtype")), node.attrs.list("shape")};
}

Tensor eval::opaque(const Node& node, Tensors /*in*/) {
  if (node.attrs.has("nanoseconds"))
    refuse("an --opaque operator has no values; cut the model before it with --outputs");
  refuse("a compiled program only times this operator; run the model itself for its values");
}

}  // namespace anesim::compiler
