// Cuts a sparse matrix into blocks of rows, and encodes them.
//
// A block keeps only the columns in which it has non-zeros, rounded out to whole DRAM bursts of the
// input. Those columns are closed up, and then cut into tiles. So no tile is empty, and each reads
// only the input that it needs.
//
// Take bursts of 4 columns, and a block with non-zeros in columns 1, 6 and 21. It keeps columns 0
// to 7 and 20 to 23, which are two runs. Its tile is 12 wide, with non-zeros in columns 1, 6 and 9.
#pragma once

#include <functional>

#include "anesim/base/sparse_matrix.hpp"
#include "anesim/isa/descriptor/task.hpp"
#include "anesim/isa/formats/codec.hpp"

namespace anesim::compiler {

/// What the buffers on chip hold, and what transfers cost.
struct BlockLimits {
  int64_t rows = 1;
  int64_t columns = 1;
  Bytes chunk;
  int64_t cores = 1;
  int64_t burst_columns = 1;  ///< The rows of the input that one burst holds.
  Bytes column;               ///< The input's bytes for each column that is kept.
  Bytes tile_overhead;        ///< What DRAM could move while a transfer starts.
};

struct RowBlock {
  int64_t first_row = 0;
  int64_t rows = 0;
  std::vector<isa::ChannelRun> runs;
  int64_t depth = 0;  ///< The columns that are kept.
  int64_t depth_tile = 0;
  std::vector<isa::EncodedTile> tiles;
  std::vector<isa::CoreLoads> loads;
};

/// The blocks cover every row, in order. Refuses limits that the format's smallest tile is beyond.
void for_each_row_block(const SparseMatrix& matrix, const isa::WeightFormat& format,
                        const BlockLimits& limits, const std::function<void(RowBlock)>& visit);

}  // namespace anesim::compiler
