#include "anesim/base/file.hpp"
#include "anesim/isa/cost/cost.hpp"
#include "anesim/traces/writers/writers.hpp"

namespace anesim::traces {
namespace {

class DramTraceWriter final : public Sink {
 public:
  DramTraceWriter(TraceScope scope, const std::filesystem::path& path)
      : scope_(std::move(scope)), burst_(scope_.program.target.dram.burst.count), file_(path) {}

  void job(const JobEvent& event) override {
    if (event.cost.dram == Bytes(0) || !scope_.has_task(event.task)) return;
    const isa::Task& task = scope_.program.tasks[event.task];
    const isa::Grid grid(task);
    const isa::Tile tile = grid.tile(event.job.step);
    verb_ = event.job.stage == isa::Stage::output ? "ST" : "LD";
    for (const isa::Operand& operand : task.operands) {
      if (!grid.moves(operand, event.job)) continue;
      if (!operand.chunks.empty()) {
        const isa::Chunk& chunk = isa::chunk_of(task, operand, tile);
        if (chunk.size > Bytes(0)) add_region({chunk.address, chunk.size});
      }
      const isa::Box box = isa::stored_box(task, operand, tile);
      isa::for_each_piece(operand, box, [&](const isa::Piece& piece) {
        if (piece.space != isa::Space::dram) return;
        isa::for_each_block(piece, box, [&](const isa::Block& block) {
          const isa::Region region(block, size_of(operand.dtype));
          const isa::Target& target = scope_.program.target;
          if (isa::compressed_share(operand, target) == 1) return add_region(region);
          // A compressed block is packed from the start of its place.
          add_region({Address(region.start().value / burst_ * burst_),
                      isa::dram_bytes(operand, region, target)});
        });
      });
    }
  }

  void finish(const Result& /*result*/) override { file_.commit(); }

 private:
  void add_region(const isa::Region& region) {
    for (int64_t i = 0; i < region.repeats(); ++i) {
      next_ = 0;
      add_runs(region.start().value, region.run().count, region.loops());
    }
  }

  /// Runs come in rising order, and neighbours may share a burst.
  void add_runs(int64_t start, int64_t size, std::span<const isa::RegionLoop> loops) {
    if (loops.empty()) {
      for (next_ = std::max(next_, start / burst_ * burst_); next_ < start + size; next_ += burst_)
        file_.write(fmt::format("{} {:#x}\n", verb_, next_));
      return;
    }
    for (int64_t i = 0; i < loops.back().count; ++i)
      add_runs(start + i * loops.back().stride, size, loops.first(loops.size() - 1));
  }

  TraceScope scope_;
  int64_t burst_;
  OutputFile file_;
  std::string_view verb_;
  int64_t next_ = 0;  ///< The first burst of the region that has not been written.
};

}  // namespace

std::unique_ptr<Sink> dram_trace_writer(const TraceScope& scope,
                                        const std::filesystem::path& path) {
  return std::make_unique<DramTraceWriter>(scope, path);
}

}  // namespace anesim::traces
