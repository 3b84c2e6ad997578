#include "anesim/base/random.hpp"
#include "anesim/simulator/datapath/instruction_set.hpp"
#include "anesim/simulator/datapath/thread_pool.hpp"
#include "anesim/simulator/datapath/vector.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/programs.hpp"

namespace anesim::test {
namespace {

template <class Check>
void on_each_instruction_set(Check check) {
  for (int set = 0; set <= static_cast<int>(simulator::widest_instruction_set()); ++set) {
    SCOPED_TRACE(fmt::format("instruction set {}", set));
    simulator::instruction_set() = static_cast<simulator::InstructionSet>(set);
    check();
  }
}

TEST(Datapath, EveryInstructionSetGivesTheSameBits) {
  for (std::uint64_t seed = 100; seed < 106; ++seed) {
    const compiler::Graph graph = random_graph(seed);
    const Execution widest = execute(graph);
    on_each_instruction_set([&] {
      EXPECT_TRUE(same_bits(simulator::simulate(widest.program, {seeded_inputs(graph)}).outputs[0],
                            widest.outputs[0]));
    });
  }
}

/// Whole numbers from -8 to 8, whose sums are exact in any order.
std::vector<float> small_integers(int64_t count, Random& random) {
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(random.between(-8, 8)); });
  return values;
}

void expect_exact_panel_product(int64_t rows, int64_t length, int64_t count, bool starts) {
  Random random(rows * length + count);
  const std::vector<float> weights = small_integers(rows * length, random);
  const std::vector<float> input = small_integers(3 * length + 2 * count, random);
  std::vector<float> sums = small_integers(rows * count, random);
  std::vector<int64_t> offsets(length);
  std::vector<int64_t> positions(count);
  for (int64_t k = 0; k < length; ++k) offsets[k] = 3 * k;
  for (int64_t p = 0; p < count; ++p) positions[p] = 2 * p;

  std::vector<float> expected = starts ? std::vector<float>(sums.size()) : sums;
  float largest_row = 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < length * count; ++i)
      expected[row * count + i % count] +=
          weights[row * length + i / count] * input[i / count * 3 + i % count * 2];
    largest_row = std::max(
        largest_row, simulator::magnitude_sum(std::span(weights).subspan(row * length, length)));
  }

  const std::vector<Half> halves(weights.begin(), weights.end());
  on_each_instruction_set([&] {
    SCOPED_TRACE(fmt::format("{} x {} x {}", rows, length, count));
    std::vector<float> panels(round_up(rows, simulator::kPanelRows) * length, NAN);
    EXPECT_EQ(simulator::pack_panels(std::as_bytes(std::span(halves)).data(), rows, length,
                                     panels.data(), {}),
              std::max(std::ranges::max(weights), -std::ranges::min(weights)));
    EXPECT_EQ(simulator::largest_row_sum(panels, length), largest_row);
    std::vector<float> found = sums;
    simulator::accumulate_panels(
        {panels.data(), input.data(), offsets, positions, found.data(), rows, starts});
    EXPECT_EQ(found, expected);
  });
}

TEST(Datapath, PanelsOfEverySizeGiveExactSums) {
  for (int64_t count = 1; count <= 17; ++count) {
    expect_exact_panel_product(7 * count, count + 2, count, true);
    expect_exact_panel_product(120 - 7 * count, 19 - count, count, false);
  }
  // These have several stretches of the depth, and more positions than are held at once.
  expect_exact_panel_product(17, 1200, 7, true);
  expect_exact_panel_product(113, 300, 5, false);
  expect_exact_panel_product(21, 5, 451, false);
}

TEST(Datapath, ATransposeOfAwkwardSidesMovesEveryElement) {
  const compiler::Graph graph = graph_of(R"(
    %x = input : f16 3x19x29
    %y = transpose %x order=[0,2,1]
    output %y)");
  on_each_instruction_set([&] { EXPECT_EQ(error_against_evaluator(graph, execute(graph)), 0); });
}

