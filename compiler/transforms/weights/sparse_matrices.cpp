#include "anesim/compiler/transforms/weights/sparse_matrices.hpp"

#include "anesim/compiler/ir/stored_weights.hpp"

namespace anesim::compiler {
namespace {

NodeId expanded_product(Builder& b, const Node& node, const isa::Target& target, bool stays_fp16) {
  const SparseMatrix& matrix = *node.matrix;
  const Bytes dense(matrix.rows() * matrix.columns() * size_of(DType::f16));
  const Bytes memory = target.dram.installed > Bytes(0)
                           ? std::min(target.dram.installed, target.dram.size)
                           : target.dram.size;
  if (dense > memory) {
    refuse("as a dense matrix its {} non-zeros would take {} ({} bytes), and {} has {}; {}",
           matrix.entries().size(), dense, dense.count, target.name, memory,
           target.weights.decoders[isa::Decoder::sparse]
               ? "use a sparse format, such as --weight-format csr"
               : "it has no sparse decoder, so add sparse to weights.decoders, or use --target "
                 "research");
  }
  const Constant values =
      Constant::deferred([shared = node.matrix] { return shared->dense(DType::f32); });
  return dense_product(b, {DType::f32, {matrix.rows(), matrix.columns()}},
                       values.as_generated(stays_fp16), node.inputs[0]);
}

NodeId store_matrix(Builder& b, Node node, const WeightChoice& choice, const isa::Target& target,
                    Remarks& remarks) {
  const SparseMatrix& matrix = *node.matrix;
  if (choice.pruning && choice.pruning->density() < 1)
    refuse("--prune applies to a network's weights, and not to a sparse matrix");
  StoredWeights stored{.layout = {{matrix.rows(), matrix.columns()}}, .streamed = true};
  const bool is_chosen = !choice.format.empty() && choice.format != kAutoFormat;
  if (!choice.number_format())
    stored.format = isa::WeightFormat::parse(is_chosen ? choice.format : "csr");
  if (stored.format.kind() != isa::WeightFormat::Kind::sparse)
    return expanded_product(b, node, target, false);
  if (target.weights.decoders[stored.format.decoder()]) {
    if (choice.activations)
      refuse(
          "a sparse product multiplies in fp16; --activation-format needs a dense --weight-format");
    node.weights = std::make_shared<const StoredWeights>(std::move(stored));
    return b.append(std::move(node));
  }
  const Bytes dense(matrix.rows() * matrix.columns() * size_of(DType::f16));
  const std::string_view decoder = name_of(stored.format.decoder());
  const Remarks::Detail why{
      fmt::format("{} has no {} decoder, so the matrix is expanded to {} of dense fp16",
                  target.name, decoder, dense),
      fmt::format("add {} to weights.decoders, or use --target research", decoder), dense};
  // A format that was asked for in vain gets a warning that quotes this remark.
  if (choice.format.empty()) remarks.warn(fmt::format("{}; {}", why.message, why.remedy));
  remarks.missed("expanded", {node.name}, why);
  return expanded_product(b, node, target, true);
}

}  // namespace

NodeId dense_product(Builder& b, const Type& type, const Constant& matrix, NodeId x) {
  const NodeId weights = b.swap_last_axes(b.constant(type, matrix));
  if (b.rank(x) == 1) return b.reshape(b.matmul(b.unsqueeze(x, 0), weights), {type.shape[0]});
  return b.swap_last_axes(b.matmul(b.swap_last_axes(x), weights));
}

Graph transforms::sparse_matrices(const Graph& graph, const WeightChoice& choice,
                                  const isa::Target& target, Remarks& remarks) {
  if (std::ranges::count(graph.nodes, Op::sparse_product, &Node::op) == 0) return graph;
  return rewrite(graph, [&](Builder& b, const Node& node, NodeId /*id*/) -> std::optional<NodeId> {
    if (node.op != Op::sparse_product) return std::nullopt;
    return store_matrix(b, node, choice, target, remarks);
  });
}

}  // namespace anesim::compiler
