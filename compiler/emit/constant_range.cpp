#include "anesim/compiler/emit/constant_range.hpp"

#include <cmath>

#include "anesim/isa/formats/bit_array.hpp"

namespace anesim::compiler {

namespace {

/// The model itself may hold infinities, and those are left out.
double largest_finite(const Node& constant) {
  double largest = 0;
  for (const double value : constant.constant.value().to_vector<double>()) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

std::optional<std::string> fp8_problem(const Node& constant, DType dtype) {
  const double largest = largest_finite(constant);
  const bool vanishes =
      largest > 0 && Tensor::of<double>({}, {largest}).cast(dtype).to_vector<float>()[0] == 0;
  if (!vanishes && largest <= largest_fp8(dtype)) return std::nullopt;
  return fmt::format("its constant '{}' reaches {}{:.3g}, which is beyond {} and {}",
                     constant.weight_name(), vanishes ? "only " : "", largest,
                     name_of(constant.stored.format), vanishes ? "becomes 0" : "saturates");
}

}  // namespace

std::optional<std::string> range_problem(const Node& constant, const Tensor& stored, bool flushes) {
  if (is_fp8(stored.dtype())) return fp8_problem(constant, stored.dtype());
  if (stored.dtype() != DType::f16) return std::nullopt;
  constexpr std::uint16_t kMagnitude = 0x7fff;
  std::uint16_t top = 0;
  const Tensor dense = stored.dense();
  for (const Half value : dense.elements<Half>())
    top = std::max<std::uint16_t>(top, value.bits & kMagnitude);
  const auto reached = static_cast<float>(isa::half_from_bits(top));
  const bool vanishes = flushes ? reached < kHalfMinNormal : reached == 0;
  if (std::isfinite(reached) && !vanishes) return std::nullopt;

  const double largest = largest_finite(constant);
  if (vanishes ? largest == 0 : std::isfinite(static_cast<float>(Half(largest))))
    return std::nullopt;
  return fmt::format("its constant '{}' reaches {}{:.3g}, which is beyond fp16 and becomes {}",
                     constant.weight_name(), vanishes ? "only " : "", largest,
                     vanishes ? "0" : "infinite");
}

}  // namespace anesim::compiler
