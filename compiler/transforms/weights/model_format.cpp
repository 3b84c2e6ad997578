#include "anesim/compiler/transforms/weights/model_format.hpp"

namespace anesim::compiler {
namespace {

/// The weights that share a scale must be consecutive columns of the weight matrix.
std::optional<std::string> affine_name(const Quantised& form, const WeightLayout& layout) {
  const Shape& shape = layout.shape;
  const std::size_t depth = layout.transposed ? shape.size() - 2 : 1;
  for (std::size_t tap = depth + 1; tap < shape.size() && !layout.transposed; ++tap) {
    if (form.block[tap] < shape[tap]) return std::nullopt;
  }
  const int64_t taps = layout.columns() / shape[depth];
  return isa::WeightFormat::of({form.bits,
                                form.block[depth] >= shape[depth] ? 0 : form.block[depth] * taps,
                                !form.symmetric})
      .name();
}

/// The weights that share a table must be whole output channels.
std::optional<std::string> palette_name(const Quantised& form, const WeightLayout& layout) {
  const Shape& shape = layout.shape;
  const std::size_t channels = layout.transposed ? shape.size() - 1 : 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != channels && form.block[axis] < shape[axis]) return std::nullopt;
  }
  const bool has_groups = form.block[channels] < shape[channels];
  if ((has_groups || form.lanes > 1) && layout.rows() != shape[channels]) return std::nullopt;
  // Codes of 5 or 7 bits, which only the older files have, take the next width.
  return fmt::format("lut{}{}{}", form.bits > 4 ? round_up(form.bits, 2) : form.bits,
                     has_groups ? fmt::format("-group{}", form.block[channels]) : "",
                     form.lanes > 1 ? fmt::format("-vector{}", form.lanes) : "");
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

/// A value for each block becomes one for each block of each row of the matrix.
Tensor for_each_row(const Constant& values, const Quantised& form, const WeightLayout& layout) {
  const int64_t rank = std::ssize(layout.shape);
  Tensor each = values.value();
  for (int64_t axis = 0; axis < (layout.transposed ? rank : 1); ++axis) {
    if (layout.transposed && axis == rank - 2) continue;
    Shape split = each.shape();
    split.insert(split.begin() + axis + 1, 1);
    Shape repeated = split;
    repeated[axis + 1] = std::min(form.block[axis], layout.shape[axis]);
    Shape merged = each.shape();
    merged[axis] *= repeated[axis + 1];
    each = each.reshape(split).expand(repeated).reshape(merged).slice(axis, 0, layout.shape[axis]);
  }
  return layout.to_matrix(each).dense();
}

isa::CodedMatrix model_matrix(const Quantised& form, const WeightLayout& layout) {
  isa::CodedMatrix matrix{layout.to_matrix(form.codes.value()).dense()};
  if (form.density) matrix.mask = layout.to_matrix(form.mask.value()).dense();
  if (form.kind == Quantised::Kind::palette) {
    const Tensor tables = form.tables.value();
    Shape widened = tables.shape();
    if (form.bits > 4) widened.back() = int64_t{1} << round_up(form.bits, 2);
    const Tensor palette(DType::f16, widened);
    palette.slice(2, 0, tables.shape().back()).assign(tables);
    matrix.palette = palette.reshape({palette.size()});
    return matrix;
  }
  matrix.scales = for_each_row(form.scale, form, layout).cast(DType::f32);
  if (!form.symmetric) {
    matrix.codes = to_unsigned(matrix.codes, form.bits);
    matrix.zeros = to_unsigned(for_each_row(form.zero, form, layout), form.bits);
  }
  return matrix;
}

/// Whether each row, whichever way the weight was turned, still has the codes of its vector.
bool has_lanes_along_rows(const Quantised& form, const WeightLayout& layout) {
  if (layout.rows() % form.lanes != 0) return false;
  return layout.transposed ? form.lanes_last : !form.lanes_last;
}

}  // namespace

std::optional<StoredWeights> stored_as_in_model(const Constant& weight,
                                                const WeightLayout& layout) {
  const Quantised* form = weight.compressed();
  if (form == nullptr || (form->lanes > 1 && !has_lanes_along_rows(*form, layout)))
    return std::nullopt;
  const bool has_codes = form->kind != Quantised::Kind::values;
  std::optional<std::string> name = "mask";
  if (has_codes)
    name = form->kind == Quantised::Kind::affine ? affine_name(*form, layout)
                                                 : palette_name(*form, layout);
  if (!name) return std::nullopt;

  StoredWeights kept{
      .layout = layout,
      .format = isa::WeightFormat::parse((has_codes && form->density ? "mask+" : "") + *name),
      .density = form->density.value_or(1)};
  kept.pruning.fraction = 1 - kept.density;
  if (!weight.has_value()) return kept;
  kept.coded = [=, format = kept.format] {
    return has_codes ? model_matrix(*weight.compressed(), layout)
                     : isa::fit(format, layout.to_matrix(weight.value()));
  };
  return kept;
}

}  // namespace anesim::compiler
