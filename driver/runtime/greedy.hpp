// Computes a generation's tokens, by running its programs with values.
#pragma once

#include "anesim/driver/runtime/programs.hpp"

namespace anesim::runtime {

/// The `options.new_tokens` that follow the prompt, each the one with the largest logit. What the
/// runs warn of is added to `warnings`.
Shape greedy_tokens(const Programs& programs, const Shape& prompt, const Options& options,
                    std::vector<std::string>& warnings);

}  // namespace anesim::runtime