TEST(Datapath, EveryHalfIsReadByTheRules) {
  std::vector<Half> halves(65536);
  for (std::size_t i = 0; i < halves.size(); ++i) halves[i].bits = static_cast<std::uint16_t>(i);
  std::vector<float> expected(halves.size());
  std::ranges::transform(halves, expected.begin(), [](Half half) {
    const auto value = static_cast<float>(half);
    return std::isnan(value) ? INFINITY : std::abs(value) < kHalfMinNormal ? 0 : value;
  });
  on_each_instruction_set([&] {
    std::vector<float> found(halves.size());
    EXPECT_EQ(simulator::widen_and_measure(std::as_bytes(std::span(halves)).data(), found,
                                           {false, false}),
              INFINITY);
    EXPECT_TRUE(std::ranges::equal(found, expected, {}, bits_of, bits_of));
  });
}

TEST(Datapath, ThreadsGiveTheSameBits) {
  const compiler::Graph graph = graph_of(R"(
    %x = input : f32 1x32x40x40
    %w = constant : f32 70x32x3x3
    %y = conv %x %w
    output %y)");
  const Execution one = execute(graph);
  EXPECT_TRUE(same_bits(
      simulator::simulate(one.program, {.inputs = seeded_inputs(graph), .threads = 3}).outputs[0],
      one.outputs[0]));
}

TEST(Datapath, CutsForThreadsChangeNoBitOfAnyKindOfLayer) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const compiler::Graph graph = random_graph(seed);
    const Execution one = execute(graph, {{"sram.size", seed % 2 == 0 ? "8MiB" : "128KiB"}});
    const simulator::Run five =
        simulator::simulate(one.program, {.inputs = seeded_inputs(graph), .threads = 5});
    for (std::size_t i = 0; i < one.outputs.size(); ++i)
      EXPECT_TRUE(same_bits(five.outputs[i], one.outputs[i])) << seed;
  }
}

TEST(ThreadPool, DoesEachPartOnceAndThrowsTheFirstFailure) {
  simulator::ThreadPool pool(4);
  std::vector<int> done(100);
  for (int round = 0; round < 50; ++round) pool.run(100, [&](int, int64_t part) { ++done[part]; });
  EXPECT_EQ(done, std::vector<int>(100, 50));
  const auto fail_some = [](int, int64_t part) {
    if (part % 10 == 7) refuse("part {}.", part);
  };
  EXPECT_REFUSED(pool.run(100, fail_some), "part 7.");
}

TEST(Datapath, OneReadMaySpanTwoConstants) {
  isa::Program program = program_of(R"(
  output address=0x100000 shape=4 strides=1
  task op=copy extent=1,1,1,1,4 tile=1,1,1,1,4
    operand role=in0 shape=1,1,1,1,4 slots=1
      staging space=sram extent=1,1,1,1,4 stride=0,0,0,0,2
      piece space=dram address=8 extent=1,1,1,1,4 stride=0,0,0,0,-2
    operand role=out shape=1,1,1,1,4 slots=1
      staging space=sram address=0x100 extent=1,1,1,1,4 stride=0,0,0,0,2
      piece space=dram address=0x100000 extent=1,1,1,1,4 stride=0,0,0,0,2
)");
  const auto halves = [](const Floats& values) {
    return Tensor::of<float>({3}, values).cast(DType::f16).bytes();
  };
  program.constants = {{"low", Address(0), Bytes(6), halves({1, 2, 3})},
                       {"high", Address(6), Bytes(6), halves({4, 5, 6})}};
  isa::check_program(program);
  EXPECT_EQ(simulator::simulate(program, simulator::Values{}).outputs[0].to_vector<float>(),
            (Floats{5, 4, 3, 2}));
}

TEST(Datapath, SumsAreWideAndRoundOnceToEven) {
  // 2048 + 1 + 1 + 1 is a tie between the fp16 values 2050 and 2052; an fp16 sum would stay at
  // 2048.
  const compiler::Graph graph = graph_of(R"(
    %x = input : f32 1x4
    %w = constant 1,1,1,1 : f32 4x1
    %y = matmul %x %w
    output %y)");
  EXPECT_EQ(execute(graph, {}, {}, {Tensor::of<float>({1, 4}, {2048, 1, 1, 1})})
                .outputs[0]
                .to_vector<float>(),
            Floats{2052});
}

