#include "anesim/driver/runtime/trainer.hpp"

#include <cmath>

#include "anesim/compiler/emit/host_call.hpp"
#include "anesim/compiler/transforms/autodiff/training_step.hpp"
#include "anesim/driver/training_graph.hpp"

namespace anesim::runtime {
namespace {

/// NaN counts as infinite.
float largest_of(const Tensor& tensor) {
  float largest = 0;
  for (const float value : tensor.to_vector<float>())
    largest = std::isnan(value) ? INFINITY : std::max(largest, std::abs(value));
  return largest;
}

std::optional<std::string> without_ending(const std::string& name, std::string_view ending) {
  return name.ends_with(ending) ? std::optional(name.substr(0, name.size() - ending.size()))
                                : std::nullopt;
}

}  // namespace

Trainer::Trainer(const isa::Program& program,
                 const std::map<std::string, compiler::Constant>& initial, const Batches& batches,
                 const Options& options)
    : program_(program),
      batches_(batches),
      options_(options),
      loss_terms_(batches.at(0).at(compiler::kLabels).size()),
      loss_scale_(first_loss_scale(options, loss_terms_)) {
  for (const auto& [name, value] : initial) inputs_[name] = value.value();
}

Run Trainer::attempt() {
  for (const NamedTensors& part :
       {batches_.at(steps_), step_settings(options_, loss_terms_, loss_scale_, updates_)}) {
    for (const auto& [name, value] : part) inputs_[name] = value;
  }
  simulator::Values values{{}, compiler::run_host_call, {}, options_.threads};
  for (const isa::Binding& input : program_.inputs) values.inputs.push_back(inputs_.at(input.name));
  Run run = simulator::simulate(program_, values, {}, options_.stalls);
  const float unscale = inputs_.at(compiler::kCoefficients).to_vector<float>()[1];
  for (std::size_t i = 1; i < run.outputs.size(); ++i) {
    if (const auto weight = without_ending(program_.outputs[i].name, compiler::kGradient)) {
      std::vector<float> scaled = run.outputs[i].to_vector<float>();
      for (float& value : scaled) value *= unscale;
      gradients_[*weight] = Tensor::of(run.outputs[i].shape(), scaled);
    }
  }
  return run;
}

/// An engine without NaN can turn an infinity into 0 again, so the run's own warnings count too.
bool Trainer::has_overflowed(const Run& run) const {
  return run.result.warnings.size() > program_.warnings.size() ||
         std::isinf(largest_of(inputs_.at(compiler::kLossGain))) ||
         std::ranges::any_of(
             gradients_, [](const auto& entry) { return std::isinf(largest_of(entry.second)); });
}

void Trainer::warn_once(const char* kind, const std::string& text) {
  const std::string start = fmt::format("the gradients {}", kind);
  if (std::ranges::none_of(warnings_,
                           [&](const std::string& each) { return each.starts_with(start); }))
    warnings_.push_back(fmt::format("{}, first in step {} with a loss scale of {}; {}", start,
                                    steps_ + 1, loss_scale_, text));
}

double Trainer::step() {
  constexpr double kBackOff = 4;
  Run run = attempt();
  while (options_.loss_scale == 0 && loss_scale_ >= kBackOff && has_overflowed(run)) {
    loss_scale_ /= kBackOff;
    run = attempt();
  }
  if (has_overflowed(run)) {
    warn_once("overflow", "such a step changes no weight. Lower --loss-scale or --learning-rate");
    if (warnings_.size() == 1) append_new(warnings_, run.result.warnings);
  } else {
    for (std::size_t i = 1; i < run.outputs.size(); ++i) {
      if (inputs_.contains(program_.outputs[i].name))
        inputs_[program_.outputs[i].name] = run.outputs[i];
    }
    ++updates_;
  }
  // Some gradients are rightly 0, as half of LoRA's are at first.
  const auto vanished = std::ranges::count_if(gradients_, [&](const auto& entry) {
    return largest_of(entry.second) * loss_scale_ < kHalfMinNormal;
  });
  if (2 * vanished > std::ssize(gradients_)) warn_once("vanish in fp16", "raise --loss-scale");
  return batches_.loss(run.outputs[0], steps_++);
}

NamedTensors Trainer::weights() const {
  NamedTensors found;
  for (const auto& [name, value] : inputs_) {
    for (const std::string_view ending : {compiler::kMaster, compiler::kRunning}) {
      if (const auto own = without_ending(name, ending)) found[*own] = value.cast(DType::f32);
    }
  }
  return found;
}

}  // namespace anesim::runtime
