// Chooses the program for each call of a generation. Programs are compiled for a few lengths of
// context, and a call uses the shortest that holds its tokens. All of them have caches of the same
// size.
//
// A prompt of 600 tokens with 100 new ones has contexts of 512 and 704. It is prefilled as four
// chunks of 128 tokens at the first, and then as 88 tokens, padded to 128, at the second.
#pragma once

#include "anesim/compiler/frontend/hub/call.hpp"

namespace anesim::runtime {

using compiler::hub::Call;
using compiler::hub::Place;

struct PlacedCall {
  Call call;
  Place place;
};

struct Lengths {
  int64_t batch = 1;
  int64_t prompt = 1;
  int64_t total = 1;    ///< The prompt and the new tokens.
  int64_t guesses = 0;  ///< The tokens that a draft model adds to a step.
};

class CallPlan {
 public:
  CallPlan(const compiler::hub::Config& config, const Lengths& lengths);

  /// From the shortest.
  const Shape& contexts() const { return contexts_; }
  int64_t context_for(int64_t positions) const;

  /// The last of them gives the logits of the prompt's last token.
  std::vector<PlacedCall> prefill() const;

  /// A step of decoding, which gives logits for all its `tokens`.
  Call step(int64_t context, int64_t tokens = 1) const;

 private:
  Lengths lengths_;
  int64_t chunk_ = 1;
  Call common_;
  Shape contexts_;
};

}  // namespace anesim::runtime
