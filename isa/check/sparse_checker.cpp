#include "anesim/isa/check/sparse_checker.hpp"

#include "anesim/isa/descriptor/grid.hpp"

namespace anesim::isa {
namespace {

void check_runs(const Operand& input) {
  if (input.runs.empty() || input.runs[0].first != 0 || input.pieces.size() != 1 || !input.staged())
    refuse("its in0 must be staged, and have one piece and runs from channel 0 on");
  const Piece& piece = input.pieces[0];
  Dims extent = input.shape;
  extent[kC] = piece.box.extent[kC];
  if (piece.box != Box{{}, extent} || piece.wrap != Wrap{})
    refuse("the piece of its in0 must hold all of the input, and not wrap");
  for (std::size_t i = 0; i < input.runs.size(); ++i) {
    const auto [first, source] = input.runs[i];
    const int64_t end = i + 1 < input.runs.size() ? input.runs[i + 1].first : input.shape[kC];
    if (end <= first || source + end - first > extent[kC])
      refuse("run {} of its in0 is empty, or leaves the piece", i);
  }
}

void check_matrix(const Task& task, const Operand& matrix, const Target& target) {
  const int64_t tiles = kernel_tile_count(task);
  if (std::ssize(matrix.chunks) != tiles || std::ssize(task.loads) != tiles)
    refuse("it needs a chunk and a load for each of its {} tiles", tiles);
  const int64_t largest = std::ranges::max(matrix.chunks, {}, &Chunk::size).size.count;
  if (matrix.dtype != DType::u8 || matrix.shape != Dims{1, 1, tiles, 1, largest} ||
      WeightFormat::parse(matrix.format).kind() != WeightFormat::Kind::sparse)
    refuse("its kernel must be u8 of shape 1,1,{},1,{}, in a sparse format", tiles, largest);
  for (int64_t i = 0; i < tiles; ++i) {
    const Chunk& chunk = matrix.chunks[i];
    const auto& [nonzeros, longest_row] = task.loads[i];
    int64_t all = 0;
    for (const int64_t count : nonzeros) all = checked_add(all, count);
    if (std::ssize(nonzeros) != target.engine.cores || all > chunk.values || longest_row > all ||
        chunk.size == Bytes(0) || chunk.values > chunk.size.count)
      refuse("load {} needs a count for each core, of values that its chunk has", i);
  }
}

}  // namespace

void check_sparse_parts(const Program& program, const Task& task) {
  const bool is_sparse = task.form() == Form::sparse;
  for (const Operand& operand : task.operands) {
    if (!operand.runs.empty() && (!is_sparse || operand.role != Role::in0))
      refuse("only the in0 of a sparse product has runs");
    if (is_sparse && (operand.blocks != Blocks{} || operand.reading != Affine{}))
      refuse("a sparse product has neither blocks nor quantised operands");
  }
  if (!is_sparse) {
    if (!task.loads.empty()) refuse("only a sparse product has loads");
    return;
  }
  const Dims& extent = task.region.extent;
  if (extent[kN] * extent[kG] * extent[kH] != 1 || task.tile[kC] != extent[kC])
    refuse("a sparse product has only channels and a width, and does not tile its channels");
  if (task.find(Role::in0)->dtype != DType::f16 || task.find(Role::in0)->shape[kW] < extent[kW])
    refuse("its in0 must be f16, and as wide as its region");
  check_runs(*task.find(Role::in0));
  check_matrix(task, *task.find(Role::kernel), program.target);
}

}  // namespace anesim::isa
