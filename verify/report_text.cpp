// The report for people. It starts with the outputs, since those are what the user asks about.
#include "anesim/base/table.hpp"
#include "anesim/verify/report.hpp"

namespace anesim::verify {
namespace {

constexpr std::size_t kNameWidth = 44;

std::string percent(double share) { return fmt::format("{:.3f}%", 100 * share); }

std::string flaw_of(const Precision& precision, const Tolerances& tolerances) {
  if (precision.is_within(tolerances)) return "";
  return precision.overflows > 0 ? "overflow" : "imprecise";
}

std::string loss_of(const std::optional<Precision>& loss) {
  return loss ? percent(loss->relative_l2) + " from the original model" : "";
}

std::string format_outputs(const Report& report) {
  std::vector<TableRow> rows{{"output", "relative L2", "cosine", "max error", "same top class",
                              report.samples.empty() ? "" : "worst sample"}};
  for (const OutputReport& output : report.outputs) {
    const Precision& precision = output.precision;
    TableRow& row = rows.emplace_back(TableRow{
        shorten(output.name, kNameWidth), percent(precision.relative_l2),
        fmt::format("{:.6f}", precision.cosine), fmt::format("{:.3g}", precision.max_error),
        output.top.total > 0 ? fmt::format("{} of {}", output.top.same, output.top.total) : "-",
        output.worst_sample, loss_of(output.loss), flaw_of(precision, report.tolerances)});
    std::erase(row, "");
  }
  return format_table(rows, "lrrrrlll");
}

std::string format_seeded(const Report& report) {
  const auto listed = [](const std::vector<std::string>& names, std::string_view noun) {
    constexpr std::size_t kNamed = 3;
    const std::string first = join(std::span(names).first(std::min(names.size(), kNamed)), ", ");
    if (names.size() == 1) return fmt::format("the {} {}", noun, first);
    return fmt::format("{} {}s ({}{})", names.size(), noun, first,
                       names.size() > kNamed ? ", ..." : "");
  };
  std::vector<std::string> parts;
  if (!report.seeded_inputs.empty()) parts.push_back(listed(report.seeded_inputs, "input"));
  if (!report.seeded_weights.empty()) parts.push_back(listed(report.seeded_weights, "weight"));
  if (parts.empty()) return "";
  return printable(fmt::format("Made up from a seed: {}.", join(parts, " and "))) +
         fmt::format("\nSo this says little about the real model. {}\n",
                     report.seeded_weights.empty() ? "Add --input NAME=FILE, or --input-dir DIR."
                                                   : "Verify a file that has its weights.");
}

std::string format_failure(const Failure& failure) {
  return printable(fmt::format("{} check FAILED at {}: {}.", failure.check, failure.node,
                               failure.cause)) +
         "\n    " + printable(fmt::format("Remedy: {}.", failure.remedy)) + '\n';
}

std::string format_layers(const Report& report) {
  std::vector<TableRow> rows{
      {"layer", "op", "unit", "exact", "adds", "inherits", "max error", "relative L2", "cosine"}};
  for (const LayerReport& layer : report.layers) {
    TableRow& row = rows.emplace_back(
        TableRow{shorten(layer.name, kNameWidth), layer.op, std::string(name_of(layer.unit)),
                 layer.mismatches == 0 ? "yes" : fmt::format("{} differ", layer.mismatches),
                 layer.added.overflows > 0 ? "overflow" : percent(layer.added.relative_l2)});
    if (!layer.precision) continue;
    const Precision& precision = *layer.precision;
    row.insert(row.end(), {layer.inherited ? percent(layer.inherited->relative_l2) : "-",
                           fmt::format("{:.3g}", precision.max_error),
                           percent(precision.relative_l2), fmt::format("{:.6f}", precision.cosine),
                           loss_of(layer.loss), flaw_of(precision, report.tolerances)});
  }
  return format_table(rows, "llllrrrrrll");
}

std::string format_checks(const Report& report) {
  std::string text;
  if (report.failure("exact") == nullptr) {
    text +=
        fmt::format("exact check passed: {} layers match the {} reference kernels bit for bit\n",
                    report.layers.size(), report.backend);
  }
  if (report.failure("precision") == nullptr) {
    const auto error = [](const LayerReport& layer) {
      return layer.precision ? layer.precision->relative_l2 : -1;
    };
    const auto worst = std::ranges::max_element(report.layers, {}, error);
    text += "precision check passed";
    if (worst != report.layers.end() && worst->precision) {
      text += printable(fmt::format(": the largest relative L2 error against fp32 is {}, in {}",
                                    percent(error(*worst)), worst->name));
    }
    text += '\n';
  }
  if (report.library_checks > 0 && report.failure("library") == nullptr) {
    text += fmt::format(
        "library check passed: cuBLAS and cuDNN agree with the fp32 evaluation of {} products\n",
        report.library_checks);
  }
  for (const Failure& failure : report.failures) text += format_failure(failure);
  return text;
}

std::string format_verdict(const Report& report) {
  if (!report.outputs_passed()) return "outputs: NOT within the limits\n";
  if (report.passed()) return "outputs: within the limits\n";
  return "outputs: within the limits, although a layer is not; --outputs-only judges by them "
         "alone\n";
}

}  // namespace

std::string format_report(const Report& report) {
  std::string text = printable(fmt::format("{} on {}", report.model, report.target));
  if (!report.samples.empty()) text += fmt::format(", with {} samples", report.samples.size());
  text += '\n' + format_outputs(report) + '\n' + format_verdict(report);
  if (report.output_failure) text += format_failure(*report.output_failure);
  text += format_seeded(report) + '\n';
  if (!report.samples.empty())
    text +=
        printable(fmt::format("The layers for the worst sample, {}:", report.shown_sample)) + '\n';
  return text + format_layers(report) + '\n' + format_checks(report) + format_verdict(report);
}

}  // namespace anesim::verify
