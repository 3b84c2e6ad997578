// Generating tokens with a language model, as part of the public API.
//
//   anesim::Options options;
//   options.prompt_tokens = 512;
//   options.new_tokens = 64;
//   const double rate = anesim::generate(anesim::Model::load("llama-3.2-1b"),
//   options).tokens_per_second;
#pragma once

#include "anesim/driver/anesim.hpp"
#include "anesim/traces/result/generation.hpp"

namespace anesim {

/// Times the prefill and the decoding. With `given.tokens`, it also computes the new tokens.
traces::Generation generate(const Model& model, const Options& given);

}  // namespace anesim
