// Imports a model as one step of training, for the options that have a `loss`.
#pragma once

#include "anesim/driver/steps.hpp"

namespace anesim {

/// `how` is what the other options ask of the import. The step's own inputs have `initial` values
/// too.
Imported import_training_step(const Model& model, const Options& options,
                              compiler::ImportOptions how);

/// The options without those that make a step of training.
Options for_inference(Options options);

/// The labels that the options give, as a tensor or as a file.
std::optional<Tensor> labels_of(const Options& options);

/// The values of the inputs that set a step's loss scale and its optimizer. Steps count from 0.
NamedTensors step_settings(const Options& options, int64_t loss_terms, double loss_scale,
                           int64_t step);

/// The loss scale with which training starts.
double first_loss_scale(const Options& options, int64_t loss_terms);

}  // namespace anesim
