// The activation slots. docs/numerics.md defines each mode's arithmetic.
#pragma once

#include <span>
#include <vector>

#include "anesim/simulator/datapath/vector.hpp"

namespace anesim::simulator {

class Activations {
 public:
  explicit Activations(const std::vector<isa::Table>& tables)
      : tables_(tables.begin(), tables.end()) {}

  void apply(const isa::Activation& activation, std::span<float> values) const;

 private:
  std::vector<Segments> tables_;
};

}  // namespace anesim::simulator
