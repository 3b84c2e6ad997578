#include "anesim/compiler/emit/row_blocks.hpp"

#include <cmath>
#include <numeric>

#include "anesim/base/progress.hpp"
#include "anesim/isa/formats/plan.hpp"
#include "anesim/isa/target/target.hpp"

namespace anesim::compiler {
namespace {

class BlockCutter {
 public:
  BlockCutter(const SparseMatrix& matrix, const isa::WeightFormat& format,
              const BlockLimits& limits)
      : matrix_(matrix), format_(format), limits_(limits) {
    // A cut through the groups of the radix4 accumulator would change the sums. One through the
    // format's own blocks would only waste bytes, so those count if they fit.
    column_granule_ = round_up(std::min(limits.burst_columns, limits.columns / 2 + 1), isa::kRadix);
    for (const isa::Level& level : format.plan().levels) {
      if (level.index == isa::LevelIndex::i && level.divisor <= limits.rows)
        row_granule_ = std::max(row_granule_, level.divisor);
      if (level.index == isa::LevelIndex::j &&
          std::lcm(column_granule_, level.divisor) <= limits.columns)
        column_granule_ = std::lcm(column_granule_, level.divisor);
    }
    if (limits.rows < 1 || column_granule_ > limits.columns)
      refuse("SRAM is too small for a tile of a sparse product; raise sram.size");
  }

  /// A block from `first_row` on that has about `nonzeros`, or fewer if they do not fit.
  RowBlock block_at(int64_t first_row, int64_t nonzeros) const {
    const std::span<const MatrixEntry> rest = entries_in(first_row, matrix_.rows());
    int64_t rows = limits_.rows;
    if (nonzeros < std::ssize(rest)) rows = std::min(rows, rest[nonzeros].row - first_row);
    for (int64_t columns = limits_.columns;;) {
      rows =
          std::min(std::max(rows - rows % row_granule_, row_granule_), matrix_.rows() - first_row);
      RowBlock block{first_row, rows};
      if (encode(block, columns)) return block;
      if (rows > row_granule_) {
        rows /= 2;
      } else if ((columns = block.depth_tile / 2) < column_granule_) {
        refuse(
            "a tile of {} does not fit the {} that the target has for it; raise "
            "engine.kernel_memory",
            format_.name(), limits_.chunk);
      }
    }
  }

  /// Large blocks start fewer transfers and read the input less often. Small ones have shorter
  /// coordinates and less padding. This tries sizes on a few samples, and gives the cheapest.
  int64_t best_size() const {
    const std::span<const MatrixEntry> all = matrix_.entries();
    constexpr int64_t kSamples = 3;
    const int64_t most = std::max<int64_t>(std::min(limits_.chunk.count / 4, std::ssize(all)), 1);
    std::pair<double, int64_t> best{HUGE_VAL, most};
    for (int64_t size = most; !all.empty() && size > 0 && size >= best.second / 8; size /= 2) {
      double bytes = 0;
      Shape nonzeros;
      for (int64_t sample = 0; sample < kSamples; ++sample) {
        const int64_t row = all[(std::ssize(all) - size) * (2 * sample + 1) / (2 * kSamples)].row;
        const RowBlock block = block_at(row - row % row_granule_, size);
        bytes += (limits_.column * block.depth).real();
        for (const isa::EncodedTile& tile : block.tiles)
          bytes += static_cast<double>(tile.bytes.size()) + limits_.tile_overhead.real();
        nonzeros.push_back(std::ssize(entries_in(block.first_row, block.first_row + block.rows)));
      }
      if (std::ranges::min(nonzeros) > 2 * size) break;  // Single rows are larger than this.
      // A size of which only a part fits would make every block try in vain first.
      size = std::clamp<int64_t>(std::ranges::max(nonzeros) * 5 / 4, 1, size);
      best = std::min(
          best, {bytes / static_cast<double>(std::reduce(nonzeros.begin(), nonzeros.end())), size});
    }
    return best.second;
  }

