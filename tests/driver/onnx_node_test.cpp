// ONNX's own node tests, through the real compiler and simulator.
// ANESIM_NODE_TESTS names another folder of cases than the one that libonnx-testdata installs.
#include <set>

#include "anesim/base/file.hpp"
#include "anesim/driver/anesim.hpp"
#include "tests/support/expect.hpp"

namespace anesim::test {
namespace {

namespace fs = std::filesystem;

/// The cases that may differ, by the start of their names. docs/design/accuracy.md gives the
/// reasons.
constexpr std::array kDifferences{
    // ONNX has since changed what the indices count in, and anesim follows the newer case.
    "maxunpool_export_with_output_shape",
    "softmax_large_number",
    "logsoftmax_large_number",  // 10000 to 10003 are one fp16.
    "bernoulli_expanded",
    "bernoulli_double_expanded",
    "bernoulli_seed_expanded",  // They are random.
};

/// The same, for cases that only later versions of ONNX have.
constexpr std::array kLaterDifferences{
    "maxunpool_export_with_output_shape",  // The later case passes.
    // The expansion takes exp(60), which is beyond fp16.
    "reduce_log_sum_exp_do_not_keepdims_example_expanded",
    // A sum is beyond fp16, a loss is below it, and the engine has no NaN.
    "reduce_log_sum_exp_float16_large_sum_expanded", "sce_small_loss_float",
    "logcumsumexp_special_values",
    // The case counts taps that hang over the padding. ONNX Runtime does not, and nor does anesim.
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"};

/// Integers are exact. A float may be off by 1% of itself, and by 0.5% of the tensor's largest
/// value, which allows for cancellation and for the activation tables.
std::string difference(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return "shape " + format_shape(actual.shape());
  // Old test data spells bfloat16 as the uint16 of its bits.
  if (actual.dtype() == DType::bf16 && expected.dtype() == DType::u16)
    return difference(actual, Tensor::over(expected.bytes(), DType::bf16, expected.shape()));
  if (actual.dtype() != expected.dtype()) return fmt::format("dtype {}", name_of(actual.dtype()));
  if (!is_float(expected.dtype())) return same_bits(actual, expected) ? "" : "other integers";
  const auto a = actual.to_vector<double>();
  const auto b = expected.to_vector<double>();
  double largest = 0;
  for (const double value : b)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    if (!std::isfinite(b[i]) || !(std::abs(a[i] - b[i]) <= 0.01 * std::abs(b[i]) + 0.005 * largest))
      return fmt::format("{} for {}", a[i], b[i]);
  }
  return "";
}

struct Verdict {
  std::string kind;
  std::string detail;
};

Verdict run_case(const fs::path& folder) {
  const fs::path data = folder / "test_data_set_0";
  Run outcome;
  try {
    const Model model = Model::load(folder / "model.onnx");
    Options options{.values = true};
    compiler::Remarks unheard;
    const compiler::OnnxModel onnx = compiler::read_onnx(read_file(folder / "model.onnx"), {});
    for (const compiler::OnnxValue& input : onnx.graph.inputs) {
      if (!input.unsupported.empty()) model.import({}, unheard);
      const fs::path file = data / fmt::format("input_{}.pb", options.inputs.size());
      if (fs::exists(file)) options.inputs[input.name] = load_tensor(file);
    }
    outcome = run(model, options);
  } catch (const Error& error) {
    return {"refused", error.what()};
  }
  for (std::size_t i = 0; i < outcome.outputs.size(); ++i) {
    const std::string wrong =
        difference(outcome.outputs[i], load_tensor(data / fmt::format("output_{}.pb", i)));
    if (!wrong.empty()) return {"differs", fmt::format("output {}: {}", i, wrong)};
  }
  if (outcome.result.host_us > 0)
    return {outcome.result.tasks > 0 ? "passed on both" : "passed on the host"};
  return {outcome.result.tasks > 0 ? "passed on the engine" : "passed without running anything"};
}

TEST(OnnxNodeTests, PassOrAreRefusedClearly) {
  const char* other = std::getenv("ANESIM_NODE_TESTS");
  const fs::path root = other != nullptr ? other : "/usr/share/libonnx-testdata/data/node";
  if (other == nullptr && !fs::exists(root)) GTEST_SKIP() << "install libonnx-testdata";

  std::map<std::string, int> counts;
  int passed = 0;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(root), {})) {
    const std::string name = folder.filename().string().substr(std::string_view("test_").size());
    SCOPED_TRACE(name);
    Verdict verdict{"crashed"};
    EXPECT_NO_THROW(verdict = run_case(folder));
    ++counts[verdict.kind];
    passed += verdict.kind.starts_with("passed") ? 1 : 0;
    const auto begins_name = [&](const char* start) { return name.starts_with(start); };
    if (verdict.kind == "refused") {
      // A refusal is for what anesim does not claim, or for data that contradicts its model.
      constexpr std::array kCauses{"unsupported operators",      "is not supported",
                                   "only tensors are supported", "training mode",
                                   "the file holds u16",         "--input like: the shape is"};
      EXPECT_TRUE(std::ranges::any_of(kCauses, [&](const char* cause) {
        return contains(verdict.detail, cause);
      })) << verdict.detail;
    } else if (other == nullptr || std::ranges::none_of(kLaterDifferences, begins_name)) {
      EXPECT_EQ(verdict.kind == "differs", std::ranges::any_of(kDifferences, begins_name))
          << verdict.detail;
    }
  }
  for (const auto& [kind, count] : counts) fmt::print("{:5} {}\n", count, kind);
  EXPECT_GE(passed, 707);
}

}  // namespace
}  // namespace anesim::test
