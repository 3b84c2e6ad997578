// The bundled chips, and how energy and area follow the hardware.
#include "tests/support/cli.hpp"

namespace anesim::test {
namespace {

TEST_F(Cli, EveryChipRunsAndItsLayersAddUp) {
  for (const std::string chip : {"m1", "m1-max", "m2-pro", "m4", "m5-pro"}) {
    const auto json = result("resnet18 --target " + chip);
    EXPECT_EQ(json["target"]["name"], chip);
    EXPECT_GE(json["engine_cycles"], json["lower_bound_cycles"]);
    double dynamic = 0;
    for (const auto& layer : json["layers"])
      dynamic += layer["energy_uj"].get<double>() - layer["energy"]["static"].get<double>();
    EXPECT_NEAR(dynamic + json["energy"]["static"].get<double>(), json["energy_uj"], 1e-6);
  }
}

TEST_F(Cli, EnergyAndAreaScaleWithTheHardware) {
  const auto base = result("resnet50");
  const auto watts = [](const nlohmann::json& json) {
    return json["energy"]["static"].get<double>() / json["latency_us"].get<double>();
  };
  const auto cores = result("resnet50 --set engine.cores=64");
  EXPECT_GT(cores["area_mm2"], 2 * base["area_mm2"].get<double>());
  EXPECT_GT(watts(cores), 2 * watts(base));
  EXPECT_NEAR(cores["energy"]["mac"].get<double>() / base["energy"]["mac"].get<double>(), 1, 0.02);
  const auto sram = result("resnet50 --set sram.size=16MiB");
  EXPECT_GT(sram["area_mm2"], base["area_mm2"]);
  EXPECT_GT(sram["energy"]["sram"], base["energy"]["sram"]);
  EXPECT_LT(sram["energy"]["dram"], base["energy"]["dram"]);
}

TEST_F(Cli, StationaryWeightsReadALargeInputOnceForEachSetOfFilters) {
  // Filters of 8 KiB fill the 1 MiB of kernel memory 128 at a time.
  write("t.csv", "Layer,M,N,K\nbig,2048,1024,4096\n");
  constexpr int64_t kMiB = 1 << 20;
  EXPECT_EQ(result("t.csv")["dram_read_bytes"], 8 * kMiB + 1024 / 128 * 16 * kMiB);
  EXPECT_LT(result("t.csv --policy best")["dram_read_bytes"], 100 * kMiB);
}

TEST_F(Cli, PaddedRowsAreCopiedOneByOne) {
  write("t.csv", "Layer,M,N,K\nnarrow,100,32,24\n");
  const auto json = result(
      "t.csv --set host.copy_in_bandwidth=1GB/s --set host.copy_out_bandwidth=2GB/s --set "
      "host.copy_row_overhead=10ns");
  EXPECT_NEAR(json["host_copy_us"], 4.8 + 100 * 0.01 + 3.2, 1e-9);
}

}  // namespace
}  // namespace anesim::test
