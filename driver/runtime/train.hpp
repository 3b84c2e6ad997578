// Training a model, as part of the public API.
//
//   anesim::Options options;
//   options.loss = "cross-entropy";
//   const double us = anesim::train(anesim::Model::load("resnet18"),
//   options).result.step.latency_us();
#pragma once

#include "anesim/driver/anesim.hpp"
#include "anesim/traces/result/training.hpp"

namespace anesim {

/// The tensors are in fp32, by their names in the model. There are none unless values were
/// computed.
struct Trained {
  traces::Training result;
  NamedTensors gradients;  ///< Of the first step.
  NamedTensors weights;    ///< After the last.
};

/// Times one step. With inputs or a seed, it also trains for `given.steps`.
Trained train(const Model& model, const Options& given);

}  // namespace anesim
