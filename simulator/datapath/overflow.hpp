// Notices where a run's values leave the range of their format. A later layer often hides that, as
// a sigmoid does when it turns an infinity into 1.
#pragma once

#include <string>
#include <vector>

#include "anesim/isa/descriptor/program.hpp"

namespace anesim::simulator {

enum class Overflow : std::uint8_t {
  none,
  clamped,  ///< A finite result was beyond the range of fp8.
  pole,     ///< A step such as a division gave an infinity from finite values.
  result,   ///< A finite result was too large to store as fp16.
  sum,      ///< A sum in the MAC array became infinite.
  crop,     ///< A slice met `numerics.slice_hazard`.
};

/// Whether rounding to fp16 makes this finite value infinite.
inline bool overflows_fp16(float value) {
  constexpr float kRoundsToInfinity = 65520;
  return std::abs(value) >= kRoundsToInfinity && std::isfinite(value);
}

class OverflowLog {
 public:
  explicit OverflowLog(const isa::Program& program)
      : program_(program), layers_(program.layers.size()) {}

  void note(const isa::Task& task, Overflow overflow);

  /// Looks at a tensor that is about to be stored in `binding`. `what` names it.
  void note_stored(const std::string& what, const isa::Binding& binding, const Tensor& values);

  std::vector<std::string> warnings() const;

 private:
  const isa::Program& program_;
  std::vector<std::string> stored_;
  std::vector<Overflow> layers_;
};

}  // namespace anesim::simulator
