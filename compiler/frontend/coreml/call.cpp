#include "anesim/compiler/frontend/coreml/call.hpp"

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"

namespace anesim::compiler::coreml {

Variable& Call::variable(const std::string& name) const {
  const auto found = inputs.find(name);
  if (found == inputs.end() || found->second.empty()) refuse("it lacks its parameter '{}'", name);
  return *found->second[0];
}

NodeId Call::node_of(Variable& variable, const std::string& parameter) const {
  if (variable.node) return *variable.node;
  if (!variable.value || !variable.value->texts.empty() || variable.value->data.is_unset())
    refuse("its parameter '{}' is not a tensor", parameter);
  const Value& value = *variable.value;
  const bool seeds = options.seed && !value.data.has_value();
  variable.node = b.append(
      {.op = Op::constant,
       .type = value.type,
       .constant = seeds ? seeded_parameter(*this, parameter, variable, *options.seed) : value.data,
       .name = variable.name});
  return *variable.node;
}

std::vector<NodeId> Call::list(const std::string& name) const {
  variable(name);
  std::vector<NodeId> nodes;
  for (const auto& each : inputs.at(name)) nodes.push_back(node_of(*each, name));
  return nodes;
}

int Call::bits(const std::string& name) const {
  const std::optional<Value>& value = variable(name).value;
  return value && value->bits > 0 ? value->bits : 8;
}

Tensor Call::known(NodeId id, const std::string& what) const {
  const Node& node = b[id];
  if (node.size() == 0) return {node.type.dtype, node.shape()};
  if (node.op == Op::constant) {
    if (node.size() > kLongestList || !node.constant.is_known())
      refuse("its '{}' decides a shape or an axis, so it needs values, and at most {}", what,
             kLongestList);
    return node.constant.value();
  }
  std::vector<std::string> behind = inputs_behind(b.graph(), id);
  if (std::ranges::all_of(behind,
                          [&](const std::string& name) { return options.inputs.contains(name); }))
    throw NeedsConstants(behind);
  for (std::string& name : behind) name = fmt::format("--input {}=FILE", name);
  refuse("its '{}' decides a shape or an axis, so it must be known when compiling; add {}", what,
         join(behind, " "));
}

double Call::real(const std::string& name, std::optional<double> absent) const {
  if (!has(name) && absent) return *absent;
  const std::vector<double> values = known(in(name), name).to_vector<double>();
  if (values.size() != 1) refuse("its '{}' must be one number", name);
  return values[0];
}

std::string Call::word(const std::string& name, const std::string& absent) const {
  if (!has(name)) return absent;
  const std::optional<Value>& value = variable(name).value;
  if (!value || value->texts.size() != 1) refuse("its '{}' must be a text", name);
  return lower_case(value->texts[0]);
}

int64_t Call::axis(int64_t rank, int64_t absent) const {
  return ops::resolve_axis(integer("axis", static_cast<double>(absent)), rank);
}

Shape Call::axes(int64_t rank) const {
  Shape resolved = ops::resolve_axes(ints("axes", axis_range(0, rank)), rank);
  std::ranges::sort(resolved);
  return resolved;
}

DType parse_dtype(const Call& call, const char* parameter, const char* absent) {
  using enum DType;
  return call.choice<DType>(parameter, absent,
                            {{"fp16", f16},
                             {"fp32", f32},
                             {"fp64", f32},
                             {"int8", i8},
                             {"uint8", u8},
                             {"int16", i16},
                             {"uint16", u16},
                             {"int32", i32},
                             {"int64", i32},
                             {"bool", boolean}});
}

}  // namespace anesim::compiler::coreml
