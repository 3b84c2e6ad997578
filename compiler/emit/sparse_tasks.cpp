#include "anesim/compiler/emit/sparse_tasks.hpp"

#include <cmath>

#include "anesim/compiler/emit/row_blocks.hpp"
#include "anesim/compiler/ir/stored_weights.hpp"
#include "anesim/isa/cost/cost.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::compiler {
namespace {

constexpr int64_t kHalfBytes = 2;

/// The staging buffers of one operand, which keep their place from task to task.
struct SparseBuffers {
  isa::Space space = isa::Space::sram;
  Address address;
  Bytes each;
  int64_t slots = 2;
  int64_t used = 0;  ///< The tiles that have passed through them.
};

class SparseEmitter {
 public:
  SparseEmitter(const SparseLayer& sparse, isa::Program& program)
      : sparse_(sparse),
        matrix_(*sparse.node.matrix),
        program_(program),
        target_(program.target),
        width_(sparse.node.size() / matrix_.rows()),
        constant_{sparse.node.name,
                  Address(round_up(program.dram_size.count, target_.dram.row_alignment.count))} {
    divide_memory();
  }

  void run(const std::function<void(isa::Task)>& add_task) {
    const Bytes column(width_ * kHalfBytes);
    const BlockLimits limits{
        .rows = buffers_[isa::Role::out].each.count / (width_tile_ * kHalfBytes),
        .columns = buffers_[isa::Role::in0].each.count / (width_tile_ * kHalfBytes),
        .chunk = buffers_[isa::Role::kernel].each,
        .cores = target_.engine.cores,
        .burst_columns = ceil_div(target_.dram.burst.count, column.count),
        .column = column,
        .tile_overhead = Bytes(std::llround((isa::dram_latency(target_).real() +
                                             static_cast<double>(target_.engine.task_overhead)) *
                                            target_.dram_bytes_per_cycle()))};
    const int64_t first_task = std::ssize(program_.tasks);
    for_each_row_block(matrix_, sparse_.node.weights->format, limits,
                       [&](RowBlock block) { add_task(task_of(std::move(block))); });
    for (const isa::Role role : all_of<isa::Role>()) {
      const SparseBuffers& buffers = buffers_[role];
      if (buffers.space != isa::Space::sram || largest_[role] == Bytes(0)) continue;
      for (int64_t slot = 0; slot < buffers.slots; ++slot) {
        program_.allocations.push_back({sparse_.node.name, isa::Placement::staging,
                                        isa::Space::sram, buffers.address + buffers.each * slot,
                                        largest_[role], first_task,
                                        std::ssize(program_.tasks) - 1});
      }
    }
    record_traffic();
    if (sparse_.data) constant_.data = Storage::copy_of(bytes_);
    program_.constants.push_back(std::move(constant_));
  }

 private:
  /// The input gets half of SRAM, and the partial sums and the output a quarter each.
  void divide_memory() {
    const isa::Task task{.op = isa::Opcode::sparse_product};
    const isa::Space space =
        isa::unit_model(task, target_).staging_space(isa::Role::kernel, target_);
    const int64_t word = target_.sram.bank_width.count * kHalfBytes;
    const int64_t eighth =
        target_.sram.size.count / (space == isa::Space::sram ? 16 : 8) / word * word;
    const auto at = [&](int64_t eighths) { return Address(eighths * eighth); };
    buffers_[isa::Role::in0] = {isa::Space::sram, at(0), Bytes(2 * eighth)};
    buffers_[isa::Role::partial] = {isa::Space::sram, at(4), Bytes(2 * eighth), 1};
    buffers_[isa::Role::out] = {isa::Space::sram, at(6), Bytes(eighth)};
    buffers_[isa::Role::kernel] =
        space == isa::Space::sram
            ? SparseBuffers{space, at(8), Bytes(4 * eighth)}
            : SparseBuffers{space, Address(0), Bytes(program_.capacity(space).count / 2)};

    // A wide input is cut too, so that a tile can have at least as many rows as columns of it.
    const int64_t positions = isa::array_model(target_).full_pass(task, target_).positions;
    auto most = static_cast<int64_t>(std::sqrt(eighth / kHalfBytes));
    if (most > positions) most -= most % positions;
    width_tile_ = std::max<int64_t>(std::min({width_, most, target_.envelope.max_width}), 1);
  }

  /// `tiles` of the operand pass through its buffers in this task.
  void stage(isa::Task& task, isa::Operand operand, int64_t tiles) {
    SparseBuffers& buffers = buffers_[operand.role];
    const isa::Dims shape = isa::slot_shape(task, operand);
    const int64_t element = size_of(operand.dtype);
    operand.slots = buffers.slots;
    operand.first_slot = std::exchange(buffers.used, buffers.used + tiles) % buffers.slots;
    operand.slot_stride = buffers.each;
    operand.staging = {
        buffers.space, buffers.address, {{}, shape}, {0, 0, shape[isa::kW] * element, 0, element}};
    largest_[operand.role] = std::max(largest_[operand.role], Bytes(isa::volume(shape) * element));
    task.operands.push_back(std::move(operand));
  }

