// Builds the graph of one call of a decoder-only transformer, for any row of architectures.cpp.
#pragma once

#include "anesim/compiler/frontend/front_end.hpp"
#include "anesim/compiler/frontend/hub/call.hpp"
#include "anesim/compiler/frontend/hub/safetensors.hpp"
#include "anesim/compiler/ir/graph.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler::hub {

struct LanguageModel {
  Config config;
  Checkpoint checkpoint;
};

/// Refuses a sequence that is longer than the model's table of positions, and warns of one that is
/// only longer than it was trained for.
void check_length(const Config& config, int64_t positions, Remarks& remarks);

/// The first input is `input_ids`, and the first output is `logits` if the call gives any. With a
/// cache, each layer's keys and values are states, and the `position_inputs` that the model needs
/// are inputs. Without one, those are constants. Of the options, it reads `seed` and `trains`.
Graph build_decoder(const LanguageModel& model, const Call& call, const ImportOptions& options,
                    Remarks& remarks);

}  // namespace anesim::compiler::hub
