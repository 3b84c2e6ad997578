// Forms cascades: runs of consecutive layers that execute interleaved, a band of rows at a time.
//
// A tensor that does not fit in SRAM is normally streamed, which means written to DRAM and read
// back. Within a cascade such a tensor, called an intermediate, never exists whole. Only its latest
// rows do, in a ring buffer in SRAM. Its placement is `chained` if each band is consumed as it is
// made, on the same unit, and `ring` if the consumer needs a halo or runs at the same time on
// another unit. The price is that small tasks use the units less well, and that the weights of all
// the layers must fit in weight memory together, apart from those that band_tasks.hpp reloads.
// bands.hpp shows how the layers interleave.
//
//   %x = input : f32 1x8x32x32                16 KiB in fp16
//   %a = conv %x %w1                          128 KiB: 64 channels, from a 1x1 window
//   %y = conv %a %w2 pads=[1,1,1,1]           16 KiB: 8 channels, from a 3x3 window
//
// With 140 KiB of SRAM, %a is over the 90% that resident tensors may take, and streaming it would
// move 256 KiB. In a cascade with a band of 4 rows, it needs only a ring of 6 rows of 4 KiB.
//
// There are three ways to choose the cascades. Each takes a schedule in which every group is a
// single layer, joins groups, and plans the intermediates. In the first two, `trial` says where
// each tensor would be without cascades, and a layer that has a pin stays single.
#pragma once

#include <vector>

#include "anesim/compiler/ir/remarks.hpp"
#include "anesim/compiler/schedule/plan/pins.hpp"
#include "anesim/compiler/schedule/plan/strategy.hpp"

namespace anesim::compiler {

/// Gives the intermediates of the cascade at `index` their placements and ring sizes.
void plan_intermediates(const Network& network, int index, Schedule& schedule);

/// The rule of Apple's compiler. A layer joins the group before it if the tensor between them would
/// be streamed, has no other reader and is no larger than SRAM, and if the bands cost less time
/// than the traffic that they save.
void chain_greedily(const Network& network, const std::vector<BufferPlan>& trial, const Pins& pins,
                    Schedule& schedule, Remarks& remarks, double sram_share = 1);

/// Finds, by dynamic programming, the cut of the layers into cascades with the least estimated
/// time. Its cascades may hold residual blocks, attention and tensors of any size.
void search_cascades(const Network& network, const std::vector<BufferPlan>& trial, const Pins& pins,
                     const Strategy& strategy, Schedule& schedule);

/// Forms exactly the `cascades` that the user pinned, or refuses with the reason.
void form_cascades(const Network& network, const std::vector<LayerGroup>& cascades,
                   Schedule& schedule);

}  // namespace anesim::compiler
