#include "anesim/driver/check.hpp"

#include <set>

#include "anesim/base/bundled.hpp"
#include "anesim/base/table.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/isa/cost/cost.hpp"

namespace anesim {
namespace {

std::vector<Finding> findings_of(const traces::Result& result, const compiler::Graph& graph) {
  std::map<std::string_view, Finding> costs;
  for (const compiler::Source& source : graph.sources) costs[source.name].op_type = source.op_type;
  const auto on_engine = [](const traces::LayerResult& layer) {
    return isa::is_on_engine(layer.info.unit);
  };
  const auto first = std::ranges::find_if(result.layers, on_engine);
  const auto last = std::find_if(result.layers.rbegin(), result.layers.rend(), on_engine).base();
  for (auto layer = result.layers.begin(); layer != result.layers.end(); ++layer) {
    for (const std::string& node : layer->info.nodes) {
      costs[node].microseconds += layer->host_us + result.target.microseconds(layer->cycles());
      costs[node].splits_engine |=
          layer->info.unit == isa::Unit::host && layer > first && layer < last;
    }
  }

  std::vector<Finding> findings;
  std::set<std::pair<std::string, std::string>> seen;
  for (const isa::Remark& remark : result.remarks) {
    const bool concerns_envelope =
        (remark.pass == "legalize" || remark.pass == "place") && !remark.remedy.empty();
    if (!concerns_envelope || !seen.emplace(remark.nodes[0], remark.rule).second) continue;
    const Finding& cost = costs[remark.nodes[0]];
    findings.push_back({remark.nodes[0], cost.op_type, remark.outcome == isa::Outcome::missed,
                        remark.rule, remark.message, remark.remedy, cost.microseconds,
                        cost.splits_engine});
  }
  return findings;
}

std::vector<std::string> warnings_of(const Model& model, const compiler::Graph& graph) {
  const bool fp32 = std::ranges::any_of(graph.nodes, [](const compiler::Node& node) {
    return compiler::is_compute(node.op) &&
           (node.type.dtype == DType::f32 || node.type.dtype == DType::f64);
  });
  std::vector<std::string> warnings{
      "Core ML itself keeps fp32 and flexible-shape programs off the engine; anesim runs every "
      "model in fp16 at fixed shapes."};
  if (fp32)
    warnings.emplace_back(
        "This model computes in fp32. Convert it with fp16 precision for Core ML to use the "
        "engine.");
  if (model.has_open_shapes())
    warnings.emplace_back(
        "This model has open dimensions. Convert it with fixed or enumerated shapes for Core ML to "
        "use the engine.");
  return warnings;
}

std::string format_target(const TargetCheck& target) {
  const traces::Result& result = target.result;
  const std::string title = printable(fmt::format("{} on {}", result.model, result.target.name));
  if (target.findings.empty()) return title + ": every node is native.\n";

  std::vector<TableRow> rows{{"node", "operator", "outcome", "rule", "cost"}};
  std::vector<std::string> notes;
  for (const Finding& finding : target.findings) {
    rows.push_back(
        {finding.node, finding.op_type, finding.on_host ? "on the host" : "rewritten", finding.rule,
         format_time(finding.microseconds) + (finding.splits_engine ? " + dispatch" : "")});
    const std::string note = printable(fmt::format("[{}] {}.", finding.rule, finding.reason)) +
                             fmt::format("\n    Remedy: {}.\n", finding.remedy);
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  return fmt::format("{}\n{}\n{}\nLatency is {}, with {} on the host and {} x {} of dispatch.\n",
                     title, format_table(rows, "lllll"), join(notes, ""),
                     format_time(result.latency_us()), format_time(result.host_us), result.segments,
                     format_time(isa::dispatch_microseconds(result.target)));
}

}  // namespace

Check check(const Model& model, const Options& options, std::vector<std::string> targets) {
  const std::vector<std::string_view> bundled = bundled_names("targets");
  if (targets.empty()) targets.assign(bundled.begin(), bundled.end());
  const Imported imported = import_model(model, options, true);
  Check report{{},
               model.is_core_ml() ? model.core_ml_limits(options.function)
                                  : warnings_of(model, imported.graph)};
  for (const std::string& name : targets) {
    Options each = options;
    each.target = name;
    each.resolved_target.reset();
    TargetCheck& target = report.targets.emplace_back(TargetCheck{
        simulate(compile_graph(model, imported, each, false).program, std::nullopt, {}).result});
    target.findings = findings_of(target.result, imported.graph);
  }
  return report;
}

std::string format_check(const Check& check) {
  std::string text;
  for (const TargetCheck& target : check.targets) text += format_target(target) + '\n';
  for (const std::string& warning : check.warnings) text += fmt::format("Warning: {}\n", warning);
  return text;
}

}  // namespace anesim
