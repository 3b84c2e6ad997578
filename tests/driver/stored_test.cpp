// Files that earlier versions wrote. They are never written again.
#include "anesim/base/file.hpp"
#include "tests/support/cli.hpp"

namespace anesim::test {
namespace {

std::string stored(const char* name) { return source_dir() / "tests" / "data" / name; }

TEST_F(Cli, RunsAProgramOfVersion1) {
  EXPECT_EQ(result(stored("version1.anep") + " --random 1 --output-dir .")["engine_cycles"], 398);
  EXPECT_EQ(read("output_0.npy"), read_file(stored("version1_output.npy")).text());
}

TEST_F(Cli, ReadsATargetThatLacksLaterKeys) {
  EXPECT_CONTAINS(succeed("targets " + stored("version1_target.yaml")), "clock: 1.14GHz");
}

}  // namespace
}  // namespace anesim::test