 private:
  std::span<const MatrixEntry> entries_in(int64_t first_row, int64_t end_row) const {
    const std::span<const MatrixEntry> all = matrix_.entries();
    return {std::ranges::lower_bound(all, first_row, {}, &MatrixEntry::row),
            std::ranges::lower_bound(all, end_row, {}, &MatrixEntry::row)};
  }

  void find_runs(std::span<const MatrixEntry> entries, RowBlock& block) const {
    std::vector<std::int32_t> granules;
    const auto granule = static_cast<std::int32_t>(column_granule_);
    for (const MatrixEntry& entry : entries) {
      if (granules.empty() || granules.back() != entry.column / granule)
        granules.push_back(entry.column / granule);
    }
    std::ranges::stable_sort(granules);
    granules.erase(std::unique(granules.begin(), granules.end()), granules.end());
    // Rows without a non-zero still need a task, which writes their zeros.
    if (granules.empty()) granules.push_back(0);
    for (std::size_t i = 0; i < granules.size(); ++i) {
      const int64_t source = granules[i] * column_granule_;
      if (i == 0 || granules[i] != granules[i - 1] + 1) block.runs.push_back({block.depth, source});
      block.depth += std::min(column_granule_, matrix_.columns() - source);
    }
  }

  isa::CoreLoads loads_of(std::span<const isa::TileEntry> entries) const {
    isa::CoreLoads loads{Shape(limits_.cores)};
    for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
      while (end < entries.size() && entries[end].row == entries[first].row) ++end;
      const auto length = static_cast<int64_t>(end - first);
      loads.nonzeros[entries[first].row % limits_.cores] += length;
      loads.longest_row = std::max(loads.longest_row, length);
    }
    return loads;
  }

  /// Fills in the block, in tiles of at most `columns`. Returns whether every tile fits.
  bool encode(RowBlock& block, int64_t columns) const {
    const std::span<const MatrixEntry> entries =
        entries_in(block.first_row, block.first_row + block.rows);
    find_runs(entries, block);
    const int64_t count = ceil_div(block.depth, columns - columns % column_granule_);
    block.depth_tile =
        std::min(round_up(ceil_div(block.depth, count), column_granule_), block.depth);

    std::vector<std::vector<isa::TileEntry>> tiles(ceil_div(block.depth, block.depth_tile));
    for (const auto& [row, column, value] : entries) {
      const Half rounded(static_cast<float>(value));
      if (static_cast<float>(rounded) == 0) continue;
      const isa::ChannelRun& run =
          std::ranges::upper_bound(block.runs, column, {}, &isa::ChannelRun::source)[-1];
      const int64_t kept = run.first + column - run.source;
      tiles[kept / block.depth_tile].push_back({static_cast<std::int32_t>(row - block.first_row),
                                                static_cast<std::int32_t>(kept % block.depth_tile),
                                                rounded});
    }
    for (int64_t i = 0; i < std::ssize(tiles); ++i) {
      const int64_t width = std::min(block.depth_tile, block.depth - i * block.depth_tile);
      auto encoded = isa::encode_entries(format_, block.rows, width, tiles[i], limits_.chunk);
      if (!encoded) return false;
      block.tiles.push_back(std::move(*encoded));
      block.loads.push_back(loads_of(tiles[i]));
    }
    return true;
  }

  const SparseMatrix& matrix_;
  const isa::WeightFormat& format_;
  const BlockLimits& limits_;
  int64_t row_granule_ = 1;
  int64_t column_granule_ = 1;
};

}  // namespace

void for_each_row_block(const SparseMatrix& matrix, const isa::WeightFormat& format,
                        const BlockLimits& limits, const std::function<void(RowBlock)>& visit) {
  const BlockCutter cutter(matrix, format, limits);
  const int64_t size = cutter.best_size();
  Phase phase("rows encoded", matrix.rows());
  for (int64_t row = 0; row < matrix.rows();) {
    phase.reach(row);
    RowBlock block = cutter.block_at(row, size);
    row += block.rows;
    visit(std::move(block));
  }
}

}  // namespace anesim::compiler
