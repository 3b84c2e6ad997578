// Rewrites a graph so that `choose_views` can remove more of its traffic. No output changes a bit.
//
// Where several attention heads share one right-hand matrix, they become rows of one product, so
// that the matrix is read once. For %k of 1x1x64x256, repeated for the 4 heads of %q of 1x4x1x64:
//
//   %r = expand %k shape=[1,4,64,256]      %rows = reshape %q shape=[1,1,4,64]
//   %y = matmul %q %r                  =>  %one = slice %r axis=1 start=0 count=1 step=4
//                                          %p = matmul %rows %one
//                                          %y = reshape %p shape=[1,4,1,256]
//
// A concat can be elided only if all its parts are written in place. So in a concat that is a graph
// output, each part that has to be stored elsewhere, such as a graph input, gets a copy of its own.
// Only those parts are then copied, and not the whole concat.
#pragma once

#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler {

Graph rewrite_for_views(const Graph& given, Remarks& remarks);

}  // namespace anesim::compiler
