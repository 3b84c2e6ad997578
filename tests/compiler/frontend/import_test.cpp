// ONNX files as users have them. The models are in Protobuf's text form.
#include "anesim/driver/anesim.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"
#include "tests/support/onnx_text.hpp"

namespace anesim::test {
namespace {

class Import : public testing::Test, public Scratch {
 protected:
  Model model(const std::string& graph, const std::string& rest = "") const {
    return Model::load(write("model/m.onnx", serialised(graph, rest)));
  }

  static Floats output(const Model& model, const NamedTensors& inputs) {
    return run(model, {.inputs = inputs}).outputs.at(0).to_vector<float>();
  }

  const std::string x_ = value("input", "x", 1, {"2"});
  const NamedTensors one_two_{{"x", Tensor::of<float>({2}, {1, 2})}};
};

TEST_F(Import, Int4IsPackedLowNibbleFirstAndScaledByBlock) {
  // The rows are 1, -1 and -8, and the last block is short.
  const Model blocked = model(
      value("input", "x", 1, {"1", "3"}) + tensor("q", 22, {3, 1}, R"(raw_data: '\xf1\x08')") +
      tensor("s", 1, {2, 1}, "float_data: [2, 0.5]") +
      node("DequantizeLinear", {"q", "s"}, "w", integer("axis", 0) + integer("block_size", 2)) +
      node("MatMul", {"x", "w"}, "y"));
  EXPECT_EQ(output(blocked, {{"x", Tensor::of<float>({1, 3}, {1, 10, 100})}}),
            Floats{2 - 20 - 400});
}

TEST_F(Import, MatMulNBitsCentresItsCodes) {
  const auto product = [&](const std::vector<std::string>& inputs) {
    return output(
        model(x_ + tensor("q", 2, {2, 1, 8}, "int32_data: [159,0,0,0,0,0,0,0, 8,0,0,0,0,0,0,0]") +
              tensor("s", 1, {2}, "float_data: [1, 2]") +
              tensor("z", 2, {2}, "int32_data: [1, 2]") +
              node("MatMulNBits", inputs, "y",
                   kMicrosoft + integer("K", 2) + integer("N", 2) + integer("block_size", 16))),
        one_two_);
  };
  // The columns are (15, 9) and (8, 0).
  EXPECT_EQ(product({"x", "q", "s"}), (Floats{7 + 2 * 1, 2 * (0 - 2 * 8)}));
  EXPECT_EQ(product({"x", "q", "s", "z"}), (Floats{14 + 2 * 8, 2 * (6 - 2 * 2)}));
}

TEST_F(Import, QGemmAndQLinearAddRunOnTheEngine) {
  const Model quantised = model(
      value("input", "x", 2, {"1", "2"}) + tensor("s", 1, {}, "float_data: 0.5") +
      tensor("z", 2, {}, "int32_data: 10") + tensor("w", 3, {2, 2}, "int32_data: [1, 2, 3, -4]") +
      tensor("ws", 1, {2}, "float_data: [1, 2]") + tensor("wz", 3, {2}, "int32_data: [0, 0]") +
      tensor("c", 6, {2}, "int32_data: [5, 6]") +
      node("QGemm", {"x", "s", "z", "w", "ws", "wz", "c", "s", "z"}, "g",
           kMicrosoft + integer("transB", 1)) +
      node("QLinearAdd", {"g", "s", "z", "x", "s", "z", "s", "z"}, "y", kMicrosoft));
  const auto result =
      run(quantised, {.inputs = {{"x", Tensor::of<std::uint8_t>({1, 2}, {11, 12})}}});
  EXPECT_EQ(result.outputs[0].to_vector<float>(),
            (Floats{10 + (1 + 4 + 5) + 1, 10 + 2 * (3 - 8 + 6) + 2}));
  EXPECT_EQ(result.result.host_us, 0);
}

TEST_F(Import, DynamicQuantisationKeepsSumsBeyondHalfOnTheEngine) {
  const std::string sums = value("input", "x", 1, {"1", "4"}) +
                           tensor("w", 3, {4, 1}, "int32_data: [127,127,127,1]") +
                           tensor("ws", 1, {}, "float_data: 0.0078125") +
                           node("DynamicQuantizeLinear", {"x"}, "q", "output: 's' output: 'z'");
  const NamedTensors inputs{{"x", Tensor::of<float>({1, 4}, {2, 2, 2, 0})}};
  EXPECT_EQ(output(model(sums + node("MatMulInteger", {"q", "w", "z"}, "y")), inputs),
            Floats{3 * 255 * 127});

  const auto scaled = run(model(sums + node("MatMulInteger", {"q", "w", "z"}, "p") +
                                node("Cast", {"p"}, "f", integer("to", 1)) +
                                node("Mul", {"s", "ws"}, "both") + node("Mul", {"f", "both"}, "y")),
                          {.inputs = inputs});
  EXPECT_EQ(scaled.outputs[0].to_vector<float>(), Floats{3 * 2 * 127 / 128.0});
  EXPECT_EQ(scaled.result.host_us, 0);
}

TEST_F(Import, SixteenBitCodesOnlyClip) {
  const Model wide =
      model(x_ + tensor("s", 1, {}, "float_data: 0.0009765625") +
            tensor("z", 4, {}, "int32_data: 63999") + node("QuantizeLinear", {"x", "s", "z"}, "q") +
            node("DequantizeLinear", {"q", "s", "z"}, "y"));
  const auto result = run(wide, {.inputs = one_two_});
  EXPECT_EQ(result.outputs[0].to_vector<float>(), (Floats{1, 1.5}));
  EXPECT_EQ(result.result.host_us, 0);
}

TEST_F(Import, AQuantisedModelWithoutItsWeightsTakesTheSameCycles) {
  const auto with = [&](const char* scale, const char* zero, const char* codes) {
    return model(value("input", "x", 2, {"64", "2"}) + tensor("s", 1, {}, scale) +
                 tensor("z", 2, {}, zero) + tensor("w", 2, {2, 1}, codes) +
                 node("QLinearMatMul", {"x", "s", "z", "w", "s", "z", "s", "z"}, "y"));
  };
  const Cycles cycles =
      run(with("float_data: 0.5", "int32_data: 3", "int32_data: [1, 2]")).result.engine_cycles;
  const Model bare = with("", "", "");
  EXPECT_EQ(run(bare).result.engine_cycles, cycles);
  EXPECT_EQ(run(bare, {.random = 1}).result.engine_cycles, cycles);
  EXPECT_REFUSED(run(bare, {.inputs = {{"x", Tensor(DType::u8, {64, 2})}}}), "'w' has no values");
}

TEST_F(Import, Float8AndMisfitScalesAreRefusedByName) {
  EXPECT_REFUSED(run(model(x_ + tensor("s", 1, {}, "float_data: 1") +
                           node("QuantizeLinear", {"x", "s"}, "y", integer("output_dtype", 17)))),
                 "float8e4m3fn is not supported");
  EXPECT_REFUSED(run(model(x_ + tensor("s", 1, {3}, "float_data: [1, 2, 3]") +
                           node("QuantizeLinear", {"x", "s"}, "y", integer("axis", 0)))),
                 "a 3 scale or zero point does not fit 2 data");
}

TEST_F(Import, ListsEveryUnsupportedOperatorInOneMessage) {
  const std::string message = refusal([&] {
    run(model(x_ + node("ImageDecoder", {"x"}, "a") + node("Bernoulli", {"a"}, "b") +
              node("Bernoulli", {"b"}, "c") + node("Relu", {"c"}, "y", "domain: 'com.acme'")));
  });
  for (const char* part :
       {"m.onnx", "ImageDecoder (node 'a')", "Bernoulli (node 'b' and 1 more)", "com.acme.Relu"})
    EXPECT_CONTAINS(message, part);
}

TEST_F(Import, AnOpenDimensionIsRefusedWithTheFlagThatFixesIt) {
  const Model open = model(value("input", "x", 1, {"batch", "seq"}) +
                           value("input", "m", 1, {"seq + 1"}) + node("Relu", {"x"}, "y"));
  EXPECT_REFUSED(run(open), "--dim batch=N --dim seq=N");
  EXPECT_EQ(compile(open, {.dims = {{"batch", 2}, {"seq", 3}}}).inputs[1].shape, Shape{4});
  EXPECT_EQ(compile(open, {.shapes = {{"x", {5, 6}}}}).inputs[1].shape, Shape{7});
  EXPECT_REFUSED(compile(open, {.dims = {{"seq", 3}}, .shapes = {{"x", {5, 6}}}}),
                 "but that is 3 already");
}

TEST_F(Import, AnInputThatDecidesAShapeIsAConstantOnceItIsGiven) {
  const Model reshaping = model(x_ + value("input", "s", 7, {"2"}) + node("Neg", {"x"}, "n") +
                                node("Reshape", {"n", "s"}, "y"));
  EXPECT_REFUSED(run(reshaping), "add --input s=FILE");
  const NamedTensors shape{{"s", Tensor::of<int64_t>({2}, {-1, 1})}};
  EXPECT_EQ(compile(reshaping, {.inputs = shape}).outputs[0].shape, (Shape{2, 1}));
  EXPECT_GT(run(reshaping, {.inputs = shape}).result.engine_cycles, Cycles(0));
}

TEST_F(Import, ShapeArithmeticFoldsAndUnsortedNodesAreSorted) {
  const isa::Program program =
      compile(model(node("Expand", {"x", "twice"}, "y") + x_ +
                    node("Concat", {"s", "s"}, "twice", "attribute { name: 'axis' i: 0 }") +
                    node("Shape", {"x"}, "s")));
  EXPECT_EQ(program.outputs[0].shape, (Shape{2, 2}));
  EXPECT_EQ(program.layers.back().nodes, (std::vector<std::string>{"s", "twice"}));
  EXPECT_REFUSED(run(model(node("Relu", {"y"}, "a") + node("Relu", {"a"}, "y"))), "cycle");
}

TEST_F(Import, ASliceWithRunTimeBoundsAndAFixedLengthStaysDynamic) {
  const isa::Program program =
      compile(model(value("input", "x", 1, {"8"}) + value("input", "at", 7, {"1"}) +
                    "initializer { name: 'n' data_type: 7 int64_data: 3 } " +
                    node("Add", {"at", "n"}, "end") + node("Slice", {"x", "at", "end"}, "y")));
  const NamedTensors inputs{{"x", Tensor::of<float>({8}, {0, 1, 2, 3, 4, 5, 6, 7})},
                            {"at", Tensor::of<int64_t>({1}, {4})}};
  EXPECT_EQ(run(program, {.inputs = inputs}).outputs[0].to_vector<float>(), (Floats{4, 5, 6}));
}

TEST_F(Import, AGivenPositionLetsACacheBeUpdatedInPlace) {
  const Model caching =
      model(value("input", "cache", 1, {"4", "2"}) + value("input", "at", 7, {"1", "1"}) +
            value("input", "x", 1, {"1", "2"}) + node("Relu", {"x"}, "row") +
            node("ScatterND", {"cache", "at", "row"}, "y"));
  Options options{.states = {{"cache", "y"}}};
  EXPECT_EQ(compile(caching, options).calls.size(), 1);
  options.inputs = {{"cache", Tensor(DType::f32, {4, 2})},
                    {"at", Tensor::of<int64_t>({1, 1}, {2})},
                    {"x", Tensor::of<float>({1, 2}, {3, 4})}};
  const auto updated = run(caching, options);
  EXPECT_EQ(updated.outputs[0].to_vector<float>(), (Floats{0, 0, 0, 0, 3, 4, 0, 0}));
  EXPECT_EQ(updated.result.dram_write_bytes(), Bytes(64));
}

TEST_F(Import, SeededWeightsLeaveTheCyclesAsTheyAre) {
  const Model scaled = model(x_ + node("Mul", {"x", "gain"}, "y") +
                             "initializer { name: 'gain' data_type: 1 dims: 1 }");
  EXPECT_TRUE(compile(scaled).tasks == compile(scaled, {.random = 1}).tasks);
}

TEST_F(Import, InlinesModelLocalFunctions) {
  const std::string functions =
      "functions { name: 'Leak' domain: 'local' input: 'in' output: 'out' attribute: 'slope' " +
      node("Neg", {"in"}, "t") +
      node("LeakyRelu", {"t"}, "out",
           "attribute { name: 'alpha' ref_attr_name: 'slope' type: FLOAT }") +
      "}";
  const std::string call = "domain: 'local' attribute { name: 'slope' f: 0.5 }";
  EXPECT_EQ(
      output(model(x_ + node("Leak", {"x"}, "t", call) + node("Leak", {"t"}, "y", call), functions),
             one_two_),
      (Floats{0.5, 1}));
  EXPECT_REFUSED(model(x_ + node("F", {"x"}, "y"), "functions { name: 'F' input: 'a' output: 'b' " +
                                                       node("F", {"a"}, "b") + "}"),
                 "may call itself");
}

TEST_F(Import, ExternalDataMustLieInTheModelsFolder) {
  const auto with_data_at = [&](const std::string& location) {
    return model(x_ + node("Mul", {"x", "w"}, "y") +
                 "initializer { name: 'w' data_type: 1 dims: 2 data_location: EXTERNAL " +
                 "external_data { key: 'location' value: '" + location +
                 "' } external_data { key: 'offset' value: '4' } }");
  };
  const std::string bytes(Tensor::of<float>({3}, {9, 3, 4}).bytes().text());
  write("model/w.bin", bytes);
  write("model/short.bin", bytes.substr(0, 8));
  write("other.bin", bytes);
  std::filesystem::create_symlink(path("other.bin"), path("model/link.bin"));
  EXPECT_EQ(output(with_data_at("w.bin"), one_two_), (Floats{3, 8}));
  for (const std::string& location :
       {std::string("../other.bin"), path("other.bin"), std::string("link.bin")}) {
    EXPECT_REFUSED(with_data_at(location), "outside the model's folder");
  }
  EXPECT_REFUSED(with_data_at("short.bin"), "cut short");
  EXPECT_GT(run(with_data_at("absent.bin")).result.engine_cycles, Cycles(0));
  EXPECT_REFUSED(output(with_data_at("absent.bin"), one_two_), "its file 'absent.bin' is absent");

  // A hub's cache links the model and its data into one folder of blobs.
  with_data_at("hub.bin");
  std::filesystem::create_directory(path("snapshot"));
  std::filesystem::create_symlink(path("model/m.onnx"), path("snapshot/m.onnx"));
  std::filesystem::create_symlink(path("model/w.bin"), path("snapshot/hub.bin"));
  EXPECT_EQ(output(Model::load(path("snapshot/m.onnx")), one_two_), (Floats{3, 8}));
}

TEST_F(Import, LargeInlineWeightsAreReadInPlace) {
  std::string bytes;
  for (int i = 0; i < 512; ++i) bytes += i % 2 == 0 ? R"(\000\000\200\077)" : R"(\000\000\000\100)";
  const Model ones_and_twos =
      model(x_ + node("MatMul", {"w", "x"}, "y") +
            "initializer { name: 'w' data_type: 1 dims: [256, 2] raw_data: '" + bytes + "' }");
  EXPECT_EQ(output(ones_and_twos, one_two_), Floats(256, 5));
}

TEST_F(Import, AModelWithNothingToRunPrintsOnlyItsResult) {
  model(x_ + node("Shape", {"x"}, "y"));
  EXPECT_TRUE(anesim("run model/m.onnx --json -").out.starts_with('{'));
  EXPECT_REFUSED(Model::load(write("lfs.onnx", "version https://git-lfs.github.com/spec/v1\n")),
                 "Git LFS pointer");
}

TEST(BundledModels, KeepEveryProductOnTheEngineInOneSegment) {
  for (const BundledModel& bundled : bundled_models()) {
    Options options{.dims = {{"batch", 2}}};
    for (const char* dim : {"seq", "past"}) {
      if (bundled.dims.contains(dim)) options.dims[dim] = 7;
    }
    const traces::Result result = run(Model::load(bundled.name), options).result;
    EXPECT_EQ(result.segments, 1) << bundled.name;
    // The outer product of positions and rotary frequencies is index work.
    EXPECT_GE(result.count(traces::Counter::macs), result.macs - 2 * 7 * 32) << bundled.name;
  }
}

}  // namespace
}  // namespace anesim::test
