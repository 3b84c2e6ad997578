// Stand-ins for the constants of a package that has no `weight.bin`.
#include <cmath>

#include "anesim/base/hash.hpp"
#include "anesim/base/random.hpp"
#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/ir/seeded.hpp"

namespace anesim::compiler::coreml {
namespace {

int64_t fan_in_of(const Shape& weight) {
  return weight.size() < 2 || weight[0] < 1
             ? 1
             : std::max<int64_t>(element_count(weight) / weight[0], 1);
}

/// The shape of the weight that a `constexpr_` operation gives.
Shape decompressed_shape(const Call& call) {
  Shape shape = call.operation.declared.value_or(Type{}).shape;
  for (int64_t& size : shape) size = std::clamp<int64_t>(size, 1, 1 << 16);
  shape.resize(std::min<std::size_t>(shape.size(), 3));
  return shape;
}

/// A mask whose set bits are spread evenly, and are as many as the operation has non-zeros.
Constant seeded_mask(const Call& call, const Value& mask) {
  const char* data = call.has("nonzero_data") ? "nonzero_data" : "indices_nonzero_data";
  const int64_t kept = call.b[call.in(data)].size();
  const bool is_packed = call.has("shape");
  const int64_t all =
      is_packed ? element_count(call.ints("shape")) : element_count(mask.type.shape);
  return Constant::deferred(
      [=, type = mask.type] {
        Tensor bits(DType::u8, type.shape);
        for (int64_t i = 0, error = 0; i < std::min(all, bits.size() * (is_packed ? 8 : 1)); ++i) {
          if ((error += kept) < all) continue;
          error -= all;
          bits.elements<std::uint8_t>()[is_packed ? i / 8 : i] |= 1U << (is_packed ? i % 8 : 0);
        }
        return bits;
      },
      true);
}

Constant seeded_uniform(const Variable& variable, const Type& type, double low, double high,
                        std::uint64_t seed) {
  return Constant::deferred(
      [=, own = hash_bytes(variable.name, seed)] {
        Tensor values =
            Random(own).uniform(type.shape, static_cast<float>(low), static_cast<float>(high));
        if (!is_float(type.dtype))
          std::ranges::transform(values.elements<float>(), values.elements<float>().begin(),
                                 floorf);
        return values.cast(type.dtype);
      },
      true);
}

Constant seeded_part(const Call& call, const std::string& parameter, const Variable& variable,
                     const Value& value, std::uint64_t seed) {
  if (parameter.ends_with("mask")) return seeded_mask(call, value);
  const double spread = std::sqrt(3 / static_cast<double>(fan_in_of(decompressed_shape(call))));
  const double codes = std::ldexp(1, value.bits > 0 ? value.bits : 8);
  if (parameter == "scale") {
    const char* data =
        call.has("data") ? "data" : (call.has("nonzero_data") ? "nonzero_data" : "quantized_data");
    const double scale =
        is_float(call.b.dtype(call.in(data))) ? 1 : std::ldexp(spread, 1 - call.bits(data));
    return seeded_uniform(variable, value.type, scale / 2, scale, seed);
  }
  if (is_float(value.type.dtype))
    return seeded_uniform(variable, value.type, -spread, spread, seed);
  const double low = is_signed(value.type.dtype) ? -codes / 2 : 0;
  if (parameter == "offset" || parameter == "zero_point")
    return seeded_uniform(variable, value.type, low + codes / 2, low + codes / 2, seed);
  return seeded_uniform(variable, value.type, low, low + codes, seed);
}

}  // namespace

Constant seeded_parameter(const Call& call, const std::string& parameter, const Variable& variable,
                          std::uint64_t seed) {
  const Value value = variable.value.value_or(Value{});
  const std::string& type = call.operation.type;
  if (type.starts_with("constexpr_")) return seeded_part(call, parameter, variable, value, seed);
  // Made-up integers could decide shapes.
  if (!is_float(value.type.dtype)) return value.data;
  const Shape& shape = value.type.shape;
  const auto as = [&](WeightUse use, int64_t fan_in = 1) {
    return seeded_weight(variable.name, value.type, use, fan_in, seed);
  };
  if (parameter.starts_with("weight"))
    return as(type == "conv" ? WeightUse::filter : WeightUse::matrix, fan_in_of(shape));
  if (type == "matmul" && shape.size() >= 2) return as(WeightUse::matrix, shape[shape.size() - 2]);
  if (type == "gather") return as(WeightUse::table);
  const bool scales =
      parameter == "gamma" || parameter == "variance" || type == "mul" || type == "real_div";
  return as(scales ? WeightUse::scale : WeightUse::shift);
}

}  // namespace anesim::compiler::coreml
