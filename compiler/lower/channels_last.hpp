// Chooses the buffers that are stored with their channels innermost, as the target's `layout` keys
// ask. A systolic array takes a vector of channels in each cycle, so its tiles are long in that
// axis.
//
// A 1x64x56x56 image in fp16 then has the strides 2 for a channel, 128 for a column and 7168 for a
// row. A tile of all its channels at 8x4 positions is 8 runs of 512 bytes, and not 512 runs of 8.
#pragma once

#include "anesim/compiler/lower/network.hpp"

namespace anesim::compiler {

/// A buffer stays as it is if a view of it, or its shape for the caller, cuts across its channels.
void choose_channels_last(Network& network);

}  // namespace anesim::compiler
