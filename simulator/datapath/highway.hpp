// Chooses the instruction sets for which Highway compiles the vector loops. Include it first.
#pragma once

#include <array>

#include "anesim/simulator/datapath/instruction_set.hpp"

// SVE and RVV vectors have no size, so they cannot form the arrays that hold a block of sums.
// SSSE3 and AVX3_DL would only add build time.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | HWY_AVX3_DL)

namespace anesim::simulator {

/// `versions` is in the order of `InstructionSet`, and is null for a set that was not compiled.
template <class Function>
Function* version_in_use(const std::array<Function*, 4>& versions) {
  auto index = static_cast<std::size_t>(instruction_set());
  while (versions[index] == nullptr) --index;
  return versions[index];
}

}  // namespace anesim::simulator

/// The version of a function in `HWY_NAMESPACE` for the instruction set in use.
#define ANESIM_DISPATCH(function)                                                            \
  version_in_use<decltype(HWY_STATIC_DISPATCH(function))>(                                   \
      {&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
       HWY_CHOOSE_AVX3(function)})
