#include "anesim/compiler/frontend/onnx/call.hpp"

#include "anesim/base/limits.hpp"

namespace anesim::compiler {

NodeId Call::in(std::size_t index) const {
  const NodeId id = tensor_or_sequence(index);
  if (is_sequence(id))
    refuse("its input '{}' is a sequence, and must be a tensor", node.inputs[index]);
  return id;
}

const OnnxGraph& Call::subgraph(const std::string& name) const {
  if (!node.graphs.contains(name)) refuse("it lacks its {}", name);
  return *node.graphs.at(name);
}

std::vector<double> Call::reals(const std::string& name) const {
  if (!node.tensors.contains(name)) return {};
  const OnnxTensor& list = node.tensors.at(name);
  if (list.type.shape.size() != 1 || list.type.shape[0] > kLongestList)
    refuse("its {} must be a short list", name);
  return list.value.value().to_vector<double>();
}

NodeId Call::tensor_or_sequence(std::size_t index) const {
  const std::optional<NodeId> input = index < inputs.size() ? inputs[index] : std::nullopt;
  if (!input) refuse("its input number {} is missing", index + 1);
  return *input;
}

std::vector<NodeId> Call::all_inputs() const {
  std::vector<NodeId> all{in(0)};
  for (std::size_t i = 1; i < inputs.size(); ++i) all.push_back(in(i));
  return all;
}

bool Call::can_be_constant(std::size_t index) const {
  return b.is_constant(in(index)) || options.computed != nullptr ||
         (!is_computed(in(index)) && has_given_inputs(in(index)));
}

Tensor Call::value(std::size_t index) const {
  const Node& input = b[in(index)];
  if (input.size() == 0) return {input.type.dtype, input.shape()};
  if (input.op == Op::constant) {
    if (input.size() > kLongestList) {
      refuse("its input '{}' decides a shape or an axis, and has {} elements; the limit is {}",
             node.inputs[index], input.size(), kLongestList);
    }
    if (input.constant.is_known() || is_on_host) return input.constant.value();
    refuse(
        "its input '{}' decides a shape or an axis, and the model has no values for it; use a "
        "model that has them",
        node.inputs[index]);
  }
  if (const auto found = run_time_value(in(index))) {
    if (!is_float(found->dtype()))
      has_found(std::max(size.value_or(0), std::ranges::max(found->to_vector<int64_t>())));
    return *found;
  }
  if (is_computed(in(index)) && input.size() <= kLongestList) return value_at_bound(in(index));
  std::vector<std::string> behind = inputs_behind(b.graph(), in(index));
  if (can_be_constant(index)) throw NeedsConstants(behind);
  for (std::string& name : behind) name = fmt::format("--input {}=FILE", name);
  refuse("its input '{}' decides a shape or an axis, so it must be known when compiling; add {}",
         node.inputs[index], join(behind, " "));
}

int64_t Call::integer(std::size_t index) const {
  const Shape values = ints(index);
  if (values.size() != 1) refuse("its input '{}' must be one number", node.inputs[index]);
  return values[0];
}

std::optional<Shape> Call::list(std::string_view attribute, std::size_t index) const {
  if (attrs.has(attribute)) return attrs.list(attribute);
  if (has(index)) return ints(index);
  return std::nullopt;
}

int64_t Call::axis(int64_t absent) const {
  return ops::resolve_axis(attrs.integer("axis", absent), b.rank(in()));
}

}  // namespace anesim::compiler
