// SystemC's library exports a `main` that can win over GoogleTest's, and then no test runs.
#include <gtest/gtest.h>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
