// Adds passes, arrays, DRAM arbitration policies and weight formats to anesim from another program.
// What is registered lasts until the process ends, and is then used by name as a built-in one is.
// examples/extend is a project that adds one of each.
#pragma once

#include <memory>

#include "anesim/compiler/passes.hpp"
#include "anesim/isa/units/array_model.hpp"
#include "anesim/simulator/memory/arbitration.hpp"

namespace anesim {

// A name is made of lower-case letters, digits, '-' and '_'. Each function refuses one that is
// taken.

/// The pass runs directly before the one named `before`, in every compilation from now on.
void register_pass(compiler::Pass pass, std::string_view before);

/// A target selects the model with the key `engine.array`.
void register_array_model(std::string_view name, std::shared_ptr<const isa::ArrayModel> model);

/// A target selects the policy with the key `dram.arbitration`.
void register_arbitration_policy(std::string_view name,
                                 std::unique_ptr<const simulator::ArbitrationPolicy> policy);

/// Names a sparse format expression, such as `i: dense, j/16: mask, j%16: mask`.
void register_weight_format(std::string_view name, std::string_view expression);

}  // namespace anesim