  isa::Piece dense_piece(Address address, int64_t rows) const {
    return {isa::Space::dram,
            address,
            {{}, {1, 1, rows, 1, width_}},
            {0, 0, width_ * kHalfBytes, 0, kHalfBytes}};
  }

  isa::Operand add_chunks(const RowBlock& block) {
    isa::Operand matrix{.role = isa::Role::kernel,
                        .dtype = DType::u8,
                        .shape = {1, 1, std::ssize(block.tiles), 1, 1},
                        .format = sparse_.node.weights->format.name()};
    for (const isa::EncodedTile& tile : block.tiles) {
      const int64_t done = std::ssize(matrix.chunks) * block.depth_tile;
      const Bytes size(std::ssize(tile.bytes));
      matrix.chunks.push_back({constant_.address + constant_.size, size,
                               block.rows * std::min(block.depth_tile, block.depth - done),
                               tile.values});
      matrix.shape[isa::kW] = std::max(matrix.shape[isa::kW], size.count);
      constant_.size += size;
      if (sparse_.data) bytes_ += tile.bytes;
    }
    program_.dram_size = constant_.address + constant_.size - Address(0);
    if (program_.dram_size > target_.dram.size)
      refuse("as {}, the matrix needs more than the {} of dram.size; try --weight-format auto",
             matrix.format, target_.dram.size);
    return matrix;
  }

  isa::Task task_of(RowBlock block) {
    isa::Task task{.layer = sparse_.layer,
                   .op = isa::Opcode::sparse_product,
                   .region = {{0, 0, block.first_row, 0, 0}, {1, 1, block.rows, 1, width_}},
                   .tile = {1, 1, block.rows, 1, width_tile_},
                   .depth = block.depth,
                   .depth_tile = block.depth_tile,
                   .loads = std::move(block.loads)};
    for (std::size_t i = 0; i < block.runs.size(); ++i) {
      const int64_t end = i + 1 < block.runs.size() ? block.runs[i + 1].first : block.depth;
      read_.emplace_back(block.runs[i].source, block.runs[i].source + end - block.runs[i].first);
    }
    const int64_t across = ceil_div(width_, width_tile_);
    const int64_t deep = std::ssize(block.tiles);
    stage(task,
          {.role = isa::Role::in0,
           .shape = {1, 1, block.depth, 1, width_},
           .pieces = {dense_piece(sparse_.x, matrix_.columns())},
           .runs = std::move(block.runs)},
          across * deep);
    stage(task, add_chunks(block), deep == 1 ? 1 : across * deep);
    const isa::Dims outputs{1, 1, matrix_.rows(), 1, width_};
    if (deep > 1)
      stage(task, {.role = isa::Role::partial, .dtype = DType::f32, .shape = outputs}, across);
    stage(task,
          {.role = isa::Role::out,
           .shape = outputs,
           .pieces = {dense_piece(sparse_.y, matrix_.rows())}},
          across);
    return task;
  }

  /// The compulsory traffic is the matrix, the output, and the part of the input that is read.
  void record_traffic() {
    std::ranges::sort(read_);
    int64_t rows = matrix_.rows();
    int64_t reached = 0;
    for (const auto& [first, end] : read_) {
      rows += std::max<int64_t>(end - std::max(first, reached), 0);
      reached = std::max(reached, end);
    }
    isa::LayerInfo& info = program_.layers[sparse_.layer];
    info.weight_format = sparse_.node.weights->format.name();
    info.weight_bytes = constant_.size;
    program_.weight_bytes += constant_.size;
    program_.compulsory_bytes += constant_.size + Bytes(rows * width_ * kHalfBytes);
  }

  const SparseLayer& sparse_;
  const SparseMatrix& matrix_;
  isa::Program& program_;
  const isa::Target& target_;
  int64_t width_;
  int64_t width_tile_ = 1;
  EnumArray<isa::Role, SparseBuffers> buffers_;
  EnumArray<isa::Role, Bytes> largest_;  ///< The most that a tile has put in one buffer.
  isa::Constant constant_;
  std::string bytes_;
  std::vector<std::pair<int64_t, int64_t>> read_;  ///< The rows of the input that each run reads.
};

}  // namespace

void emit_sparse_tasks(const SparseLayer& sparse, isa::Program& program,
                       const std::function<void(isa::Task)>& add_task) {
  within(sparse.node.name, [&] { SparseEmitter(sparse, program).run(add_task); });
}

}  // namespace anesim::compiler
