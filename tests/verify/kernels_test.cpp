// The CUDA kernels, run on the CPU, against the CPU reference.
#include "anesim/verify/kernels/reference.hpp"
#include "tests/support/expect.hpp"
#include "tests/verify/launcher.hpp"
#include "tests/verify/seeded_job.hpp"

namespace anesim::test {
namespace {

void compare(Kind first, Kind last, unsigned rounds) {
  verify::kernels::Reference reference;
  for (int kind = static_cast<int>(first); kind <= static_cast<int>(last); ++kind) {
    for (unsigned seed = 0; seed < rounds * kSwitchSettings; ++seed) {
      const SeededJob seeded(static_cast<Kind>(kind), seed);
      Launcher launcher(seed % 3 == 0);
      ASSERT_EQ(first_difference(seeded.run(launcher), seeded.run(reference)), "")
          << "kind " << kind << ", seed " << seed;
    }
  }
}

TEST(CudaKernels, Products) { compare(Kind::product, Kind::product, 8); }
TEST(CudaKernels, PoolsAndGather) { compare(Kind::max_pool, Kind::gather, 4); }
TEST(CudaKernels, Elementwise) { compare(Kind::identity, Kind::select, 2); }
TEST(CudaKernels, Reductions) { compare(Kind::reduce_sum, Kind::arg_min, 4); }
TEST(CudaKernels, SoftmaxAndNorms) { compare(Kind::softmax, Kind::rms_norm, 4); }

TEST(CudaKernels, TheComparisonSeesTheSignOfZeroButNoPayload) {
  EXPECT_EQ(first_difference({1, 0.0F}, {1, -0.0F}), "element 1 is 0, not -0");
  EXPECT_NE(first_difference({NAN}, {INFINITY}), "");
  EXPECT_EQ(first_difference({NAN}, {-NAN}), "");
}

}  // namespace
}  // namespace anesim::test
