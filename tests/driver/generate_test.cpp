// A generation's calls, and the programs that they run. tests/answers compares its tokens with
// Transformers'.
#include "anesim/driver/runtime/generate.hpp"

#include "anesim/base/file.hpp"
#include "anesim/driver/runtime/programs.hpp"
#include "anesim/isa/check/checker.hpp"
#include "anesim/isa/encoding/assembly.hpp"
#include "anesim/isa/encoding/binary.hpp"
#include "tests/support/expect.hpp"

namespace anesim::test {
namespace {

constexpr std::string_view kTinyMixture =
    R"({"model_type": "mixtral", "vocab_size": 50, "hidden_size": 64,
  "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1,
  "num_local_experts": 4, "sliding_window": 8})";

Model tiny_mixture() {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / "anesim_tiny_mixture";
  write_file(folder / "config.json", kTinyMixture);
  return Model::load(folder.string());
}

TEST(CallPlan, ACallTakesTheShortestContextThatHoldsIt) {
  const runtime::CallPlan plan(compiler::hub::parse_config(R"({"model_type": "llama"})"),
                               {1, 600, 700});
  EXPECT_EQ(plan.contexts(), (Shape{512, 704}));
  std::vector<Shape> chunks;
  for (const auto& [call, place] : plan.prefill())
    chunks.push_back({place.first, place.used, call.tokens, call.context});
  EXPECT_EQ(chunks, (std::vector<Shape>{{0, 128, 128, 512},
                                        {128, 128, 128, 512},
                                        {256, 128, 128, 512},
                                        {384, 128, 128, 512},
                                        {512, 88, 128, 704}}));
}

TEST(Generate, NoFormatMakesTheTokensDependOnTheMapping) {
  const Model model = tiny_mixture();
  for (const auto& [cache, weights] :
       {std::pair("fp16", "fp16"), std::pair("int4", "lut4"), std::pair("fp8", "mxfp4")}) {
    Options options{.target = "research", .random = 1, .weight_format = weights};
    options.kv_format = cache;
    options.tokens = "1,2,3,4,5";
    options.new_tokens = 9;
    const Shape tokens = generate(model, options).tokens;
    EXPECT_EQ(tokens.size(), 9);
    options.set = {{"engine.kernel_memory", "256B"}, {"sram.size", "32KiB"}};
    options.batch = 2;
    EXPECT_EQ(generate(model, options).tokens, tokens) << cache;
  }
}

TEST(Generate, ARoutedProgramIsStoredWholeAndChecked) {
  for (const char* weights : {"fp16", "lut4"}) {
    Options options{.weight_format = weights};
    options.kv_format = "int8";
    const runtime::Programs programs(tiny_mixture(), options, {1, 4, 8});
    const isa::Program program = programs.compile(programs.plan().step(64), false);
    EXPECT_TRUE(isa::encode(isa::assemble(isa::disassemble(
                    isa::decode(Storage::copy_of(isa::encode(program)))))) == isa::encode(program));
    const auto refused = [&](void (*change)(isa::Routing&)) {
      isa::Program changed = program;
      change(std::ranges::find(changed.tasks, true, &isa::Task::is_routed)->routing);
      return refusal([&] { isa::check_program(changed); });
    };
    EXPECT_TRUE(
        contains(refused([](isa::Routing& routing) { routing.experts = 1000; }), "out of range"));
    EXPECT_TRUE(contains(refused([](isa::Routing& routing) { routing.experts = 1; }),
                         "at most its experts"));
    EXPECT_TRUE(contains(refused([](isa::Routing& routing) { routing.route = 9; }), "no route 9"));
  }
}

}  // namespace
}  // namespace anesim::test
