// Files that earlier versions wrote. They are never written again.
#include "anesim/base/file.hpp"
#include "anesim/driver/sweep/store.hpp"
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

TEST_F(Cli, ComparesAResultOfSchema1) {
  write("small.csv", "Layer,M,N,K\nsmall,2,3,4\n");
  succeed("run small.csv --json now.json");
  EXPECT_CONTAINS(succeed("diff " + stored("version1_result.json") + " now.json"), "engine.clock");
}

TEST_F(Cli, KeepsTheRowsOfAnotherBuildAndDoesNotUseThem) {
  write("out/results.sqlite", read_file(stored("version1.sqlite")).text());
  write("small.csv", "Layer,M,N,K\nsmall,2,3,4\n");
  write("s.yaml", "models: [small.csv]\n");
  EXPECT_CONTAINS(anesim("sweep s.yaml -o out").err, "computed 1 new");
  const auto old =
      sweep::Store(path("out/results.sqlite")).find("a5e7309f22affcaeefac6291431ea0e1");
  EXPECT_EQ(old.value_or(sweep::Outcome{}).scalars["macs"], 2 * 3 * 4);
}

}  // namespace
}  // namespace anesim::test
