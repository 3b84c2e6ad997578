// Integers narrower than a byte, which the IR holds one to a byte.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler::ops {

/// The integers of `bits` bits that are packed in `bytes`, lowest bits first, as a tensor of
/// `type`, which is i8 or u8. The bytes are not read until the value is asked
/// for.
Constant unpacked(const Constant& bytes, const Type& type, int bits);

}  // namespace anesim::compiler::ops
