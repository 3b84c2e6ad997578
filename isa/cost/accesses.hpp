// How many elements of each kind of operand are read from, and written to, each memory.
#pragma once

#include "anesim/isa/descriptor/task.hpp"

namespace anesim::isa {

/// The operands of a layer, as reports group them. `coefficients` are gains and offsets.
enum class OperandKind : std::uint8_t { inputs, weights, coefficients, partial_sums, outputs };
constexpr auto enum_names(OperandKind /*tag*/) {
  return names("inputs", "weights", "coefficients", "partial_sums", "outputs");
}

constexpr OperandKind kind_of(Role role) {
  switch (role) {
    case Role::in0:
    case Role::in1:
    case Role::in2: return OperandKind::inputs;
    case Role::kernel: return OperandKind::weights;
    case Role::gain:
    case Role::offset: return OperandKind::coefficients;
    case Role::partial: return OperandKind::partial_sums;
    case Role::out: return OperandKind::outputs;
  }
  return {};
}

struct AccessCount {
  int64_t reads = 0;
  int64_t writes = 0;

  bool operator==(const AccessCount&) const = default;
};

using AccessCounts = EnumArray<OperandKind, EnumArray<Space, AccessCount>>;

}  // namespace anesim::isa
