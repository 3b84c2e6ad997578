#include "anesim/simulator/datapath/overflow.hpp"

#include "anesim/simulator/datapath/vector.hpp"

namespace anesim::simulator {
namespace {

std::string describe(Overflow overflow, const isa::Numerics& numerics) {
  switch (overflow) {
    case Overflow::none: break;
    case Overflow::clamped:
      return "its result is beyond the range of its fp8 format, and saturates";
    case Overflow::pole:
      return "it gives infinities from finite values, as a division by a value that has "
             "underflowed to 0 does";
    case Overflow::result: return "its result overflows fp16, which ends at 65504";
    case Overflow::sum:
      if (numerics.mac_ceiling == 0) return "its sums overflow, since an operand is infinite";
      return fmt::format(
          "its sums overflow: they reach the MAC ceiling of {}, or an operand is "
          "infinite",
          numerics.mac_ceiling);
    case Overflow::crop:
      return "it overflows, since a slice with an offset on the last axis cannot pass 4094";
  }
  throw std::logic_error("an overflow has no description");
}

}  // namespace

void OverflowLog::note(const isa::Task& task, Overflow overflow) {
  layers_[task.layer] = std::max(layers_[task.layer], overflow);
}

void OverflowLog::note_stored(const std::string& what, const isa::Binding& binding,
                              const Tensor& values) {
  if (is_fp8(binding.stored)) {
    const auto largest = [](const Tensor& each) {
      return largest_magnitude(each.cast(DType::f32).elements<float>());
    };
    if (largest(values) > largest_fp8(binding.stored))
      stored_.push_back(fmt::format("{}: its values saturate in fp8, which ends at {}", what,
                                    largest_fp8(binding.stored)));
    if (largest(values) > 0 && largest(values.cast(binding.stored)) == 0)
      stored_.push_back(
          fmt::format("{}: its values are so small that they all become 0 in fp8", what));
  }
  if (binding.stored != DType::f16 || values.dtype() == DType::f16) return;
  const Tensor floats = values.cast(DType::f32).dense();
  if (largest_magnitude(floats.elements<float>()) <= kHalfMax) return;
  if (const auto count = std::ranges::count_if(floats.elements<float>(), overflows_fp16); count > 0)
    stored_.push_back(
        fmt::format("{}: {} of its values overflow fp16, which ends at 65504", what, count));
}

std::vector<std::string> OverflowLog::warnings() const {
  // Infinities spread, so the first few layers tell the most.
  constexpr int kNamed = 4;
  std::vector<std::string> found = stored_;
  int count = 0;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    if (layers_[i] == Overflow::none || ++count > kNamed) continue;
    found.push_back(fmt::format("layer '{}': {}; 'anesim verify' shows the effect and a remedy",
                                program_.layers[i].name,
                                describe(layers_[i], program_.target.numerics)));
  }
  if (count > kNamed) found.push_back(fmt::format("{} later layers overflow too", count - kNamed));
  return found;
}

}  // namespace anesim::simulator
