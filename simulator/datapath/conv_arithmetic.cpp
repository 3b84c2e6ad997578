// Computes a convolution as a matrix product, without an im2col copy.
//
// Each input channel is a plane of rows, flattened. If the outputs are laid out with the input's
// row length, then a tap of the window is one fixed offset into the plane for every output, and a
// vector of consecutive outputs reads consecutive inputs. The few output positions that fall in
// the halo are computed too, and thrown away.
//
// For example, a 3x3 window over a 4x4 input has the tap offsets 0 1 2, 4 5 6, 8 9 10. Its 2x2
// outputs are at positions 0, 1, 4 and 5, and positions 2 and 3 are discarded.
//
// With a stride, a channel is first split into one plane for each phase (the row and column modulo
// the stride) that a tap reads, so that consecutive outputs again read consecutive inputs.
#include "anesim/simulator/datapath/conv_arithmetic.hpp"

#include "anesim/base/strided_copy.hpp"
#include "anesim/simulator/datapath/vector.hpp"

namespace anesim::simulator {
namespace {

using isa::Dims;
using isa::kC;
using isa::kG;
using isa::kH;
using isa::kN;
using isa::kW;

constexpr int64_t kFloat = sizeof(float);

/// The layout of the planes, as the comment at the top of this file describes it.
struct Geometry {
  Geometry(const isa::Window& window, const Dims& in, const Dims& out)
      : height(ceil_div(in[kH], window.stride[0])),
        width(ceil_div(in[kW], window.stride[1])),
        plane(in[kN] * height * width),
        positions(
            round_up(((out[kN] - 1) * height + out[kH] - 1) * width + out[kW], kPositionMultiple)) {
    for (int64_t r = 0; r < window.kernel[0]; ++r) {
      for (int64_t s = 0; s < window.kernel[1]; ++s) {
        const int64_t y = r * window.dilation[0];
        const int64_t x = s * window.dilation[1];
        const isa::Pair phase{y % window.stride[0], x % window.stride[1]};
        const auto index = std::ranges::find(phases, phase) - phases.begin();
        if (index == std::ssize(phases)) phases.push_back(phase);
        taps.push_back(index * plane + y / window.stride[0] * width + x / window.stride[1]);
      }
    }
  }

  int64_t channel() const { return plane * std::ssize(phases); }

  int64_t height;
  int64_t width;
  int64_t plane;      ///< The elements of one plane, which holds the whole batch.
  int64_t positions;  ///< The outputs of one channel, discarded ones included.
  std::vector<isa::Pair> phases;
  std::vector<int64_t> taps;  ///< Each tap's offset from the channel's first plane.
};

void copy_floats(float* to, const Dims& to_strides, const float* from, const Dims& from_strides,
                 const Dims& extent) {
  std::array<CopyLoop, isa::kAxes> loops{};
  for (int axis = 0; axis < isa::kAxes; ++axis) {
    loops[axis] = {extent[axis], to_strides[axis] * kFloat, from_strides[axis] * kFloat};
  }
  strided_copy(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from), loops,
               kFloat);
}

void split_phases(const TileValues& input, const isa::Window& window, const Geometry& geometry,
                  TileValues& planes) {
  const Dims& in = input.extent();
  planes.resize({1, 1, 1, in[kG] * in[kC], geometry.channel()});
  const Dims dense = dense_dims(in, 1);
  const Dims from{dense[kN], dense[kG], dense[kC], dense[kH] * window.stride[0], window.stride[1]};
  const Dims to{geometry.height * geometry.width, in[kC] * geometry.channel(), geometry.channel(),
                geometry.width, 1};
  float* plane = planes.values().data();
  for (const auto [y, x] : geometry.phases) {
    copy_floats(plane, to, &input.values()[y * dense[kH] + x], from,
                {in[kN], in[kG], in[kC], ceil_div(in[kH] - y, window.stride[0]),
                 ceil_div(in[kW] - x, window.stride[1])});
    plane += geometry.plane;
  }
}

/// Sums in int32, which wraps around as in hardware. The floats of `product.sums` hold the
/// integers' bits. For speed, each run of products that is short enough to be exact in fp32 is
/// summed in fp32.
void accumulate_integers(const Product& product, double largest_product) {
  const auto length = std::ssize(product.offsets);
  const auto run = static_cast<int64_t>(std::max(0x1p24 / std::max(largest_product, 1.0), 1.0));
  std::vector<float> weights;
  std::vector<float> exact(product.rows * product.positions);
  if (product.starts) std::fill_n(product.sums, exact.size(), 0.0F);
  for (int64_t first = 0; first < length; first += run) {
    const int64_t count = std::min(run, length - first);
    weights.resize(product.rows * count);
    for (int64_t row = 0; row < product.rows; ++row)
      std::copy_n(product.weights + row * length + first, count, &weights[row * count]);
    accumulate({weights.data(), product.input, product.offsets.subspan(first, count), exact.data(),
                product.rows, product.positions, true});
    for (std::size_t i = 0; i < exact.size(); ++i)
      product.sums[i] =
          float_from_bits(bits_of(product.sums[i]) + convert<std::uint32_t>(exact[i]));
  }
}

}  // namespace

