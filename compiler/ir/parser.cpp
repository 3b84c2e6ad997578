#include <cctype>
#include <map>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"
#include "anesim/compiler/ir/text.hpp"

namespace anesim::compiler {
namespace {

Shape parse_list(std::string_view word) {
  if (!word.starts_with('[') || !word.ends_with(']')) refuse("'{}' is not a list like [1,2]", word);
  Shape values;
  if (word.size() == 2) return values;
  for (const auto part : split(word.substr(1, word.size() - 2), ','))
    values.push_back(parse_integer(part));
  return values;
}

Attr parse_attr(std::string_view word) {
  if (word.find('"') != std::string_view::npos) refuse("an attribute takes no quotes: {}", word);
  const auto [name, value] = parse_assignment(word, "NAME=VALUE");
  if (value.starts_with('[')) return {name, parse_list(value)};
  const bool letter = !value.empty() && std::isalpha(static_cast<unsigned char>(value[0])) != 0;
  if (letter && value != "inf" && value != "nan") return {name, value};
  if (value.find_first_of(".en") == std::string::npos) return {name, parse_integer(value)};
  return {name, double{static_cast<float>(parse_real(value))}};
}

Constant parse_values(std::string_view list, const Type& type) {
  const auto words = split(list, ',');
  if (std::ssize(words) != element_count(type.shape))
    refuse("{} values do not fill {}", words.size(), format_shape(type.shape));
  Tensor tensor(is_float(type.dtype) ? DType::f32 : DType::i64, type.shape);
  if (is_float(type.dtype)) {
    std::ranges::transform(words, tensor.elements<float>().begin(),
                           [](auto word) { return static_cast<float>(parse_real(word)); });
  } else {
    std::ranges::transform(words, tensor.elements<int64_t>().begin(), parse_integer);
  }
  return Constant(tensor.cast(type.dtype));
}

class Parser {
 public:
  void parse_line(std::string_view line) {
    words_ = split_words(line);
    at_ = 0;
    if (words_.empty()) return;
    accept("output") ? parse_output() : parse_node();
    if (at_ < words_.size()) refuse("'{}' is left over", words_[at_]);
  }

  Graph graph;

 private:
  std::string_view peek() const { return at_ < words_.size() ? words_[at_] : ""; }
  bool at_separator() const { return peek().empty() || peek() == "|" || peek() == ":"; }

  std::string_view next() {
    if (at_ == words_.size()) refuse("the line ends too early");
    return words_[at_++];
  }

  bool accept(std::string_view word) { return peek() == word && !next().empty(); }

  std::string name() {
    const std::string_view word = next();
    if (!word.starts_with('%')) refuse("'{}' is not a name like %x", word);
    return unquote(word.substr(1));
  }

  NodeId value() {
    const std::string wanted = name();
    const auto found = values_.find(wanted);
    if (found == values_.end()) refuse("%{} is not defined yet", wanted);
    return found->second;
  }

  Unary activation() {
    Unary unary{parse_enum<UnaryFn>(next())};
    if (at_separator()) return unary;
    unary.alpha = static_cast<float>(parse_real(next()));
    unary.beta = static_cast<float>(parse_real(next()));
    return unary;
  }

  Affine affine() { return {static_cast<float>(parse_real(next())), parse_integer(next())}; }

  bool accept_stage(std::string_view stage) {
    if (peek() != "|" || at_ + 1 >= words_.size() || words_[at_ + 1] != stage) return false;
    at_ += 2;
    return true;
  }

  void parse_epilogue(Node& node) {
    Epilogue& epilogue = node.epilogue;
    if (accept_stage("dequantise")) {
      while (!at_separator()) node.dequantise.push_back(affine());
    }
    if (accept_stage("pre")) epilogue.pre = activation();
    epilogue.has_gain = accept_stage("gain");
    if (epilogue.has_gain) node.inputs.push_back(value());
    epilogue.has_offset = accept_stage("offset");
    if (epilogue.has_offset) node.inputs.push_back(value());
    if (accept_stage("post")) epilogue.post = activation();
    if (accept_stage("transpose")) epilogue.transpose = parse_list(next());
    if (accept_stage("requantise")) {
      epilogue.requantise = affine();
      node.type.dtype = parse_enum<DType>(next());
    }
    if (accept_stage("store")) node.stored.format = parse_enum<NumberFormat>(next());
    if (node.stored.in_blocks()) node.stored.axis = parse_integer(next());
  }

  void parse_node() {
    Node node{.name = name()};
    if (!accept("=")) refuse("'=' must follow the name");
    node.on_host = accept("host");
    node.op = parse_enum<Op>(next());
    const std::string_view values = node.op == Op::constant && !at_separator() ? next() : "";
    while (peek().starts_with('%')) node.inputs.push_back(value());
    while (!at_separator()) node.attrs.set(parse_attr(next()));
    parse_epilogue(node);

    if (accept(":")) {
      node.type.dtype = parse_enum<DType>(next());
      node.type.shape = parse_shape(next());
      const Type inferred = infer_type(graph, node);
      if (inferred != node.type)
        refuse("its type is {} {}", name_of(inferred.dtype), format_shape(inferred.shape));
    } else if (node.inputs.empty()) {
      refuse("it needs a type, such as ': f32 1x8'");
    }

    if (node.op == Op::constant) {
      node.constant = values.empty() ? Constant::missing(node.name, "the text gives none")
                                     : parse_values(values, node.type);
    } else if (node.op == Op::input) {
      graph.inputs.push_back(graph.size());
    } else {
      node.sources = {static_cast<int>(graph.sources.size())};
      graph.sources.push_back({node.name, std::string(name_of(node.op))});
    }
    if (values_.contains(node.name)) refuse("%{} is defined twice", node.name);
    const NodeId id = Builder(graph).append(node);
    values_[node.name] = id;
    graph.macs = checked_add(graph.macs, macs_of(graph, graph[id]));
  }

  void parse_output() {
    const NodeId id = value();
    graph.outputs.push_back(
        {graph[id].name, id, accept(":") ? parse_enum<DType>(next()) : graph[id].type.dtype});
  }

  std::vector<std::string_view> words_;
  std::size_t at_ = 0;
  std::map<std::string, NodeId> values_;
};

}  // namespace

Graph parse_graph(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto is_node = [](std::string_view line) { return trim(line).starts_with('%'); };
  if (std::ranges::count_if(lines, is_node) > kMostNodes)
    refuse("the text has more than the limit of {} nodes", kMostNodes);
  Parser parser;
  int number = 0;
  for (const std::string_view line : lines) {
    within(fmt::format("line {}", ++number), [&] { parser.parse_line(line); });
  }
  return std::move(parser.graph);
}

}  // namespace anesim::compiler
