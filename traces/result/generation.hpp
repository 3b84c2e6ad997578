// What generating tokens with a language model measured. A prompt is prefilled in chunks, which
// gives the first new token, and each further one takes a step of decoding.
#pragma once

#include "anesim/traces/result/result.hpp"

namespace anesim::traces {

/// Decoding with the programs that are compiled for one length of context.
struct ContextRate {
  int64_t context = 0;
  double tokens_per_second = 0;
  double energy_per_token_uj = 0;
  int64_t tokens = 0;  ///< Those of each sequence that this generation decodes at that length.
};

struct Generation {
  int64_t batch = 1;
  int64_t prompt_tokens = 0;
  int64_t new_tokens = 0;
  std::string kv_format;
  /// The tokens that a step of the model gives on average, which is above 1 with a draft model.
  double tokens_per_step = 1;

  Result prefill;  ///< The sum of all the chunks.
  Result decode;   ///< The last step.
  int64_t chunks = 0;
  int64_t programs = 0;

  double time_to_first_token_us = 0;
  double tokens_per_second = 0;  ///< While decoding, over all sequences.
  double energy_per_token_uj = 0;
  double total_us = 0;
  std::vector<ContextRate> contexts;

  Bytes kv_cache_bytes;
  Bytes
      memory_bytes;  ///< The weights, the caches and the activations, with those of a draft model.
  Bytes device_memory_bytes;

  std::vector<int64_t> tokens;  ///< The new ones, if values were computed.
  std::vector<std::string> warnings;

  bool fits() const { return memory_bytes <= device_memory_bytes; }
};

/// Adds a run that follows those in `sum`. Layers of the same name are added up.
void add_run(Result& sum, const Result& run);

}  // namespace anesim::traces
