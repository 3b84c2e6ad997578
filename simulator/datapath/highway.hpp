// Included before Highway by each file that it compiles once for each instruction set.
#pragma once

// Vectors without a size cannot form the arrays that hold a block of sums, and the other two
// would only add build time.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | HWY_AVX3_DL)
