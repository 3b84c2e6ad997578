#include "anesim/driver/formats.hpp"

#include <nlohmann/json.hpp>

#include "anesim/base/table.hpp"
#include "anesim/compiler/transforms/weights/compress.hpp"
#include "anesim/compiler/transforms/weights/store_weights.hpp"
#include "anesim/driver/matrix_formats.hpp"
#include "anesim/driver/settings.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/isa/formats/inspect.hpp"

namespace anesim {
namespace {

using compiler::Graph;
using compiler::Node;
using isa::WeightFormat;

/// The graph as the `compress` pass finds it.
Graph graph_before_compression(const Model& model, Options options) {
  options.weight_format = "fp16";
  const Graph found = graph_after("fuse", model, options);
  if (std::ranges::none_of(found.nodes,
                           [&](const Node& node) { return has_constant_weights(found, node); }))
    refuse("{}: no layer on the engine has a constant kernel", model.name());
  return found;
}

std::vector<WeightFormat> formats_to_compare(const compiler::WeightChoices& choices) {
  std::vector<WeightFormat> formats = isa::named_formats();
  const auto add = [&](const std::string& name) {
    if (const auto number = find_number_format(name);
        number && std::ranges::count(formats, name, &WeightFormat::name) == 0)
      refuse(
          "{} is a number format, whose size does not depend on the weights; 'anesim run' gives "
          "its weight_bytes",
          name);
    if (!name.empty() && name != compiler::kAutoFormat &&
        std::ranges::count(formats, name, &WeightFormat::name) == 0)
      formats.push_back(WeightFormat::parse(name));
  };
  add(choices.model.format);
  for (const auto& entry : choices.layers) add(entry.choice.format);
  return formats;
}

constexpr int64_t kPatternWidth = 96;

/// The target is given every decoder, so that all formats can be compared on it.
FormatComparison compare_matrix_formats(const Model& model, const Options& options) {
  isa::Target target = resolve_target(options);
  target.weights.decoders.values.fill(true);
  const Imported imported = import_model(model, options);
  const compiler::CompileOptions how = compile_options(options, false);
  const SparseMatrix& matrix =
      *std::ranges::find(imported.graph.nodes, compiler::Op::sparse_product, &Node::op)->matrix;
  FormatComparison comparison{{},
                              {{"A", matrix.rows(), matrix.columns(),
                                static_cast<double>(matrix.entries().size()) /
                                    static_cast<double>(matrix.rows() * matrix.columns())}}};
  LayerFormats& layer = comparison.layers[0];
  layer.pattern = isa::draw_pattern(matrix, kPatternWidth * 2 / 3);
  for (const FormatTrial& trial :
       try_formats(imported, target, how, formats_to_compare(how.weight_choices))) {
    if (trial.format == "csr" && !trial.result) refuse("{}: {}", model.name(), trial.refusal);
    comparison.formats.push_back(trial.format);
    layer.bytes.push_back(trial.result ? trial.result->weight_bytes : Bytes(0));
    layer.latencies_us.push_back(trial.result ? trial.result->latency_us() : 0);
  }
  return comparison;
}

std::string format_matrix_comparison(const FormatComparison& comparison) {
  const LayerFormats& layer = comparison.layers[0];
  const double nonzeros = layer.density * static_cast<double>(layer.rows * layer.columns);
  std::vector<TableRow> rows{{"format", "size", "bytes a non-zero", "latency"}};
  std::vector<std::string> untried;
  Shape order = axis_range(0, std::ssize(layer.bytes));
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return layer.latencies_us[i]; });
  for (const int64_t i : order) {
    if (layer.latencies_us[i] == 0) {
      untried.push_back(comparison.formats[i]);
      continue;
    }
    rows.push_back({comparison.formats[i], format_bytes(layer.bytes[i]),
                    nonzeros > 0 ? fmt::format("{:.2f}", layer.bytes[i].real() / nonzeros) : "-",
                    format_time(layer.latencies_us[i])});
  }
  return fmt::format(
      "{}x{}, with {:.0f} non-zeros\n\n{}\n{}\nThe latency is of one product, as if the target had "
      "every decoder.\n{}",
      layer.rows, layer.columns, nonzeros, layer.pattern, format_table(rows, "lrrr"),
      untried.empty() ? "" : fmt::format("Too large to try: {}.\n", join(untried, ", ")));
}

}  // namespace

FormatComparison compare_formats(const Model& model, const Options& options) {
  if (model.matrix() != nullptr) return compare_matrix_formats(model, options);
  const compiler::WeightChoices choices = weight_choices_of(options);
  const isa::Target target = resolve_target(options);
  const Graph graph = graph_before_compression(model, options);
  const std::vector<WeightFormat> formats = formats_to_compare(choices);
  FormatComparison comparison;
  for (const WeightFormat& format : formats) comparison.formats.push_back(format.name());

  for (const Node& node : graph.nodes) {
    if (!has_constant_weights(graph, node)) continue;
    compiler::StoredWeights weights =
        store_weights(graph, node, {"fp16", choice_for(graph, node, choices).pruning}, target);
    const isa::CodedMatrix matrix = weights.coded ? weights.coded() : isa::CodedMatrix{};
    LayerFormats& layer = comparison.layers.emplace_back(LayerFormats{
        graph.label(node), weights.layout.rows(), weights.layout.columns(),
        weights.coded ? compiler::density_of(matrix.codes) : weights.density, !weights.coded});
    const DType own = weights.dtype;
    for (const WeightFormat& format : formats) {
      weights.format = format;
      weights.dtype = format.kind() == WeightFormat::Kind::sparse ? own : DType::f16;
      const bool measured = weights.coded && format.kind() == WeightFormat::Kind::sparse;
      layer.bytes.push_back(within(fmt::format("{} as {}", layer.name, format.name()), [&] {
        return weights.size_in_tiles(measured ? &matrix : nullptr, layer.rows, layer.columns, 1)
            .bytes;
      }));
    }
  }
  return comparison;
}

