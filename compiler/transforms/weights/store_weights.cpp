#include "anesim/compiler/transforms/weights/store_weights.hpp"

#include <algorithm>

#include "anesim/compiler/ir/ops.hpp"
#include "anesim/isa/cost/cost.hpp"
#include "anesim/isa/formats/plan.hpp"
#include "anesim/isa/units/array_model.hpp"

namespace anesim::compiler {
namespace {

using isa::CodedMatrix;
using isa::WeightFormat;

/// The affine format that holds the model's own integers and scales. There is one only if the
/// weights that share a scale are consecutive columns of the weight matrix.
std::optional<isa::AffineCodes> model_format(const Quantised& form, const WeightLayout& layout) {
  const Shape& shape = layout.shape;
  const std::size_t depth = layout.transposed ? shape.size() - 2 : 1;
  for (std::size_t tap = depth + 1; tap < shape.size() && !layout.transposed; ++tap) {
    if (form.block[tap] < shape[tap]) return std::nullopt;
  }
  const int64_t taps = layout.columns() / shape[depth];
  return isa::AffineCodes{
      form.bits, form.block[depth] >= shape[depth] ? 0 : form.block[depth] * taps, !form.symmetric};
}

/// Formats with zero points store unsigned integers, so signed ones are raised by half their range.
Tensor to_unsigned(const Tensor& integers, int bits) {
  if (integers.dtype() == DType::u8) return integers.dense();
  Tensor raised(DType::u8, integers.shape());
  std::ranges::transform(
      integers.dense().elements<std::int8_t>(), raised.elements<std::uint8_t>().begin(),
      [&](int integer) { return static_cast<std::uint8_t>(integer + (1 << (bits - 1))); });
  return raised;
}

/// The model's own integers as a matrix, with its scales and zero points repeated for each row.
CodedMatrix model_matrix(const Quantised& form, const WeightLayout& layout) {
  const int64_t rank = std::ssize(layout.shape);
  const auto for_each_row = [&](const Constant& values) {
    Tensor each = values.value();
    for (int64_t axis = 0; axis < (layout.transposed ? rank : 1); ++axis) {
      if (layout.transposed && axis == rank - 2) continue;
      Shape split = each.shape();
      split.insert(split.begin() + axis + 1, 1);
      Shape repeated = split;
      repeated[axis + 1] = std::min(form.block[axis], layout.shape[axis]);
      Shape merged = each.shape();
      merged[axis] *= repeated[axis + 1];
      each =
          each.reshape(split).expand(repeated).reshape(merged).slice(axis, 0, layout.shape[axis]);
    }
    return layout.to_matrix(each).dense();
  };
  CodedMatrix matrix{layout.to_matrix(form.codes.value()).dense(),
                     for_each_row(form.scale).cast(DType::f32)};
  if (!form.symmetric) {
    matrix.codes = to_unsigned(matrix.codes, form.bits);
    matrix.zeros = to_unsigned(for_each_row(form.zero), form.bits);
  }
  return matrix;
}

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
  const isa::Decoder decoder = weights.format.decoder();
  // Half a weight is added because pruning half of an odd number of weights zeroes just under half.
  const double zeros =
      1 - weights.density + 0.5 / static_cast<double>(element_count(weights.layout.shape));
  return target.weights.decoders[decoder] &&
         (decoder != isa::Decoder::mask || zeros >= target.weights.mask_min_zeros);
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

  const Quantised* form = weight.constant.quantised();
  const auto affine = form != nullptr ? model_format(*form, stored.layout) : std::nullopt;
  Values values = [constant = weight.constant, layout = stored.layout] {
    return layout.to_matrix(constant.value());
  };
  std::optional<StoredWeights> as_in_model;
  if (affine) {
    StoredWeights kept{.layout = stored.layout, .format = WeightFormat::of(*affine)};
    if (weight.constant.has_value())
      kept.coded = [source = *form, layout = stored.layout] {
        return model_matrix(source, layout);
      };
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
    stored.density = density_of(matrix->codes);
  }
  estimate_size(stored, matrix ? &*matrix : nullptr, target);
  if (!automatic) return stored;
  return fastest_storage(std::move(stored), as_in_model, matrix ? &*matrix : nullptr, graph,
                         product, target);
}

}  // namespace anesim::compiler
