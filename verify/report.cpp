#include "anesim/verify/report.hpp"

#include <nlohmann/json.hpp>

#include "anesim/base/table.hpp"

namespace anesim::verify {

const Failure* Report::failure(std::string_view check) const {
  const auto found = std::ranges::find(failures, check, &Failure::check);
  return found == failures.end() ? nullptr : &*found;
}

std::string format_report(const Report& report) {
  constexpr std::size_t kNameWidth = 44;
  std::vector<TableRow> rows{
      {"layer", "op", "unit", "exact", "max error", "relative L2", "cosine", "", ""}};
  const LayerReport* worst = nullptr;
  double worst_error = -1;
  for (const LayerReport& layer : report.layers) {
    TableRow& row = rows.emplace_back(
        TableRow{shorten(layer.name, kNameWidth), layer.op, std::string(name_of(layer.unit)),
                 layer.mismatches == 0 ? "yes" : fmt::format("{} differ", layer.mismatches)});
    if (!layer.precision) continue;
    const Precision& precision = *layer.precision;
    row.insert(row.end(), {fmt::format("{:.3g}", precision.max_error),
                           fmt::format("{:.3f}%", 100 * precision.relative_l2),
                           fmt::format("{:.6f}", precision.cosine)});
    if (layer.loss)
      row.push_back(fmt::format("{:.3f}% from the model's weights", 100 * layer.loss->relative_l2));
    if (!precision.is_within(report.tolerances))
      row.emplace_back(precision.overflows > 0 ? "overflow" : "imprecise");
    if (precision.relative_l2 > worst_error)
      std::tie(worst, worst_error) = std::pair(&layer, precision.relative_l2);
  }

  std::string text = fmt::format("{}\n{} on {}\n", format_table(rows, "llllrrrll"),
                                 printable(report.model), printable(report.target));
  if (report.failure("exact") == nullptr) {
    text +=
        fmt::format("exact check passed: {} layers match the {} reference kernels bit for bit\n",
                    report.layers.size(), report.backend);
  }
  if (report.failure("precision") == nullptr) {
    const std::string detail =
        worst == nullptr
            ? ""
            : fmt::format(": the largest relative L2 error against fp32 is {:.3f}%, in {}",
                          100 * worst_error, worst->name);
    text += fmt::format("precision check passed{}\n", printable(detail));
  }
  const auto last = std::find_if(report.layers.rbegin(), report.layers.rend(),
                                 [](const LayerReport& layer) { return layer.loss.has_value(); });
  if (last != report.layers.rend()) {
    const Precision loss = last->loss.value_or(Precision{});
    text += printable(fmt::format("pruning and lossy formats: against the model's own weights, {} "
                                  "has a relative L2 error of {:.3f}% and a cosine of {:.6f}",
                                  last->name, 100 * loss.relative_l2, loss.cosine)) +
            '\n';
  }
  if (report.library_checks > 0 && report.failure("library") == nullptr) {
    text += fmt::format(
        "library check passed: cuBLAS and cuDNN agree with the fp32 evaluation of {} products\n",
        report.library_checks);
  }
  for (const Failure& failure : report.failures) {
    text += printable(
        fmt::format("{} check FAILED at {}: {}.", failure.check, failure.node, failure.cause));
    text += fmt::format("\n    Remedy: {}.\n", failure.remedy);
  }
  return text;
}

std::string format_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  Json json;
  json["schema"] = 1;
  json["model"] = report.model;
  json["target"] = report.target;
  json["backend"] = report.backend;
  json["passed"] = report.passed();
  json["exact"] = report.failure("exact") == nullptr;
  json["library_checks"] = report.library_checks;
  json["tolerances"]["relative_l2"] = report.tolerances.relative_l2;
  json["tolerances"]["cosine"] = report.tolerances.cosine;
  json["tolerances"]["max_error"] = report.tolerances.max_error;
  json["failures"] = Json::array();
  for (const Failure& failure : report.failures) {
    json["failures"].push_back({{"check", failure.check},
                                {"node", failure.node},
                                {"cause", failure.cause},
                                {"remedy", failure.remedy}});
  }
  json["layers"] = Json::array();
  for (const LayerReport& layer : report.layers) {
    Json entry{{"name", layer.name},
               {"op", layer.op},
               {"unit", name_of(layer.unit)},
               {"elements", layer.elements},
               {"mismatches", layer.mismatches}};
    if (layer.precision) {
      entry["max_error"] = layer.precision->max_error;
      entry["relative_l2"] = layer.precision->relative_l2;
      entry["cosine"] = layer.precision->cosine;
      entry["overflows"] = layer.precision->overflows;
    }
    if (layer.loss) {
      entry["loss_relative_l2"] = layer.loss->relative_l2;
      entry["loss_cosine"] = layer.loss->cosine;
    }
    json["layers"].push_back(std::move(entry));
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace anesim::verify
