// Seeded jobs for the kernels. The GPU check uses them too, so they need only the kernel layer.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "anesim/verify/kernels/job.hpp"

namespace anesim::test {

using verify::kernels::Job;
using verify::kernels::Kind;
using verify::kernels::Window;

inline constexpr int kKinds = static_cast<int>(Kind::rms_norm) + 1;

/// The ways to set the four switches of the arithmetic.
inline constexpr int kSwitchSettings = 16;

/// Owns the arrays that its job points to.
class SeededJob {
 public:
  /// Awkward sizes and any epilogue. The low four bits of `seed` set the switches. The next one
  /// puts NaN, infinities, subnormals and huge values among the inputs.
  SeededJob(Kind kind, unsigned seed);

  /// Ordinary values in IEEE arithmetic, without an epilogue and unrounded. `shape` gives the kind
  /// and either the window or the length and rows.
  explicit SeededJob(const Job& shape);

  SeededJob(const SeededJob&) = delete;
  SeededJob& operator=(const SeededJob&) = delete;

  std::vector<float> run(verify::kernels::Runner& runner) const;

  Job job;

 private:
  std::int64_t pick(std::int64_t low, std::int64_t high);
  float value();
  verify::kernels::Operand values(std::int64_t count);
  verify::kernels::Side side(std::int64_t largest);
  verify::kernels::Activation activation(verify::kernels::Mode mode);
  void fill_operands(std::int64_t statistics);

  std::mt19937 random_;
  bool hostile_ = false;
  std::vector<std::vector<float>> arrays_;
};

/// Empty if the two have the same bits, apart from NaN payloads.
std::string first_difference(const std::vector<float>& actual, const std::vector<float>& expected);

}  // namespace anesim::test
