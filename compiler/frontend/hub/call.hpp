// One call of a language model: the sizes that its program is compiled for, and the inputs that
// tell that program where in the sequence it is.
//
// A layer's cache is a ring, in which position p has row p modulo its capacity. A program writes
// its keys and values to the first rows, and a runtime moves those addresses to the position's row.
// The program attends to the first `context` rows, and a mask hides those that it must not see.
#pragma once

#include <map>

#include "anesim/compiler/frontend/hub/config.hpp"

namespace anesim::compiler::hub {

/// The tokens of a call for which it gives logits.
enum class Logits : std::uint8_t { none, last, all };

struct Call {
  int64_t batch = 1;
  int64_t tokens = 1;  ///< Of each sequence.
  int64_t context = 1;
  /// The rows of a layer's cache. With 0 there is no cache, and the call is the whole sequence.
  std::array<int64_t, kNames<Span>.size()> capacities{};
  Logits logits = Logits::all;

  int64_t capacity(Span span) const { return capacities.at(static_cast<std::size_t>(span)); }
  bool has_cache() const { return capacity(Span::full) > 0; }
  int64_t rows_read(Span span) const {
    return has_cache() ? std::min(context, capacity(span)) : tokens;
  }
  auto operator<=>(const Call&) const = default;
};

/// Where a call's tokens lie in their sequence.
struct Place {
  int64_t first = 0;
  int64_t used = 1;  ///< The call's other tokens are padding.
  int64_t length =
      1;  ///< That of the sequence as far as it is known, on which some RoPE scalings depend.
};

/// The name of an input that each kind of layer has its own of, such as `mask` or `cos`.
std::string input_name(std::string_view stem, Span span);

/// The values of the inputs that depend on the place alone, by name.
std::map<std::string, Tensor> position_inputs(const Config& config, const Call& call,
                                              const Place& place);

}  // namespace anesim::compiler::hub
