#include "anesim/base/bundled.hpp"
#include "anesim/base/file.hpp"
#include "anesim/isa/target/target_file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"

namespace anesim::test {
namespace {

using isa::load_target;
using Settings = std::vector<isa::Setting>;

TEST(Target, BundledFilesLoseOnlyTheirComments) {
  for (const std::filesystem::path folder : {"targets", "targets/families", "technology"}) {
    const std::string kind = folder.filename();
    ASSERT_FALSE(bundled_names(kind).empty());
    for (const std::string_view name : bundled_names(kind)) {
      const Storage file =
          read_file(source_dir() / "configs" / folder / fmt::format("{}.yaml", name));
      EXPECT_TRUE(isa::parse_target_file(std::string(find_bundled(kind, name).value_or(""))) ==
                  isa::parse_target_file(std::string(file.text())))
          << name;
    }
  }
}

TEST(Target, ExtendsAndOverrides) {
  const Scratch scratch;
  scratch.write("family/base.yaml", "extends: m1\nsram:\n  size: 4MiB\nengine.cores: 8\n");
  const std::string path =
      scratch.write("big.yaml", "extends: family/base.yaml\nengine: {cores: 32}\n");
  const isa::Target target = load_target(path, Settings{{"dram.bandwidth", "100GB/s"}});
  EXPECT_EQ(target.name, "big");
  EXPECT_EQ(target.engine.cores, 32);
  EXPECT_EQ(target.sram.size, Bytes(4194304));
  EXPECT_EQ(target.dram.bandwidth, 1e11);
  EXPECT_EQ(target.engine.kernel_memory, Bytes(65536));
}

TEST(Target, APrintedTargetReadsBack) {
  const Scratch scratch;
  const isa::Target target = load_target(
      "m1", Settings{{"engine.clock", "1.2345678GHz"}, {"envelope.codegen_rejects", "[]"}});
  EXPECT_EQ(isa::settings_of(load_target(scratch.write("t.yaml", isa::format_target(target)))),
            isa::settings_of(target));
}

TEST(Target, AnUnknownKeyGetsTheNearestValidOne) {
  EXPECT_REFUSED(load_target("m1", Settings{{"sram.sise", "1MiB"}}), "did you mean 'sram.size'");
  EXPECT_REFUSED(load_target("m1", Settings{{"cores", "1"}}), "did you mean 'engine.cores'");
  const Scratch scratch;
  EXPECT_REFUSED(load_target(scratch.write("t.yaml", "extends: m1\ndram:\n  bandwith: 1GB/s\n")),
                 "line 3: unknown target key 'dram.bandwith'");
}

TEST(Target, RefusesBadFiles) {
  const Scratch scratch;
  const auto load = [&](const char* text) { load_target(scratch.write("t.yaml", text)); };
  EXPECT_REFUSED(load("extends: t.yaml\n"), "extends itself");
  EXPECT_REFUSED(load("engine: {cores: 4}\n"), "these keys have no value");
  EXPECT_REFUSED(load("extends: m1\nengine: {cores: 0}\n"), "engine.cores: 0 is outside 1 to");
  EXPECT_REFUSED(load("extends: m1\nengine: {cores: 4}\nengine.cores: 8\n"), "set twice");
  EXPECT_REFUSED(load("extends: m1\nengine: [\n"), "not valid YAML");
  EXPECT_REFUSED(load("extends: m9\n"), "no target 'm9'");
}

TEST(Target, OnlyTimingKeysChangeAfterCompiling) {
  isa::Target target = load_target("m1");
  isa::set_timing_key(target, {"dram.bandwidth", "1GB/s"});
  EXPECT_EQ(target.dram.bandwidth, 1e9);
  EXPECT_REFUSED(isa::set_timing_key(target, {"sram.size", "1MiB"}), "not a timing key");
}

}  // namespace
}  // namespace anesim::test