bool ConvArithmetic::load(const TaskTile& tile, TileAccess& access, isa::Role role,
                          Multiplicand& operand) {
  const int64_t version = tile.index / tile.grid.period(role);
  const isa::Box box = isa::padded_box(tile.task, *tile.task.find(role), tile.part);
  if (operand.task == &tile.task && operand.version == version && operand.expert == tile.expert &&
      operand.box == box)
    return false;
  operand.expert = tile.expert;
  operand.task = &tile.task;
  operand.version = version;
  operand.box = box;
  operand.largest = access.read_multiplicand(tile, role, operand.values);
  return true;
}

bool ConvArithmetic::is_ieee_enough(const TileValues& sums, bool continued) const {
  if (numerics_.accumulator != isa::Accumulator::fp32) return false;
  if (numerics_.nan && numerics_.mac_ceiling == 0) return true;
  // Using half of the ceiling leaves room for the rounding of the sums and of this bound.
  const double limit = (numerics_.mac_ceiling > 0 ? numerics_.mac_ceiling : 1e30) / 2 -
                       (continued ? largest_magnitude(sums.values()) : 0);
  const double input = input_.largest;
  const std::span<const float> weights = weights_.values.values();
  const std::size_t length = offsets_.size();
  if (input * weights_.largest * static_cast<double>(length) < limit) return true;
  for (std::size_t first = 0; first < weights.size(); first += length) {
    if (!(input * magnitude_sum(weights.subspan(first, length)) < limit)) return false;
  }
  return true;
}

void ConvArithmetic::run(const TaskTile& tile, TileAccess& access, TileValues& sums) {
  const isa::Window& window = tile.task.window;
  const bool is_new = load(tile, access, isa::Role::in0, input_);
  load(tile, access, isa::Role::kernel, weights_);
  const Dims& out = tile.part.out.extent;
  const int64_t depth = tile.part.depth_extent;
  const Geometry geometry(window, input_.values.extent(), out);
  const bool is_split = window.stride != isa::Pair{1, 1} || input_.values.extent()[kN] > 1;
  if (is_split && is_new) split_phases(input_.values, window, geometry, planes_);
  const float* planes = (is_split ? planes_ : input_.values).values().data();

  if (is_new) {
    offsets_ = geometry.taps;
    offsets_.resize(depth * geometry.taps.size());
    for (std::size_t i = geometry.taps.size(); i < offsets_.size(); ++i)
      offsets_[i] = offsets_[i - geometry.taps.size()] + geometry.channel();
  }

  const Dims grid{geometry.height * geometry.width, out[kC] * geometry.positions,
                  geometry.positions, geometry.width, 1};
  // With no discarded positions, the sums are already laid out as the outputs are.
  const bool is_dense =
      geometry.width == out[kW] && out[kN] == 1 && geometry.positions == out[kH] * out[kW];
  if (!is_dense) grid_sums_.resize({1, out[kG], out[kC], 1, geometry.positions});
  float* const grid_sums = (is_dense ? sums : grid_sums_).values().data();
  const bool continued = !isa::starts_sum(tile.part);
  if (continued && !is_dense)
    copy_floats(grid_sums, grid, sums.values().data(), dense_dims(out, 1), out);

  const bool integers = tile.task.sums_integers();
  const bool ieee = !integers && is_ieee_enough(sums, continued);
  for (int64_t group = 0; group < out[kG]; ++group) {
    const Product product{&weights_.values.values()[group * out[kC] * offsets_.size()],
                          planes + group * depth * geometry.channel(),
                          offsets_,
                          grid_sums + group * grid[kG],
                          out[kC],
                          geometry.positions,
                          !continued};
    if (integers) {
      accumulate_integers(product, double{input_.largest} * weights_.largest);
    } else {
      ieee ? accumulate(product) : accumulate_emulated(product, numerics_);
    }
  }
  if (!is_dense) copy_floats(sums.values().data(), dense_dims(out, 1), grid_sums, grid, out);
  if (!integers || !isa::ends_sum(tile.task, tile.part)) return;
  for (float& sum : sums.values())
    sum = static_cast<float>(static_cast<std::int32_t>(bits_of(sum)));
}

}  // namespace anesim::simulator
