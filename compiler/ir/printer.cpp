#include <fmt/format.h>

#include <map>
#include <set>

#include "anesim/compiler/ir/text.hpp"

namespace anesim::compiler {
namespace {

constexpr int64_t kPrintedElements = 16;

/// Where nodes share a name, the last one keeps it, since it holds the model's value of that name.
std::vector<std::string> unique_names(const Graph& graph) {
  std::vector<std::string> result(graph.nodes.size());
  std::set<std::string> taken;
  std::map<std::string, int> suffixes;
  const auto claim = [&](NodeId id) {
    const std::string& base = graph[id].name;
    std::string name = base;
    while (name.empty() || !taken.insert(name).second)
      name = fmt::format("{}.{}", base, ++suffixes[base]);
    const bool plain = quote(name).size() == name.size() + 2 && name.find(' ') == std::string::npos;
    result[id] = "%" + (plain ? name : quote(name));
  };
  for (const NodeId id : graph.inputs) claim(id);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (result[id].empty()) claim(id);
  }
  return result;
}

/// Always with a point or an exponent, so that it reads back as a real number.
std::string real_text(double value) {
  const auto narrow = static_cast<float>(value);
  std::string text = narrow == value ? fmt::format("{}", narrow) : fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string attr_text(const Attr& attr) {
  if (const auto* integer = std::get_if<int64_t>(&attr.value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&attr.value)) return real_text(*real);
  if (const auto* word = std::get_if<std::string>(&attr.value)) return *word;
  return fmt::format("[{}]", join(std::get<Shape>(attr.value), ","));
}

std::string values_text(const Node& node) {
  if (!node.constant.is_known() || node.size() > kPrintedElements || node.size() == 0) return "";
  const Tensor value = node.constant.value();
  if (is_float(node.type.dtype))
    return fmt::format(" {}", fmt::join(value.to_vector<float>(), ","));
  return " " + join(value.to_vector<int64_t>(), ",");
}

std::string activation_text(std::string_view stage, const Unary& unary) {
  if (unary.is_identity()) return "";
  const bool plain = unary.alpha == 0 && unary.beta == 0;
  return fmt::format(" | {} {}{}", stage, name_of(unary.fn),
                     plain ? "" : fmt::format(" {} {}", unary.alpha, unary.beta));
}

}  // namespace

std::string print_graph(const Graph& graph, const PrintOptions& options) {
  const std::vector<std::string> name = unique_names(graph);
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const Epilogue& epilogue = node.epilogue;
    text += fmt::format("{} = {}{}{}", name[id], node.on_host ? "host " : "", name_of(node.op),
                        values_text(node));
    for (const NodeId argument : node.arguments()) text += " " + name[argument];
    for (const Attr& attr : node.attrs) text += fmt::format(" {}={}", attr.name, attr_text(attr));
    if (!node.dequantise.empty()) text += " | dequantise";
    for (const Affine& reading : node.dequantise)
      text += fmt::format(" {} {}", reading.scale, reading.zero);
    text += activation_text("pre", epilogue.pre);
    if (epilogue.has_gain) text += " | gain " + name[node.gain()];
    if (epilogue.has_offset) text += " | offset " + name[node.offset()];
    text += activation_text("post", epilogue.post);
    if (!epilogue.transpose.empty())
      text += fmt::format(" | transpose [{}]", join(epilogue.transpose, ","));
    if (const auto& affine = epilogue.requantise)
      text += fmt::format(" | requantise {} {} {}", affine->scale, affine->zero,
                          name_of(node.type.dtype));
    if (node.stored != StoredAs{}) text += fmt::format(" | store {}", name_of(node.stored.format));
    if (node.stored.in_blocks()) text += fmt::format(" {}", node.stored.axis);
    if (options.types || node.inputs.empty())
      text += fmt::format(" : {} {}", name_of(node.type.dtype), format_shape(node.shape()));
    if (options.sources && !node.sources.empty())
      text += "  # " + printable(join(graph.source_names(node), ", "));
    text += '\n';
  }
  for (const Output& output : graph.outputs) {
    text += "output " + name[output.node];
    if (output.dtype != graph[output.node].type.dtype)
      text += fmt::format(" : {}", name_of(output.dtype));
    text += '\n';
  }
  return text;
}

}  // namespace anesim::compiler
