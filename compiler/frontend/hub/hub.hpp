// The front end for a model hub's folder: config.json, and the weights beside it if there are any.
// It imports one pass over a whole sequence, from `input_ids` to `logits`.
#pragma once

#include "anesim/compiler/frontend/front_end.hpp"

namespace anesim::compiler {

/// Its file is the folder's config.json. Without a path, the model has no weights.
extern const FrontEnd kHubFrontEnd;

namespace hub {

/// The dimensions of `input_ids`, with the sizes that they have unless they are given.
std::map<std::string, int64_t> default_dims();

}  // namespace hub
}  // namespace anesim::compiler
