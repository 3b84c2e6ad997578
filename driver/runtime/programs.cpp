#include "anesim/driver/runtime/programs.hpp"

#include "anesim/base/bundled.hpp"
#include "anesim/compiler/frontend/hub/decoder.hpp"
#include "anesim/driver/settings.hpp"
#include "anesim/driver/steps.hpp"

namespace anesim::runtime {
namespace {

const compiler::hub::LanguageModel& language_model_of(const Model& model) {
  if (model.language_model() == nullptr)
    refuse(
        "{}: it cannot generate tokens; give a folder that has a config.json, or one of: {}. To "
        "time a step of an "
        "ONNX export, use 'anesim run' with --state",
        model.name(), join(bundled_names("language_models"), ", "));
  return *model.language_model();
}

}  // namespace

Programs::Programs(Model model, Options options, const Lengths& lengths)
    : model_(std::move(model)),
      options_(std::move(options)),
      target_(resolve_target(options_)),
      plan_(config(), lengths) {
  compiler::Remarks remarks;
  // The last new token is never an input.
  within(model_.name(), [&] { check_length(config(), lengths.total - 1, remarks); });
  warnings_ = remarks.warnings();
  // A model that does not fit the device is still timed.
  options_.resolved_target = target_;
  options_.resolved_target->dram.size = std::max(target_.dram.size, Bytes(int64_t{1} << 46));
  options_.set.clear();
  options_.report.clear();
}

const compiler::hub::Config& Programs::config() const { return language_model_of(model_).config; }

isa::Program Programs::compile(const Call& call, bool weights) const {
  Imported imported;
  imported.graph = within(model_.name(), [&] {
    return build_decoder(language_model_of(model_), call, {.seed = options_.random},
                         imported.remarks);
  });
  isa::Program program = compile_graph(model_, std::move(imported), options_, weights).program;
  for (const isa::Remark& remark : program.remarks) {
    if (remark.rule == "state-in-place" && remark.outcome == isa::Outcome::missed)
      refuse("the cache '{}' cannot be updated in place: {}", remark.nodes.at(0), remark.message);
  }
  return program;
}

const traces::Result& Programs::timed(const Call& call, bool traced) {
  if (const auto found = results_.find(call); found != results_.end() && !traced)
    return found->second;
  const isa::Program program = compile(call, false);
  traces::Result& result = results_[call] =
      simulate(program, std::nullopt, traced ? options_ : Options{.stalls = options_.stalls})
          .result;
  result.target.dram.size = target_.dram.size;
  append_new(warnings_, result.warnings);
  memory_bytes_ = std::max(memory_bytes_, program.dram_size);
  cache_bytes_ = Bytes(0);
  for (const isa::Binding& input : program.inputs) {
    if (input.keeper == isa::Keeper::engine) cache_bytes_ += span_of(input);
  }
  return result;
}

Bytes span_of(const isa::Binding& binding) {
  const Shape shape = binding.stored_shape();
  int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    last += (shape[axis] - 1) * binding.strides[axis];
  return Bytes((last + 1) * size_of(binding.stored));
}

}  // namespace anesim::runtime
