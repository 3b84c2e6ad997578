#include "tests/verify/seeded_job.hpp"

#include <array>
#include <sstream>

namespace anesim::test {

using std::int64_t;
using verify::kernels::Activation;
using verify::kernels::Mode;
using verify::kernels::Operand;
using verify::kernels::Side;

SeededJob::SeededJob(Kind kind, unsigned seed)
    : random_(seed * kKinds + static_cast<unsigned>(kind)), hostile_((seed & 16U) != 0) {
  job.kind = kind;
  job.switches = {(seed & 1U) != 0, (seed & 2U) != 0 ? 32768 : INFINITY, (seed & 4U) != 0,
                  (seed & 8U) != 0};
  job.window = {.images = pick(1, 2), .height = side(9), .width = side(21)};
  if (kind == Kind::product) {
    job.window.groups = pick(1, 2);
    job.window.channels = pick(1, 7);
    job.window.filters = pick(0, 3) == 0 ? pick(63, 70) : pick(1, 20);
  }
  job.length = pick(1, 37);
  job.rows = pick(1, 300);
  job.integer = kind == Kind::product && seed % 5 == 4;
  fill_operands(pick(0, 2));
  const auto any_mode = [&] {
    return pick(0, 1) == 0 ? Mode::none
                           : static_cast<Mode>(pick(1, static_cast<int>(Mode::periodic)));
  };
  // Most jobs keep their fp32 result, in which a wrong order of additions shows.
  job.epilogue.wide = pick(0, 3) > 0;
  if (seed % 7 == 6) job.epilogue.requantise = {0.03F, -5, -128, 127};
  if (pick(0, 1) == 0) return;
  job.epilogue.pre = activation(any_mode());
  if (pick(0, 1) == 0) job.epilogue.gain = values(job.size);
  if (pick(0, 1) == 0) job.epilogue.offset = values(job.size);
  job.epilogue.post = activation(any_mode());
}

SeededJob::SeededJob(const Job& shape) : job(shape) {
  job.epilogue.wide = true;
  fill_operands(0);
}

std::vector<float> SeededJob::run(verify::kernels::Runner& runner) const {
  std::vector<float> out(job.size);
  runner.run(job, out.data());
  return out;
}

int64_t SeededJob::pick(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
}

float SeededJob::value() {
  constexpr std::array<float, 12> kSpecial{NAN,       INFINITY, -INFINITY, 0,      -0.0F, 0x1p-24F,
                                           -0x1p-15F, 0x1p-14F, 65504,     -30000, 20000, 4096};
  if (job.integer) return static_cast<float>(pick(-255, 255));
  if (hostile_ && pick(0, 24) == 0) return kSpecial[pick(0, kSpecial.size() - 1)];
  const auto mantissa = static_cast<float>(pick(-2047, 2047));
  return std::ldexp(mantissa, static_cast<int>(pick(-16, -9)));
}

Operand SeededJob::values(int64_t count) {
  std::vector<float>& array = arrays_.emplace_back(count);
  for (float& element : array) element = value();
  return {array.data(), count};
}

Side SeededJob::side(int64_t largest) {
  Side side{.kernel = pick(1, 3), .stride = pick(1, 2), .dilation = pick(1, 2), .pad = pick(0, 2)};
  const int64_t reach = (side.kernel - 1) * side.dilation + 1;
  const int64_t after = pick(0, 2);
  side.in = pick(reach, largest);
  side.out = (side.pad + side.in + after - reach) / side.stride + 1;
  side.counted_before = pick(0, side.pad);
  side.counted_after = pick(0, after);
  return side;
}

/// Any rising knots serve, since both sides of a comparison read the same table.
Activation SeededJob::activation(Mode mode) {
  Activation f{mode, -0.5F, 3};
  for (int i = 0; i < verify::kernels::kKnots; ++i) {
    f.x[i] = static_cast<float>(16 * (i - 8) + pick(0, 9)) / 96;
    f.y[i] = i < 2 ? 0.25F : static_cast<float>(pick(1, 999)) / 333;
  }
  return f;
}

void SeededJob::fill_operands(int64_t statistics) {
  const Window& w = job.window;
  if (job.kind == Kind::product || is_pool(job.kind)) {
    job.size = w.results();
    job.in[0] = values(w.images * w.groups * w.channels * w.plane());
    if (job.kind == Kind::product) job.in[1] = values(w.groups * w.filters * w.depth());
    return;
  }
  job.size = is_reduction(job.kind) ? job.rows : job.length * job.rows;
  job.in[0] = values(job.length * job.rows);
  if (job.kind == Kind::gather) {
    job.in[1] = values(job.length + 3);
    for (float& index : arrays_.back()) index = static_cast<float>(pick(0, job.length - 1));
    job.size = job.in[1].size * job.rows;
  } else if (is_elementwise(job.kind)) {
    job.in[1] = values(job.size);
    job.in[2] = values(job.size);
    // Ties, for the comparisons.
    for (int64_t i = 0; i < job.size; i += 5) arrays_[1][i] = arrays_[0][i];
  } else {
    const bool norm = job.kind == Kind::layer_norm || job.kind == Kind::rms_norm;
    job.function = activation(norm ? Mode::rsqrt : Mode::exp);
    job.epsilon = 1e-5F;
    for (int64_t i = 1; i <= statistics; ++i) job.in[i] = values(job.rows);
  }
}

std::string first_difference(const std::vector<float>& actual, const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return "the sizes differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (bits_of(actual[i]) == bits_of(expected[i])) continue;
    if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;
    std::ostringstream text;
    text.precision(9);
    text << "element " << i << " is " << actual[i] << ", not " << expected[i];
    return text.str();
  }
  return "";
}

}  // namespace anesim::test
