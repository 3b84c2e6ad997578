#include "anesim/driver/verify.hpp"

#include "anesim/compiler/emit/host_call.hpp"
#include "anesim/driver/parts.hpp"
#include "anesim/driver/samples.hpp"
#include "anesim/driver/settings.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/verify/verify.hpp"

namespace anesim {
namespace {

void list_seeded(const compiler::Graph& graph, const Options& options, verify::Report& report) {
  std::set<std::string> seen;
  for (const compiler::Node& node : graph.nodes) {
    if (node.op == compiler::Op::input && !options.inputs.contains(node.name) &&
        !graph.initial.contains(node.name) && node.size() > 0)
      report.seeded_inputs.push_back(node.name);
    if (node.constant.has_value() && !node.constant.is_known() &&
        seen.insert(node.weight_name()).second)
      report.seeded_weights.push_back(node.weight_name());
  }
}

verify::Report verify_once(const Model& model, const Options& options, const VerifyOptions& how,
                           verify::Backend& backend, bool diagnoses) {
  const Imported imported = import_model(model, options);
  refuse_stand_ins(imported.graph);
  const std::vector<Tensor> inputs = input_values(imported.graph, options);
  compiler::Compilation compilation = compile_graph(model, imported, options, true);
  if (how.tamper) how.tamper(compilation.program);

  verify::Recording recording(compilation);
  const auto host = [&](const isa::HostCall& call, const std::vector<Tensor>& arguments) {
    std::vector<Tensor> results = compiler::run_host_call(call, arguments);
    recording.add_host_result(call, results.at(0));
    return results;
  };
  const auto tap = [&](const isa::Task& task, const isa::Box& box, const Tensor& tile) {
    recording.add_tile(task, box, tile);
  };
  const Run run = simulator::simulate(compilation.program, {inputs, host, tap, options.threads}, {},
                                      options.stalls);
  compilation.program.constants.clear();

  verify::Report report =
      verify::verify({imported.graph, compilation, inputs, recording, run.outputs, diagnoses},
                     backend, how.tolerances);
  report.model = model.name();
  report.target = compilation.program.target.name;
  report.backend = how.backend;
  report.warnings = run.result.warnings;
  list_seeded(imported.graph, options, report);
  return report;
}

/// Keeps each output's worst figures, and adds up the top classes.
void merge_outputs(std::vector<verify::OutputReport>& all, const verify::Report& report,
                   const std::string& sample) {
  const auto rank = [&](const verify::Precision& precision) {
    return std::pair(!precision.is_within(report.tolerances), precision.severity());
  };
  all.resize(report.outputs.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const verify::OutputReport& output = report.outputs[i];
    const verify::TopClasses top{all[i].top.same + output.top.same,
                                 all[i].top.total + output.top.total};
    if (all[i].worst_sample.empty() || rank(output.precision) > rank(all[i].precision)) {
      all[i] = output;
      all[i].worst_sample = sample;
    }
    all[i].top = top;
  }
}

/// Orders reports from the best to the worst.
auto badness(const verify::Report& report) {
  double worst = 0;
  for (const verify::OutputReport& output : report.outputs)
    worst = std::max(worst, output.precision.severity());
  return std::tuple(report.failure("exact") != nullptr, !report.passed(), !report.outputs_passed(),
                    worst);
}

verify::Report verify_samples(const Model& model, const Options& options, const VerifyOptions& how,
                              verify::Backend& backend) {
  const auto samples =
      within("--input-dir", [&] { return list_samples(how.input_dir, model, options.inputs); });
  const auto verify_sample = [&](const Sample& sample, bool diagnoses) {
    Options with_inputs = options;
    for (const auto& [name, file] : sample.files) with_inputs.inputs[name] = load_tensor(file);
    verify::Report report = within(
        sample.name, [&] { return verify_once(model, with_inputs, how, backend, diagnoses); });
    report.shown_sample = sample.name;
    return report;
  };
  std::vector<verify::OutputReport> outputs;
  std::vector<std::string> warnings;
  verify::Report worst;
  const Sample* worst_sample = nullptr;
  for (const Sample& sample : samples) {
    verify::Report report = verify_sample(sample, false);
    merge_outputs(outputs, report, sample.name);
    append_new(warnings, report.warnings);
    if (worst_sample != nullptr && badness(report) <= badness(worst)) continue;
    worst = std::move(report);
    worst_sample = &sample;
  }
  if (!worst.passed() || !worst.outputs_passed()) worst = verify_sample(*worst_sample, true);
  worst.outputs = std::move(outputs);
  worst.warnings = std::move(warnings);
  for (const Sample& sample : samples) worst.samples.push_back(sample.name);
  return worst;
}

}  // namespace

verify::Tolerances tolerances_with(std::optional<double> relative_l2, std::optional<double> cosine,
                                   std::optional<double> max_error) {
  const verify::Tolerances usual;
  return {relative_l2.value_or(usual.relative_l2), cosine.value_or(usual.cosine),
          max_error.value_or(usual.max_error)};
}

verify::Report verify_model(const Model& model, Options options, const VerifyOptions& how) {
  options.random = options.random.value_or(0);
  options = with_file_contents(std::move(options));
  // A back end that is not there is refused before any long work.
  const auto backend = verify::make_backend(how.backend, resolve_target(options).numerics);
  return how.input_dir.empty() ? verify_once(model, options, how, *backend, true)
                               : verify_samples(model, options, how, *backend);
}

}  // namespace anesim