std::string format_comparison(const FormatComparison& comparison) {
  if (!comparison.layers.empty() && !comparison.layers[0].pattern.empty())
    return format_matrix_comparison(comparison);
  constexpr std::size_t kNameWidth = 28;
  TableRow header{"layer", "matrix", "zeros"};
  header.insert(header.end(), comparison.formats.begin(), comparison.formats.end());
  std::vector<TableRow> rows{header};
  const auto add_row = [&](TableRow row, const std::vector<Bytes>& bytes) {
    row.push_back(format_bytes(bytes[0]));
    for (const Bytes size : std::span(bytes).subspan(1))
      row.push_back(fmt::format("{:.0f}%", 100 * size.real() / bytes[0].real()));
    rows.push_back(std::move(row));
  };
  std::vector<Bytes> totals(comparison.formats.size());
  bool estimated = false;
  for (const LayerFormats& layer : comparison.layers) {
    add_row({shorten(layer.name, kNameWidth), fmt::format("{}x{}", layer.rows, layer.columns),
             fmt::format("{:.1f}%", 100 * (1 - layer.density))},
            layer.bytes);
    std::ranges::transform(totals, layer.bytes, totals.begin(), std::plus{});
    estimated = estimated || layer.estimated;
  }
  add_row({"total", "", ""}, totals);
  return fmt::format(
      "{}\nSizes are shares of fp16's, with each matrix as one tile; --json gives bytes.\n{}",
      format_table(rows, "l" + std::string(header.size() - 1, 'r')),
      estimated
          ? "Some weights have no values, so sparse sizes are estimates from the stated density.\n"
          : "");
}

std::string format_json(const FormatComparison& comparison) {
  using Json = nlohmann::ordered_json;
  Json json{{"schema", 1}, {"layers", Json::array()}};
  for (const LayerFormats& layer : comparison.layers) {
    Json entry{{"name", layer.name},
               {"rows", layer.rows},
               {"columns", layer.columns},
               {"density", layer.density},
               {"sizes_estimated", layer.estimated}};
    for (std::size_t i = 0; i < layer.bytes.size(); ++i) {
      if (!layer.latencies_us.empty()) {
        if (layer.latencies_us[i] == 0) continue;
        entry["latency_us"][comparison.formats[i]] = layer.latencies_us[i];
      }
      entry["bytes"][comparison.formats[i]] = layer.bytes[i].count;
    }
    json["layers"].push_back(std::move(entry));
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string describe_storage(const Model& model, const std::string& layer, const Options& options,
                             std::size_t most) {
  const Graph graph = graph_before_compression(model, options);
  std::vector<std::string_view> known;
  for (const Node& node : graph.nodes) {
    if (!has_constant_weights(graph, node)) continue;
    if (known.emplace_back(graph.label(node)) != layer) continue;
    compiler::WeightChoice choice = choice_for(graph, node, weight_choices_of(options));
    const Node& kernel = graph[node.inputs[1]];
    if (choice.format.empty() && kernel.constant.compressed() == nullptr) choice.format = "csr";
    // This refuses a weight that has no values, and says why.
    if (!kernel.constant.has_value()) kernel.constant.value();
    const auto weights = store_weights(graph, node, choice, resolve_target(options));
    const isa::CodedMatrix matrix = weights.coded();
    const Tensor values = isa::weights_of(weights.format, matrix);

    std::string text =
        fmt::format("{}: {} weights, {:.1f}% zeros, as {}\n\n{}\n", printable(layer),
                    format_shape(values.shape()), 100 * (1 - compiler::density_of(values)),
                    weights.format.name(), isa::draw_pattern(values, kPatternWidth));
    for (const isa::StorageArray& array : isa::storage_arrays(weights.format, matrix)) {
      const std::size_t count = array.elements.size();
      const bool integers =
          std::ranges::all_of(array.elements, [](double x) { return x == std::floor(x); });
      text += fmt::format("{}: {} x {} bits\n ", array.name, count, array.bits);
      for (const double element : std::span(array.elements).first(std::min(most, count)))
        text += integers ? fmt::format(" {:.0f}", element) : fmt::format(" {:.4g}", element);
      text += count > most ? " ...\n" : "\n";
    }
    return text;
  }
  refuse("--layer: '{}' is no layer with a constant kernel; did you mean '{}'?", layer,
         nearest(layer, known));
}

}  // namespace anesim
