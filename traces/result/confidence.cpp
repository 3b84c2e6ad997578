#include "anesim/traces/result/confidence.hpp"

#include "anesim/isa/units/transposes.hpp"

namespace anesim::traces {
namespace {

using isa::LayerKind;

LayerKind product_kind(const isa::Task& task, const isa::LayerInfo& layer) {
  const isa::Dims& shape = task.find(isa::Role::out)->shape;
  if (task.sums_integers()) return LayerKind::int8;
  if (task.products.density < 1) return LayerKind::sparse;
  if (layer.weight_format.empty()) return LayerKind::attention;
  if (task.window.dilation != isa::Pair{1, 1}) return LayerKind::dilated;
  if (shape[isa::kG] > 1) return task.depth == 1 ? LayerKind::depthwise : LayerKind::grouped;
  if (shape[isa::kW] > 1) return LayerKind::conv;
  return shape[isa::kN] * shape[isa::kH] > 1 ? LayerKind::matmul : LayerKind::matvec;
}

LayerKind row_kind(const isa::Task& task) {
  switch (task.operation()) {
    case isa::Opcode::softmax: return LayerKind::softmax;
    case isa::Opcode::layer_norm: return LayerKind::layer_norm;
    case isa::Opcode::rms_norm: return LayerKind::rms_norm;
    default: throw std::logic_error("an opcode over rows has no kind of layer");
  }
}

std::vector<UnmeasuredKind> unmeasured_kinds(const Result& result) {
  constexpr double kLargeShare = 0.1;
  EnumArray<LayerKind, double> microseconds;
  for (const LayerResult& layer : result.layers)
    microseconds[layer.kind] += result.target.microseconds(layer.cycles()) + layer.host_us;
  std::vector<UnmeasuredKind> found;
  for (const LayerKind kind : all_of<LayerKind>()) {
    if (!result.target.validation.layer_kinds[kind] &&
        microseconds[kind] > kLargeShare * result.latency_us())
      found.push_back({kind, microseconds[kind] / result.latency_us()});
  }
  std::ranges::sort(found, std::greater{}, &UnmeasuredKind::share);
  return found;
}

std::string describe_errors(const isa::Target& target, bool target_measured) {
  const isa::Target::Validation& known = target.validation;
  const std::string errors = fmt::format("{:.0f}% at the median and {:.0f}% at the 90th percentile",
                                         100 * known.median_error, 100 * known.p90_error);
  if (!target_measured) {
    return fmt::format(
        "No measurement covers this target, since it differs from the device that was measured. "
        "On that device the error is {}; expect at least as much.",
        errors);
  }
  if (known.networks == 0) {
    return fmt::format(
        "Expect an error of about {}. No whole network was measured on {}, only operators and "
        "blocks ({}).",
        errors, target.name, known.operators);
  }
  return fmt::format(
      "Expect an error of {}. Measurements on {}: {} of whole networks, {} of operators and "
      "blocks.",
      errors, target.name, known.networks, known.operators);
}

}  // namespace

LayerKind kind_of(const isa::Task& task, const isa::LayerInfo& layer) {
  if (task.op == isa::Opcode::host) return LayerKind::host;
  switch (task.form()) {
    case isa::Form::conv: return product_kind(task, layer);
    case isa::Form::elementwise:
      if (isa::transposed_elements(task, isa::whole(task)) > 0) return LayerKind::transpose;
      return task.operation() == isa::Opcode::copy ? LayerKind::copy : LayerKind::elementwise;
    case isa::Form::pool: return LayerKind::pool;
    case isa::Form::reduce: return LayerKind::reduce;
    case isa::Form::row: return row_kind(task);
    case isa::Form::gather: return LayerKind::gather;
    case isa::Form::sparse: return LayerKind::sparse_matrix;
  }
  throw std::logic_error("a form is out of range");
}

bool has_measurements(const isa::Target& target) {
  return target.validation.networks + target.validation.operators > 0;
}

Confidence confidence_of(const Result& result) {
  const isa::Target& target = result.target;
  if (!has_measurements(target))
    return {.text = "No measurement covers this target, so its error is not known."};

  Confidence confidence{true, target.validation.fingerprint == isa::fingerprint_of(target),
                        unmeasured_kinds(result)};
  confidence.text = describe_errors(target, confidence.target_measured);
  for (const auto& [kind, share] : confidence.unmeasured) {
    confidence.text += fmt::format(
        " No measurement on this engine covers {} layers, which take {:.0f}% of the latency.",
        name_of(kind), 100 * share);
  }
  if (std::ranges::count(result.options, isa::Setting{"policy", "best"}) > 0)
    confidence.text += " Apple's compiler does not make the schedules of --policy best.";
  return confidence;
}

}  // namespace anesim::traces
