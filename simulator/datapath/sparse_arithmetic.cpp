#include "anesim/simulator/datapath/sparse_arithmetic.hpp"

#include "anesim/isa/formats/codec.hpp"

namespace anesim::simulator {

void multiply_sparse(const TaskTile& tile, TileAccess& access, TileValues& input,
                     TileValues& sums) {
  const isa::Numerics& numerics = access.numerics();
  const int64_t width = tile.part.out.extent[isa::kW];
  const int64_t depth = tile.part.depth_extent;
  const std::vector<isa::TileEntry> entries = isa::decode_entries(
      isa::parse_cached(tile.task.find(isa::Role::kernel)->format),
      access.read_bytes(tile, isa::Role::kernel), tile.part.out.extent[isa::kC], depth);
  std::vector<Half> halves(entries.size());
  std::ranges::transform(entries, halves.begin(), &isa::TileEntry::value);
  std::vector<float> values(entries.size());
  widen_halves(reinterpret_cast<const std::byte*>(halves.data()), values,
               {numerics.nan, numerics.mac_subnormals});

  // The vector code works on whole vectors of positions, and what lies beyond `width` is discarded.
  access.read_multiplicand(tile, isa::Role::in0, input);
  std::vector<float> padded(input.values().begin(), input.values().end());
  padded.resize(padded.size() + kPositionMultiple);
  std::vector<float> row_sums(round_up(width, kPositionMultiple));
  if (isa::starts_sum(tile.part)) std::ranges::fill(sums.values(), 0.0F);

  // The radix4 accumulator rounds each group of columns together, so it must see their zeros too.
  const int64_t group = numerics.accumulator == isa::Accumulator::radix4 ? isa::kRadix : 1;
  std::vector<float> weights;
  std::vector<int64_t> offsets;
  for (std::size_t next = 0; next < entries.size();) {
    const int64_t row = entries[next].row;
    weights.clear();
    offsets.clear();
    for (int64_t end = 0; next < entries.size() && entries[next].row == row; ++next) {
      const int64_t column = entries[next].column;
      if (column >= end) {
        const int64_t first = column - column % group;
        end = std::min(first + group, depth);
        for (int64_t each = first; each < end; ++each) offsets.push_back(each * width);
        weights.resize(offsets.size());
      }
      weights[weights.size() - (end - column)] = values[next];
    }
    const std::span<float> own = sums.values().subspan(row * width, width);
    std::ranges::copy(own, row_sums.begin());
    accumulate_emulated(
        {weights.data(), padded.data(), offsets, row_sums.data(), 1, std::ssize(row_sums)},
        numerics);
    std::copy_n(row_sums.begin(), width, own.begin());
  }
}

}  // namespace anesim::simulator
