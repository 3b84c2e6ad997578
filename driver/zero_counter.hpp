// Measures a profile: the zeros in each layer's output, and in the groups of activations that an
// array could skip. It sees the tiles as the array does, so padding and idle lanes count.
#pragma once

#include "anesim/compiler/lower/profile.hpp"
#include "anesim/simulator/simulate.hpp"

namespace anesim {

class ZeroCounter {
 public:
  explicit ZeroCounter(const isa::Program& program)
      : program_(program), layers_(program.layers.size()) {}

  /// Sets the taps through which a run reports to this counter.
  void listen_to(simulator::Values& values);

  compiler::Profile profile() const;

  struct Share {
    double zero = 0;
    double all = 0;
  };
  using Groups = std::array<Share, std::tuple_size_v<isa::ZeroGroups>>;

 private:
  struct Counts {
    Share output;
    Groups positions;
    Groups terms;
  };

  void add_input(const isa::Task& task, const isa::Tile& tile, std::span<const float> input);

  const isa::Program& program_;
  std::vector<Counts> layers_;
};

}  // namespace anesim
