// Fourier transforms as matrix products, and the constants that go with them.
#pragma once

#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler::ops {

struct FourierOptions {
  int64_t axis = 0;
  int64_t length = 0;  ///< The signal is cut or padded with zeros to this.
  bool inverse = false;
  /// Whether the spectrum is only its first half, as that of a real signal may be.
  bool one_sided = false;
};

/// The last axis of `x` holds a real part, and perhaps an imaginary one.
NodeId fourier_transform(Builder& b, NodeId x, const FourierOptions& options, int64_t& macs);

/// Element n is the sum of `terms[k] * cos(2 pi k n / period)`.
NodeId cosine_window(Builder& b, int64_t size, int64_t period, const std::vector<double>& terms);

struct MelOptions {
  int64_t bands = 0;
  int64_t length = 0;  ///< Of the transform.
  double sample_rate = 0;
  double low_hertz = 0;
  double high_hertz = 0;
};

/// Triangular filters, as [frequencies, bands].
NodeId mel_weights(Builder& b, const MelOptions& options);

}  // namespace anesim::compiler::ops
