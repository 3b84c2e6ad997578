// Writes the tasks of a sparse product: one for each block of rows. They have all of SRAM and of
// weight memory to themselves, and their chunks go after everything else in DRAM.
#pragma once

#include "anesim/compiler/ir/graph.hpp"

namespace anesim::compiler {

struct SparseLayer {
  const Node& node;
  int64_t layer = 0;  ///< Its index among the program's layers.
  Address x;          ///< The input and the output are dense, and in fp16.
  Address y;
  bool data = false;  ///< Whether the program gets the chunks' bytes, and not only their sizes.
};

/// `add_task` gives a task its waits, and appends it to the program.
void emit_sparse_tasks(const SparseLayer& sparse, isa::Program& program,
                       const std::function<void(isa::Task)>& add_task);

}  // namespace anesim::compiler
