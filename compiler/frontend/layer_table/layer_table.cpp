#include "anesim/compiler/frontend/layer_table/layer_table.hpp"

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/ir/seeded.hpp"

namespace anesim::compiler {
namespace {

bool is_product(const TableLayer& layer) { return layer.sizes.size() == 3; }

/// The window of a convolution. The output size rounds up, so the last may hang over the edge.
WindowAttrs window_of(const TableLayer& layer) {
  const Shape& n = layer.sizes;
  WindowAttrs window(Node{}, {n[2], n[3]});
  window.strides = {n[6], layer.stride_width.value_or(n[6])};
  window.dilations = {layer.dilation, layer.dilation};
  for (std::size_t i = 0; i < 2; ++i) {
    const int64_t travel = n[i] + 2 * layer.padding - window.reach(i);
    window.before[i] = layer.padding;
    window.after[i] = layer.padding + round_up(travel, window.strides[i]) - travel;
  }
  return window;
}

bool is_named_depthwise(const TableLayer& layer) {
  return !layer.groups && layer.name.find("DP") != std::string::npos;
}

/// SCALE-Sim's tables spell a product as a convolution whose filter spans a whole axis of the
/// input, and either spans the other too or has one tap along it.
TableLayer as_product_if_it_is_one(TableLayer layer) {
  if (is_product(layer) || is_named_depthwise(layer) || layer.groups.value_or(1) > 1 ||
      layer.padding > 0 || layer.dilation > 1)
    return layer;
  const Shape n = layer.sizes;
  const bool spans_height = n[2] == n[0];
  const bool spans_width = n[3] == n[1];
  if (!(spans_width && (n[2] == 1 || spans_height)) && !(spans_height && n[2] > 1 && n[3] == 1))
    return layer;
  const std::size_t along = spans_width ? 0 : 1;
  const int64_t rows = ceil_div(n[along] - n[along + 2], window_of(layer).strides[along]) + 1;
  layer.sizes = {rows, n[5], checked_mul(n[4], n[2] * n[3])};
  return layer;
}

/// A slip in one cell shows as a layer that dwarfs those around it.
void warn_of_outliers(const std::vector<TableLayer>& layers, const Shape& macs, Remarks& remarks) {
  constexpr int64_t kFar = 50;
  constexpr int64_t kReach = 4;
  for (int64_t i = 0; macs.size() > 2 && i < std::ssize(macs); ++i) {
    int64_t around = 0;
    for (int64_t j = std::max<int64_t>(i - kReach, 0); j <= i + kReach && j < std::ssize(macs); ++j)
      around = j == i ? around : std::max(around, macs[j]);
    if (macs[i] / kFar < around) continue;
    remarks.warn(
        fmt::format("layer '{}': line {} has {} times the MACs of any row near it; check "
                    "its sizes",
                    layers[i].name, layers[i].line, macs[i] / around));
  }
}

NodeId add_layer(Builder& b, const TableLayer& layer, const std::string& name,
                 const ImportOptions& options) {
  const Shape& n = layer.sizes;
  const auto weight = [&](const Shape& shape, WeightUse use, int64_t fan_in) {
    const Type type{DType::f16, shape};
    return b.constant(type, options.seed ? seeded_weight(name, type, use, fan_in, *options.seed)
                                         : Constant::missing(name, "a layer table has none"));
  };
  const auto input = [&](const Shape& shape) {
    const NodeId x =
        b.input(name + ".input", {options.int8_activations ? DType::i8 : DType::f16, shape});
    if (!options.int8_activations) return x;
    return b.add(Op::dequantise, {x, b.scalar(1, DType::f16), b.scalar(0, DType::i8)});
  };
  if (is_product(layer)) {
    const NodeId x = input({checked_mul(layer.batch, n[0]), n[2]});
    return b.matmul(x, weight({n[2], n[1]}, WeightUse::matrix, n[2]));
  }

  const NodeId x = input({layer.batch, n[4], n[0], n[1]});
  const bool depthwise = is_named_depthwise(layer);
  const int64_t groups = depthwise ? n[4] : layer.groups.value_or(1);
  const Shape filter{checked_mul(n[5], depthwise ? groups : 1), n[4] / groups, n[2], n[3]};
  return b.add(Op::conv, {x, weight(filter, WeightUse::filter, element_count(filter) / filter[0])},
               window_of(layer).to_attrs(groups));
}

/// Judges by the extension, or else by the first bytes. An ONNX file starts with the byte 8.
bool is_layer_table(const ModelFile& file) {
  const std::string extension = lower_case(file.path.extension().string());
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt") return true;
  const std::string_view start = file.bytes.text().substr(0, 256);
  return extension != ".onnx" && !start.starts_with('\x08') &&
         start.find_first_of(",;\t") != start.npos && start.find('\0') == start.npos;
}

LoadedModel load_layer_table(const ModelFile& file) {
  return {[table = parse_layer_table(file.bytes.text())](const ImportOptions& options,
                                                         Remarks& remarks) {
    for (const std::string& warning : table.warnings) remarks.warn(warning);
    return import_layer_table(table.layers, options, remarks);
  }};
}

}  // namespace

const FrontEnd kLayerTableFrontEnd{is_layer_table, load_layer_table};

Graph import_layer_table(const std::vector<TableLayer>& layers, const ImportOptions& options,
                         Remarks& remarks) {
  if (!options.dims.empty() || !options.shapes.empty())
    refuse("a layer table has no open dimensions, so --dim and --shape do not apply");
  if (options.trains)
    refuse("a layer table does not connect its layers, so it cannot be trained; use an ONNX model");
  remarks.begin_pass("import");
  Graph graph;
  Builder b(graph);
  std::map<std::string, int> seen;
  Shape macs;
  for (const TableLayer& row : layers) {
    const TableLayer layer = as_product_if_it_is_one(row);
    std::string name = layer.name;
    for (int copy = 2; ++seen[name] > 1;)
      name = fmt::format("{}#{}", layer.name, std::max(copy++, seen[layer.name]));
    b.set_origin(name, {static_cast<int>(graph.sources.size())});
    graph.sources.push_back({name, is_product(layer) ? "Gemm" : "Conv", layer.sparsity});
    within(fmt::format("line {}", layer.line), [&] {
      const NodeId y = add_layer(b, layer, name, options);
      graph.macs = checked_add(graph.macs, macs.emplace_back(macs_of(graph, graph[y])));
      graph.outputs.push_back({name, y, options.int8_activations ? DType::i8 : DType::f16});
    });
  }
  warn_of_outliers(layers, macs, remarks);
  for (const auto& [name, tensor] : options.inputs) {
    if (std::ranges::none_of(
            graph.inputs, [&, &name = name](NodeId input) { return graph[input].name == name; })) {
      refuse("--input {}: the table has no input of that name; each is named like '{}'", name,
             graph[graph.inputs[0]].name);
    }
    check_input_dtype(name, DType::f16, tensor);
  }
  return graph;
}

}  // namespace anesim::compiler
