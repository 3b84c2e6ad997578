#include "anesim/compiler/transforms/weights/store_weights.hpp"

#include <algorithm>

#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/transforms/weights/model_format.hpp"
#include "anesim/isa/cost/cost.hpp"
#include "anesim/isa/formats/plan.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::compiler {
namespace {

using isa::CodedMatrix;
using isa::WeightFormat;

using Values = std::function<Tensor()>;

/// Only the model's own weights count, and in the model's order.
Values pruned_values(const Values& values, const isa::Pruning& pruning,
                     const WeightPositions* positions) {
  if (positions == nullptr) return [=] { return isa::prune(values(), pruning); };
  return [=, places = *positions] {
    const Tensor matrix = values();
    return places.from_model(isa::prune(places.to_model(matrix), pruning), matrix.shape());
  };
}

/// Whether added columns of zeros would change how the format rounds the others.
bool spans_columns(const WeightFormat& format) {
  return format.kind() == WeightFormat::Kind::palette ||
         (format.kind() == WeightFormat::Kind::affine && format.plan().affine.block > 0);
}

/// The values that the model's weights have in `format`, whatever zeros lie between them.
Values rounded_values(const Values& values, const WeightFormat& format,
                      const WeightPositions& places) {
  return [=] {
    const Tensor matrix = values();
    return places.from_model(isa::weights_of(format, isa::fit(format, places.to_model(matrix))),
                             matrix.shape());
  };
}

bool can_stream(const StoredWeights& weights, const isa::Target& target) {
  if (weights.format.kind() == WeightFormat::Kind::dense) return false;
  // Half a weight is added because pruning half of an odd number of weights zeroes just under half.
  const double zeros =
      1 - weights.density + 0.5 / static_cast<double>(element_count(weights.layout.shape));
  const bool is_masked =
      weights.format.decoder() == isa::Decoder::mask || weights.format.plan().masks_codes();
  return !weights.format.missing_decoder(target.weights.decoders) &&
         (!is_masked || zeros >= target.weights.mask_min_zeros);
}

/// Fills in `size` and `streamed`. The tiles are not known yet, so the size assumes usual ones.
void estimate_size(StoredWeights& weights, const CodedMatrix* matrix, const isa::Target& target) {
  constexpr int64_t kSamples = 8;
  const isa::WeightTile tile = isa::array_model(target).usual_weight_tile(weights.dtype, target);
  weights.size = weights.size_in_tiles(matrix, tile.rows, tile.columns, kSamples);
  weights.streamed = can_stream(weights, target);
}

/// The layer's cycles with these weights, which are those of the slowest of DRAM, the decoder and
/// the MAC array. The second number is DRAM's cycles alone, which breaks ties.
std::pair<double, double> estimate_cycles(const StoredWeights& weights, const Graph& graph,
                                          const Node& product, const isa::Target& target) {
  const int64_t elements = element_count(weights.layout.shape);
  isa::Task task{.op = isa::Opcode::conv, .depth = weights.layout.columns()};
  task.region.extent = {1, 1, weights.layout.rows(), macs_of(graph, product) / elements, 1};
  // The task needs the real window, since that decides whether dense weights gain from Winograd.
  if (const Shape& shape = weights.layout.shape; product.op == Op::conv && shape.size() == 4) {
    const WindowAttrs window(product, {shape[2], shape[3]});
    task.depth = shape[1];
    task.window = {{shape[2], shape[3]},
                   {window.strides[0], window.strides[1]},
                   {window.dilations[0], window.dilations[1]}};
  }
  task.products = {product.sums_integers() ? isa::Arithmetic::int8 : isa::Arithmetic::fp16,
                   weights.streamed ? static_cast<float>(weights.density) : 1};
  const isa::EncodedSize size =
      weights.streamed ? weights.size : isa::EncodedSize{Bytes(elements * size_of(weights.dtype))};
  const double dram = size.bytes.real() / target.dram_bytes_per_cycle();
  return {std::max({dram,
                    isa::decode_cycles({Address(0), size.bytes, elements, size.values},
                                       weights.format.name(), target)
                        .real(),
                    isa::compute_cycles(task, isa::whole(task), target).real()}),
          dram};
}

/// The fastest of the dense weights in `best`, the sparse formats that the target streams, and the
/// model's own quantised form, which wins a tie.
StoredWeights fastest_storage(StoredWeights best, const std::optional<StoredWeights>& as_in_model,
                              const CodedMatrix* matrix, const Graph& graph, const Node& product,
                              const isa::Target& target) {
  const auto cycles = [&](const StoredWeights& weights) {
    return estimate_cycles(weights, graph, product, target);
  };
  // A few stray zeros are not worth the bytes of an index.
  constexpr double kNearlyDense = 0.98;
  for (const WeightFormat& format : isa::named_formats()) {
    StoredWeights other = best;
    other.format = format;
    if (!other.is_sparse() || other.density > kNearlyDense || !can_stream(other, target)) continue;
    estimate_size(other, matrix, target);
    if (cycles(other) < cycles(best)) best = other;
  }
  return as_in_model && cycles(*as_in_model) <= cycles(best) ? *as_in_model : best;
}

}  // namespace

StoredWeights store_weights(const Graph& graph, const Node& product, const WeightChoice& choice,
                            const isa::Target& target) {
  const Node& weight = graph[product.inputs[1]];
  StoredWeights stored{{weight.shape(), product.op == Op::matmul},
                       weight.type.dtype == DType::i8 ? DType::i8 : DType::f16};
  stored.pruning = choice.pruning.value_or(isa::Pruning{});
  stored.density = stored.pruning.density();
  const bool pruned = stored.density < 1;
  const bool automatic = choice.format == kAutoFormat;

  Values values = [constant = weight.constant, layout = stored.layout] {
    return layout.to_matrix(constant.value());
  };
  std::optional<StoredWeights> as_in_model;
  if (auto own = stored_as_in_model(weight.constant, stored.layout)) {
    StoredWeights& kept = *own;
    estimate_size(kept, nullptr, target);
    if (!pruned && choice.format.empty()) return kept;
    // Decoding rounds the scaled values, and a lossless format must store exactly those values.
    values = [kept] { return isa::weights_of(kept.format, kept.coded()); };
    if (!pruned) as_in_model = kept;
  }

  if (!choice.format.empty() && !automatic) stored.format = WeightFormat::parse(choice.format);
  stored.lossy = pruned || !stored.format.is_lossless();
  const WeightPositions* positions = weight.constant.positions();
  if (pruned) values = pruned_values(values, stored.pruning, positions);
  if (positions != nullptr && positions->follows_target && spans_columns(stored.format)) {
    values = rounded_values(values, stored.format, *positions);
    stored.format = {};
  }
  // All lossless formats give the same `CodedMatrix`, so `auto` can change the format afterwards.
  if (weight.constant.has_value())
    stored.coded = [values, format = stored.format] { return isa::fit(format, values()); };
  std::optional<CodedMatrix> matrix;
  if (stored.coded && (automatic || stored.is_sparse())) {
    matrix = stored.coded();
    stored.density = density_of(stored.format.plan().masks_codes() ? matrix->mask : matrix->codes);
  }
  estimate_size(stored, matrix ? &*matrix : nullptr, target);
  if (!automatic) return stored;
  return fastest_storage(std::move(stored), as_in_model, matrix ? &*matrix : nullptr, graph,
                         product, target);
}

}  // namespace anesim::compiler
