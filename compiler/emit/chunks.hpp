// Encodes compressed weights. Each tile becomes a chunk that can be decoded on its own, and the
// chunks go after everything else in DRAM.
#pragma once

#include <map>

#include "anesim/compiler/ir/stored_weights.hpp"
#include "anesim/isa/descriptor/program.hpp"

namespace anesim::compiler {

class ChunkWriter {
 public:
  /// If `data` is false, the chunks have their addresses and sizes but no bytes.
  ChunkWriter(isa::Program& program, bool data) : program_(program), data_(data) {}

  /// Gives a tiled task a chunk for each tile of its weights. Chunks that no earlier task has used
  /// are added to the program's constants and byte counts.
  void add_chunks(isa::Task& task, const StoredWeights& weights, const std::string& name);

 private:
  class Encoder;

  /// Both add to the operand's chunks and to the constant's size, and return the new bytes.
  std::string add_shared_chunks(isa::Task& task, isa::Operand& operand,
                                const StoredWeights& weights, isa::Constant& constant);
  /// Every expert gets the same layout, in which a chunk is as large as any expert's for that tile.
  std::string add_expert_chunks(isa::Task& task, isa::Operand& operand,
                                const StoredWeights& weights, isa::Constant& constant);
  void count(const isa::Chunk& chunk, const isa::Task& task, const StoredWeights& weights);

  /// The origin and the extent of a box of weights.
  using BoxKey = std::pair<isa::Dims, isa::Dims>;

  isa::Program& program_;
  bool data_;
  std::map<std::pair<const StoredWeights*, BoxKey>, isa::Chunk> chunks_;
  /// Layers that share a weight may tile it differently, so it can be stored several times. These
  /// counts let the program's totals include it only once.
  std::map<const StoredWeights*, int64_t> weights_counted_;
};

}  // namespace anesim::compiler
