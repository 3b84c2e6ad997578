#include "anesim/compiler/emit/chunks.hpp"

#include "anesim/isa/descriptor/grid.hpp"

namespace anesim::compiler {
namespace {

/// Codecs see weights as a matrix, with a row for each output channel of each convolution group.
isa::MatrixTile matrix_tile(const isa::Dims& shape, const isa::Box& box) {
  const int64_t taps = shape[3] * shape[4];
  isa::MatrixTile tile{{}, box.origin[2] * taps, box.extent[2] * taps};
  for (int64_t group = box.origin[0]; group < box.origin[0] + box.extent[0]; ++group) {
    for (int64_t channel = 0; channel < box.extent[1]; ++channel)
      tile.rows.push_back(group * shape[1] + box.origin[1] + channel);
  }
  return tile;
}

}  // namespace

/// Encodes the tiles of one layer's weights, or only works out their sizes.
class ChunkWriter::Encoder {
 public:
  Encoder(const StoredWeights& weights, const isa::Dims& shape, bool data)
      // The size of a sparse tile depends on its values, so it is encoded even if its bytes are not
      // kept.
      : weights_(weights),
        shape_(shape),
        encodes_(weights.coded && (data || weights.is_sparse())) {}

  bool encodes() const { return encodes_; }

  /// The bytes are empty unless it `encodes`.
  std::pair<isa::EncodedSize, std::string> operator()(const isa::Box& box) {
    const isa::MatrixTile part = matrix_tile(shape_, box);
    if (!encodes_)
      return {isa::estimate_tile(weights_.format, part, weights_.pruning, weights_.dtype), ""};
    if (!matrix_) matrix_ = weights_.coded();
    isa::EncodedTile encoded = isa::encode_tile(weights_.format, *matrix_, part);
    const isa::EncodedSize size{Bytes(std::ssize(encoded.bytes)), encoded.values};
    return {size, std::move(encoded.bytes)};
  }

 private:
  const StoredWeights& weights_;
  isa::Dims shape_;
  bool encodes_;
  std::optional<isa::CodedMatrix> matrix_;
};

std::string ChunkWriter::add_shared_chunks(isa::Task& task, isa::Operand& operand,
                                           const StoredWeights& weights, isa::Constant& constant) {
  Encoder encode(weights, operand.shape, data_);
  std::string bytes;
  for (const isa::Tile& tile : isa::kernel_tiles(task)) {
    const isa::Box box = isa::stored_box(task, operand, tile);
    const auto [entry, is_new] = chunks_.try_emplace({&weights, {box.origin, box.extent}});
    isa::Chunk& chunk = entry->second;
    if (is_new) {
      const auto [size, encoded] = encode(box);
      if (data_) bytes += encoded;
      chunk = {constant.address + constant.size, size.bytes, isa::volume(box.extent), size.values};
      constant.size += size.bytes;
      count(chunk, task, weights);
    }
    operand.chunks.push_back(chunk);
  }
  return bytes;
}

std::string ChunkWriter::add_expert_chunks(isa::Task& task, isa::Operand& operand,
                                           const StoredWeights& weights, isa::Constant& constant) {
  Encoder encode(weights, operand.shape, data_);
  isa::Routing& routing = task.routing;
  std::vector<std::string> experts(data_ ? routing.experts : 0);
  std::vector<isa::Chunk> first;
  Bytes size;
  for (const isa::Tile& tile : isa::kernel_tiles(task)) {
    isa::Box box = isa::stored_box(task, operand, tile);
    if (box.origin[0] > 0) break;
    isa::Chunk& chunk =
        first.emplace_back(isa::Chunk{constant.address + size, {}, isa::volume(box.extent)});
    for (; box.origin[0] < (encode.encodes() ? routing.experts : 1); ++box.origin[0]) {
      const auto [own, encoded] = encode(box);
      chunk.size = std::max(chunk.size, own.bytes);
      chunk.values = std::max(chunk.values, own.values);
      if (!data_) continue;
      experts[box.origin[0]].resize(size.count);
      experts[box.origin[0]] += encoded;
    }
    size += chunk.size;
  }
  routing.stride =
      Bytes(round_up(size.count, std::max<int64_t>(program_.target.dram.row_alignment.count,
                                                   size_of(operand.dtype))));
  constant.size = routing.stride * routing.experts;
  for (int64_t group = 0; group < task.region.extent[isa::kG]; ++group) {
    for (isa::Chunk chunk : first) {
      chunk.address = chunk.address + routing.stride * group;
      count(operand.chunks.emplace_back(chunk), task, weights);
    }
  }
  for (std::string& bytes : experts) bytes.resize(routing.stride.count);
  return join(experts, "");
}

void ChunkWriter::count(const isa::Chunk& chunk, const isa::Task& task,
                        const StoredWeights& weights) {
  program_.layers[task.layer].weight_bytes += chunk.size;
  if ((weights_counted_[&weights] += chunk.weights) > element_count(weights.layout.shape)) return;
  program_.weight_bytes += chunk.size;
  program_.compulsory_bytes += chunk.size;
}

void ChunkWriter::add_chunks(isa::Task& task, const StoredWeights& weights,
                             const std::string& name) {
  isa::Operand& operand = *std::ranges::find(task.operands, isa::Role::kernel, &isa::Operand::role);
  if (data_ && !weights.coded)
    refuse(
        "the weight '{}' has no values; use a model that has its weights, or add --random SEED for "
        "seeded ones",
        name);
  isa::Constant constant{
      name, Address(round_up(program_.dram_size.count, program_.target.dram.row_alignment.count))};
  operand.chunks.clear();
  const std::string bytes = task.is_routed() ? add_expert_chunks(task, operand, weights, constant)
                                             : add_shared_chunks(task, operand, weights, constant);
  program_.dram_size = constant.address + constant.size - Address(0);
  if (program_.dram_size > program_.target.dram.size)
    refuse("with the encoded weight '{}' the program needs {} of DRAM; raise dram.size", name,
           program_.dram_size);
  if (constant.size == Bytes(0)) return;
  if (data_) constant.data = Storage::copy_of(bytes);
  program_.constants.push_back(std::move(constant));
}

}  // namespace anesim::compiler
