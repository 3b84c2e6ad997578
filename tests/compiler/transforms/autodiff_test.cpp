// Every primitive's gradient agrees with finite differences of the evaluator.
#include <numeric>

#include "anesim/base/random.hpp"
#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/evaluator.hpp"
#include "anesim/compiler/ir/text.hpp"
#include "anesim/compiler/transforms/autodiff/differentiate.hpp"
#include "tests/support/expect.hpp"

namespace anesim::compiler {
namespace {

/// The inputs of a case lie in `[low, high]`. Its text defines `%y`.
struct GradientCase {
  std::string text;
  float low = -2;
  float high = 2;
};

std::vector<GradientCase> gradient_cases() {
  const std::string x = "%x = input : f32 2x3x4\n";
  const std::string image = "%x = input : f32 2x4x7x6\n";
  const std::string pair = x + "%z = input : f32 3x1\n";
  const std::string places = x + "%i = constant 1,0,1,2,1,0 : i64 3x2\n";
  std::vector<GradientCase> cases{
      {image + "%w = input : f32 6x2x3x2\n%y = conv %x %w groups=2 strides=[2,1] dilations=[1,2] "
               "pads=[1,0,2,1]"},
      {image + "%w = input : f32 3x4x1x1\n%y = conv %x %w strides=[2,3]"},
      {image + "%w = input : f32 4x1x3x3\n%y = conv %x %w groups=4 strides=[3,2] dilations=[2,2] "
               "pads=[1,1,1,1]"},
      {x + "%w = input : f32 2x3x2\n%y = conv %x %w pads=[2,3]"},
      {x + "%w = input : f32 4x5\n%y = matmul %x %w"},
      {x + "%w = input : f32 2x1x4x5\n%y = matmul %x %w"},
      {image + "%y = pool %x fn=max kernel=[3,2] strides=[2,1] pads=[1,0,1,1]"},
      {image + "%y = pool %x fn=mean kernel=[3,2] strides=[2,2] pads=[1,1,1,0] counted=[1,0,0,0]"},
      {pair + "%c = binary %x %z fn=less\n%y = select %c %x %z"},
      {x + "%z = input : f32 2x3x1\n%y = reduce %x %z fn=mean_square axes=[2]"},
      {x + "%y = softmax %x axes=[1]"},
      {x + "%y = layer_norm %x axes=[0,2] epsilon=0.01"},
      {x + "%y = rms_norm %x axes=[2] epsilon=0.01"},
      {x + "%y = cast %x to=f64"},
      {x + "%y = cumsum %x axis=1"},
      {x + "%y = reshape %x shape=[4,6]"},
      {x + "%y = transpose %x order=[2,0,1]"},
      {image + "%y = slice %x axis=2 start=1 count=3 step=2"},
      {image + "%y = slice %x axis=2 start=6 count=2 step=-3"},
      {x + "%z = input : f32 2x1x4\n%y = concat %x %z %x axis=1"},
      {"%x = input : f32 3x1\n%y = expand %x shape=[2,3,4]"},
      {x + "%z = input : f32 scalar\n%y = pad %x %z pads=[0,1,2,1,0,1]"},
      {image + "%y = windows %x axis=2 count=2 step=2 size=3 dilation=2"},
      {places + "%y = gather %x %i axis=1"},
      {x + "%i = constant -1,0,3 : i64 3\n%y = gather %x %i axis=2"},
      {places + "%y = gather_nd %x %i"},
      {places + "%u = input : f32 3x4\n%y = scatter_nd %x %i %u fn=add"},
      {x + "%i = constant 1,0,0,2 : i64 2x2\n%u = input : f32 2x4\n%y = scatter_nd %x %i %u"},
      {"%x = input : f32 3x4\n%i = constant 1,1,3,0,2,2 : i64 3x2\n%y = gather_elements %x %i "
       "axis=1"},
      {places +
       "%w = constant 0.5,0.5,0.2,0.8,1,0 : f32 3x2\n%y = resample %x %i %w axis=1 feature=resize"},
  };
  for (const UnaryFn fn : all_of<UnaryFn>()) {
    using enum UnaryFn;
    if (fn == is_nan || fn == is_inf) continue;
    GradientCase& added = cases.emplace_back(GradientCase{
        fmt::format("{}%y = unary %x fn={} alpha=0.3 beta=0.7", x, name_of(fn)), -4, 4});
    if (fn == log || fn == reciprocal || fn == sqrt || fn == rsqrt || fn == acosh) added.low = 1.2F;
    if (fn == asin || fn == acos || fn == atanh || fn == tan || fn == log1p)
      added = {added.text, -0.8F, 0.8F};
  }
  for (const char* fn : {"add", "sub", "mul", "div", "max", "min", "pow", "mod", "fmod"})
    cases.push_back({fmt::format("{}%y = binary %x %z fn={}", pair, fn), 0.5, 2});
  for (const char* fn : {"sum", "mean", "mean_square", "sum_exp", "product", "max", "min"})
    cases.push_back({fmt::format("{}%y = reduce %x fn={} axes=[0,2]", x, fn), 0.5, 1.5});
  return cases;
}

/// The sum of the graph's output, weighed by `weights`, with one element of one input moved.
double weighed_sum(const Graph& graph, std::vector<Tensor> inputs, const Tensor& weights,
                   std::pair<std::size_t, int64_t> element, float change) {
  std::vector<float> moved = inputs[element.first].to_vector<float>();
  moved[element.second] += change;
  inputs[element.first] = Tensor::of(inputs[element.first].shape(), moved);
  const std::vector<double> y = evaluate(graph, inputs)[0].to_vector<double>();
  return std::inner_product(y.begin(), y.end(), weights.to_vector<double>().begin(), 0.0);
}

void expect_finite_differences(const GradientCase& given, std::uint64_t seed) {
  constexpr float kStep = 1.0F / 512;
  const Graph forward = parse_graph(given.text + "\noutput %y\n");
  Random random(seed);
  std::vector<Tensor> inputs;
  for (const NodeId id : forward.inputs)
    inputs.push_back(random.uniform(forward[id].shape(), given.low, given.high));
  const NodeId y = forward.outputs[0].node;
  const Tensor weights = random.uniform(forward[y].shape(), -1, 1);

  Graph backward = forward;
  const NodeId gradient = Builder(backward).constant(weights.cast(forward[y].type.dtype));
  backward.outputs.clear();
  for (const auto found : differentiate(backward, y, gradient, forward.inputs))
    backward.outputs.push_back({"gradient", found.value_or(-1)});
  const std::vector<Tensor> gradients = evaluate(backward, inputs);

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_EQ(gradients[i].shape(), inputs[i].shape());
    const std::vector<double> actual = gradients[i].to_vector<double>();
    const double middle = weighed_sum(forward, inputs, weights, {i, 0}, 0);
    int64_t kinks = 0;
    for (int64_t k = 0; k < inputs[i].size(); ++k) {
      const double above = (weighed_sum(forward, inputs, weights, {i, k}, kStep) - middle) / kStep;
      const double below = (middle - weighed_sum(forward, inputs, weights, {i, k}, -kStep)) / kStep;
      const double tolerance = 0.01 * (1 + std::abs(above + below) / 2);
      // The two sides differ where the step crosses a kink, and there is then no derivative.
      if (std::abs(above - below) > 2 * tolerance) {
        ++kinks;
      } else {
        EXPECT_NEAR(actual[k], (above + below) / 2, tolerance)
            << "input " << i << ", element " << k;
      }
    }
    EXPECT_LE(kinks, 1 + inputs[i].size() / 10);
  }
}

TEST(Gradients, AgreeWithFiniteDifferences) {
  for (const GradientCase& given : gradient_cases()) {
    SCOPED_TRACE(given.text);
    for (const std::uint64_t seed : {1, 2}) expect_finite_differences(given, seed);
  }
}

TEST(Gradients, EachHasACase) {
  std::string all;
  for (const GradientCase& given : gradient_cases()) all += given.text;
  for (const Op op : all_of<Op>())
    EXPECT_EQ(traits_of(op).gradient != nullptr,
              all.find(fmt::format("%y = {} ", name_of(op))) != std::string::npos)
        << name_of(op);
}

}  // namespace
}  // namespace anesim::compiler
