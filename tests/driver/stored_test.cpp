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

TEST_F(Cli, RunsAProgramOfVersion2AndComparesItsResult) {
  const auto now = result(stored("version2.anep") + " --random 1 --output-dir .");
  EXPECT_EQ(now["engine_cycles"], 552);
  EXPECT_EQ(now["layers"][0]["weight_format"], "mask");
  EXPECT_EQ(read("output_0.npy"), read_file(stored("version2_output.npy")).text());

  // Keys may be added, and none may go.
  const auto keys = now.flatten();
  const auto then =
      nlohmann::json::parse(read_file(stored("version2_result.json")).text()).flatten();
  for (const auto& item : then.items()) EXPECT_TRUE(keys.contains(item.key())) << item.key();
  succeed("run " + stored("version2.anep") + " --set dram.latency=1us --json now.json");
  EXPECT_CONTAINS(succeed("diff " + stored("version2_result.json") + " now.json"), "dram.latency");
}

TEST_F(Cli, ReadsEveryKeyOfAWholeTarget) {
  const std::string now = succeed("targets " + stored("version2_target.yaml"));
  const Storage then = read_file(stored("version2_target.yaml"));
  for (const std::string_view line : split(then.text(), '\n')) EXPECT_CONTAINS(now, line);
}

TEST_F(Cli, ReadsTheEnergyAndAreaOfAStoredPoint) {
  write("results.sqlite", read_file(stored("version2.sqlite")).text());
  auto point = sweep::Store(path("results.sqlite"))
                   .find("1e1fbcac5845d098d21d28b29e3dd9b9")
                   .value_or(sweep::Outcome{});
  EXPECT_EQ(point.scalars["macs"], 4 * 4 * 3 * 3 * 8 * 4);
  EXPECT_EQ(point.scalars["area_mm2"], 2.668);
  EXPECT_NEAR(point.scalars["energy_uj"], 118.84, 0.01);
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
