#include "anesim/driver/zero_counter.hpp"

#include "anesim/isa/units/array_model.hpp"

namespace anesim {
namespace {

/// A byte for each lane, which is 1 where its activation is not zero.
using LaneFlags = std::vector<std::uint8_t>;

void count_zeros(const LaneFlags& flags, double weight, ZeroCounter::Share& share) {
  share.zero += weight * static_cast<double>(std::ranges::count(flags, 0));
  share.all += weight * static_cast<double>(flags.size());
}

/// Counts the groups of each size within `flags`, by merging neighbours again and again.
void count_within(LaneFlags flags, double weight, ZeroCounter::Groups& groups) {
  for (ZeroCounter::Share& share : groups) {
    count_zeros(flags, weight, share);
    flags.resize(round_up(std::ssize(flags), 2));
    for (std::size_t i = 0; i < flags.size() / 2; ++i) flags[i] = flags[2 * i] | flags[2 * i + 1];
    flags.resize(flags.size() / 2);
  }
}

/// The same across `terms`, for each position.
void count_across(std::vector<LaneFlags> terms, double weight, ZeroCounter::Groups& groups) {
  for (ZeroCounter::Share& share : groups) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      count_zeros(terms[i], weight, share);
      if (i % 2 == 1)
        std::ranges::transform(terms[i / 2], terms[i], terms[i / 2].begin(), std::bit_or{});
      if (i % 2 == 0 && i > 0) terms[i / 2] = terms[i];
    }
    terms.resize(ceil_div(std::ssize(terms), 2));
  }
}

/// What one tap of one channel reads at each of the tile's positions. `first` is its first element,
/// `in` the extent of the input, and `row` the lanes that a row of outputs takes.
LaneFlags flags_of_term(const float* first, const isa::Dims& in, const isa::Dims& out,
                        const isa::Window& window, int64_t row) {
  LaneFlags flags(out[isa::kN] * out[isa::kH] * row);
  for (int64_t n = 0; n < out[isa::kN]; ++n) {
    for (int64_t y = 0; y < out[isa::kH]; ++y) {
      const float* values =
          first + n * (isa::volume(in) / in[isa::kN]) + y * window.stride[0] * in[isa::kW];
      std::uint8_t* lanes = &flags[(n * out[isa::kH] + y) * row];
      for (int64_t x = 0; x < out[isa::kW]; ++x)
        lanes[x] = values[x * window.stride[1]] != 0 ? 1 : 0;
    }
  }
  return flags;
}

}  // namespace

void ZeroCounter::listen_to(simulator::Values& values) {
  values.tap = [this](const isa::Task& task, const isa::Box& /*box*/, const Tensor& tile) {
    const auto zero = static_cast<float>(task.epilogue.requantise.zero);
    Share& share = layers_[task.layer].output;
    share.zero += static_cast<double>(std::ranges::count(tile.to_vector<float>(), zero));
    share.all += static_cast<double>(tile.size());
  };
  values.input_tap = [this](const isa::Task& task, const isa::Tile& tile,
                            std::span<const float> input) { add_input(task, tile, input); };
}

void ZeroCounter::add_input(const isa::Task& task, const isa::Tile& tile,
                            std::span<const float> input) {
  const isa::Target& target = program_.target;
  const isa::Window& window = task.window;
  const isa::Dims in = isa::value_box(task, *task.find(isa::Role::in0), tile).extent;
  const isa::Dims& out = tile.out.extent;
  const int64_t row =
      round_up(out[isa::kW], isa::array_model(target).skip_group(task, target).row_multiple);
  // An activation counts once for each output channel that it is multiplied into.
  const auto weight = static_cast<double>(out[isa::kC]);
  Counts& counts = layers_[task.layer];
  for (int64_t group = 0; group < in[isa::kG]; ++group) {
    std::vector<std::vector<LaneFlags>> runs(target.engine.packs_taps ? 1 : window.taps());
    for (int64_t term = 0; term < in[isa::kC] * window.taps(); ++term) {
      const int64_t tap = term % window.taps();
      const int64_t y = (group * in[isa::kC] + term / window.taps()) * in[isa::kH] +
                        tap / window.kernel[1] * window.dilation[0];
      const float* first = &input[y * in[isa::kW] + tap % window.kernel[1] * window.dilation[1]];
      count_within(flags_of_term(first, in, out, window, row), weight, counts.positions);
      runs[tap % runs.size()].push_back(flags_of_term(first, in, out, window, out[isa::kW]));
    }
    for (std::vector<LaneFlags>& terms : runs) count_across(std::move(terms), weight, counts.terms);
  }
}

compiler::Profile ZeroCounter::profile() const {
  const auto ratio = [](const Share& share) {
    return share.all > 0 ? static_cast<float>(share.zero / share.all) : 0;
  };
  compiler::Profile profile{program_.model, program_.model_hash};
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    if (layers_[i].output.all == 0) continue;
    compiler::LayerZeros& zeros = profile.layers[program_.layers[i].name];
    zeros = {program_.layers[i].shape, ratio(layers_[i].output)};
    std::ranges::transform(layers_[i].positions, zeros.input.positions.begin(), ratio);
    std::ranges::transform(layers_[i].terms, zeros.input.terms.begin(), ratio);
  }
  return profile;
}

}  // namespace anesim