TEST(Datapath, AWrongAddressGivesAWrongAnswer) {
  const compiler::Graph graph = graph_of(R"(
    %x = input : f32 1x8x16x16
    %w = constant : f32 8x8x3x3
    %y = conv %x %w
    %z = conv %y %w
    output %z)");
  Execution run = execute(graph);
  isa::Piece& resident = run.program.tasks[1].operands[0].pieces[0];
  ASSERT_EQ(resident.space, isa::Space::sram);
  resident.address = resident.address + Bytes(2);
  EXPECT_GT(relative_error(simulator::simulate(run.program, {seeded_inputs(graph)}).outputs[0],
                           run.outputs[0]),
            0.5);
}

TEST(Datapath, TheTapSeesEveryOutputElementOnce) {
  const compiler::Graph graph = graph_of(R"(
    %x = input : f32 1x24x40x40
    %w = constant : f32 40x24x3x3
    %y = conv %x %w
    output %y)");
  const Execution run = execute(graph, {{"sram.size", "64KiB"}});
  const Tensor seen(DType::f32, {1, 1, 40, 38, 38});
  int64_t elements = 0;
  const auto tap = [&](const isa::Task&, const isa::Box& box, const Tensor& tile) {
    Tensor part = seen;
    for (int axis = 0; axis < isa::kAxes; ++axis)
      part = part.slice(axis, box.origin[axis], box.extent[axis]);
    part.assign(tile);
    elements += tile.size();
  };
  simulator::simulate(run.program, {.inputs = seeded_inputs(graph), .tap = tap});
  EXPECT_EQ(elements, seen.size());
  EXPECT_TRUE(same_bits(seen.reshape({1, 40, 38, 38}), run.outputs[0]));
}

struct Curve {
  const char* function;
  double (*exact)(double);
  double low;
  double high;
  double absolute;
  double relative;
};

TEST(Activations, TablesFollowTheirFunctionsOverEveryHalf) {
  // The first three bounds are the worst errors measured on silicon.
  const std::vector<Curve> curves{
      {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }, -65504, 65504, 0.0034, 0},
      {"tanh", [](double x) { return std::tanh(x); }, -65504, 65504, 0.0017, 0},
      {"gelu", [](double x) { return x / 2 * (1 + std::erf(x / std::sqrt(2))); }, -65504, 65504,
       0.0059, 0},
      {"silu", [](double x) { return x / (1 + std::exp(-x)); }, -65504, 65504, 0.004, 0.0005},
      {"hard_swish", [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }, -65504, 65504,
       0.003, 0},
      {"leaky_relu alpha=0.25", [](double x) { return x < 0 ? x / 4 : x; }, -65504, 65504, 3e-8, 0},
      {"silu", [](double x) { return x / (1 + std::exp(-x)); }, -0.01, 0.01, 6e-8, 0.006},
      {"tanh", [](double x) { return std::tanh(x); }, -0.01, 0.01, 6e-8, 0.001},
      {"exp", [](double x) { return std::exp(x); }, -65504, 11, 3e-8, 0.0007},
      {"log", [](double x) { return std::log(x); }, 1e-9, 65504, 0.0002, 0.0005},
      {"reciprocal", [](double x) { return 1 / x; }, 2e-5, 65504, 3e-8, 0.0008},
      {"sqrt", [](double x) { return std::sqrt(x); }, 0, 65504, 0, 0.0007},
      {"rsqrt", [](double x) { return 1 / std::sqrt(x); }, 1e-9, 65504, 0, 0.0008},
  };
  Tensor halves(DType::f16, {65536});
  for (int bits = 0; bits < 65536; ++bits) halves.elements<Half>()[bits].bits = bits;
  const std::vector<double> x = halves.to_vector<double>();
  for (const Curve& curve : curves) {
    const auto graph = graph_of(
        fmt::format("%x = input : f16 65536\n%y = unary %x fn={}\noutput %y", curve.function));
    const std::vector<double> y = execute(graph, {}, {}, {halves}).outputs[0].to_vector<double>();
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (!(x[i] >= curve.low && x[i] <= curve.high)) continue;
      const double exact = curve.exact(x[i]);
      ASSERT_NEAR(y[i], exact, curve.absolute + curve.relative * std::abs(exact))
          << curve.function << " of " << x[i];
    }
  }
}

}  // namespace
}  // namespace anesim::test
