// The array as it multiplies a sparse matrix. A tile's rows go to the cores in turn. Each core
// takes a non-zero in a cycle for each output channel that it advances at once, and multiplies it
// into as many columns of the input as it has positions. The tile ends with its busiest core.
//
// Take 2 cores of 4 channels, a vector, and rows with 20, 2, 20 and 2 non-zeros. The first core has
// 40 of them, which is 10 cycles of its lanes. But a row is summed in order, by one lane, so the
// tile takes 20 cycles.
#include <numeric>

#include "anesim/isa/descriptor/limits.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::isa {
namespace {

struct MatrixWork {
  int64_t terms = 0;   ///< The values that the cores multiply into one column of the input.
  int64_t cycles = 0;  ///< Their time.
};

/// `tile` may span several chunks, as when a report asks about a whole task.
MatrixWork work_of(const Task& task, const Tile& tile, const Target& target) {
  const ArrayModel& array = array_model(target);
  const int64_t lanes = std::max<int64_t>(
      array.multipliers(target) / target.engine.cores / array.full_pass(task, target).positions, 1);
  const int64_t channels = std::min(lanes, array.full_pass(task, target).channels);
  const std::vector<Chunk>& chunks = task.find(Role::kernel)->chunks;
  MatrixWork work;
  for (int64_t i = tile.depth_origin / task.depth_tile;
       i * task.depth_tile < tile.depth_origin + tile.depth_extent; ++i) {
    const auto& [nonzeros, longest_row] = task.loads[i];
    const int64_t all = std::reduce(nonzeros.begin(), nonzeros.end());
    // The zeros that a format stores, as in a block, are taken to be spread evenly.
    const int64_t padding = target.engine.zero_skipping ? 0 : chunks[i].values - all;
    const int64_t busiest = std::ranges::max(nonzeros) + ceil_div(padding, target.engine.cores);
    work.terms += all + padding;
    work.cycles += std::max(ceil_div(busiest, channels), longest_row);
  }
  return work;
}

class SparseProduct final : public UnitModel {
 public:
  Cycles cycles(const Task& task, const Tile& tile, const Target& target) const override {
    return whole_cycles(static_cast<double>(work_of(task, tile, target).cycles) *
                        static_cast<double>(rounds(task, tile, target)));
  }

  int64_t operations(const Task& task, const Tile& tile, const Target& target) const override {
    return work_of(task, tile, target).terms * tile.out.extent[kW];
  }

  double reads(const Task& task, Role role, const Tile& tile, const Target& target) const override {
    if (role == Role::kernel) return static_cast<double>(rounds(task, tile, target));
    return static_cast<double>(work_of(task, tile, target).terms) /
           static_cast<double>(tile.depth_extent);
  }

  std::vector<InnerLoop> inner_loops(const Task& task, const Tile& tile,
                                     const Target& target) const override {
    const int64_t positions = array_model(target).full_pass(task, target).positions;
    return {{"Q", rounds(task, tile, target)},
            {"KC", work_of(task, tile, target).cycles},
            {"K", std::min(tile.out.extent[kC], target.engine.cores), "cores"},
            {"Q", std::min(tile.out.extent[kW], positions), "Y"}};
  }

  int64_t depth_multiple(const Task& task, const Target& target) const override {
    return array_model(target).depth_multiple(task, target);
  }

  Space staging_space(Role role, const Target& target) const override {
    return role == Role::kernel ? array_model(target).staging_space(role, target) : Space::sram;
  }

  void count(const Task& /*task*/, int64_t operations, const Target& /*target*/,
             Counters& counters) const override {
    counters[Counter::macs] += operations;
  }

  /// This is the array in another mode, so the array's model has its energy, area and advice.
  void add_energy(const Counters& /*counters*/, const Target& /*target*/,
                  Energy& /*picojoules*/) const override {}
  UnitArea area(const Target& /*target*/) const override { return {}; }
  UnitAdvice advice() const override { return {}; }

 private:
  static int64_t rounds(const Task& task, const Tile& tile, const Target& target) {
    return ceil_div(tile.out.extent[kW], array_model(target).full_pass(task, target).positions);
  }
};

}  // namespace

const UnitModel& sparse_product() {
  static constexpr SparseProduct kModel;
  return kModel;
}

}  // namespace anesim::isa
