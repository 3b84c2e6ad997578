// Sequences and optional values. Both are resolved while importing, and leave only their tensors.
#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/frontend/ops/reductions.hpp"
#include "anesim/compiler/frontend/ops/slice.hpp"

namespace anesim::compiler {
namespace {

Outputs items_of(const Call& call, std::size_t index = 0) {
  const NodeId id = call.tensor_or_sequence(index);
  if (!is_sequence(id)) refuse("its input '{}' must be a sequence", call.node.inputs[index]);
  return call.context.sequence(id);
}

/// A negative position counts from the end. Without one, it is `last`.
int64_t position_in(const Call& call, std::size_t index, int64_t size, int64_t last) {
  const int64_t given = call.has(index) ? call.integer(index) : last;
  const int64_t position = given < 0 ? given + size : given;
  if (position < 0 || position > last)
    refuse("position {} is outside a sequence of {}", given, size);
  return position;
}

Outputs split_to_sequence(Call& call) {
  Builder& b = call.b;
  const int64_t axis = call.axis(0);
  const int64_t size = b.shape(call.in())[axis];
  Shape sizes = call.has(1) ? call.ints(1) : Shape{1};
  if (!call.has(1) || b.rank(call.in(1)) == 0) {
    const int64_t each = sizes[0];
    if (each < 1 || size / each > kLongestList)
      refuse("it cannot split {} into parts of {}", size, each);
    sizes.assign(size / each, each);
    if (size % each != 0) sizes.push_back(size % each);
  }
  Outputs parts = ops::split_axis(b, call.in(), axis, sizes, sizes.size());
  if (!call.has(1) && !call.flag("keepdims", true)) {
    for (NodeId& part : parts) part = ops::drop_axes(b, part, {axis});
  }
  return {call.context.add_sequence(parts)};
}

Outputs concat_from_sequence(Call& call) {
  Outputs items = items_of(call);
  if (items.empty()) refuse("its sequence is empty");
  const bool stacks = call.flag("new_axis");
  const int64_t rank = call.b.rank(items[0]);
  const int64_t axis = ops::resolve_axis(call.attrs.integer("axis"), rank + (stacks ? 1 : 0));
  for (NodeId& item : items) {
    if (call.b.rank(item) != rank) refuse("its tensors differ in their number of axes");
    if (stacks) item = call.b.unsqueeze(item, axis);
  }
  return {call.b.concat(items, axis)};
}

Outputs sequence_map(Call& call) {
  const OnnxGraph& body = call.subgraph("body");
  const std::size_t length = items_of(call).size();
  std::vector<Outputs> results(body.outputs.size());
  for (std::size_t item = 0; item < length; ++item) {
    Outputs arguments;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      const NodeId id = call.tensor_or_sequence(i);
      if (is_sequence(id) && call.context.sequence(id).size() != length)
        refuse("its sequences differ in length");
      arguments.push_back(is_sequence(id) ? call.context.sequence(id)[item] : id);
    }
    const Outputs outputs = call.context.add_subgraph(body, arguments, call.macs);
    for (std::size_t i = 0; i < outputs.size(); ++i) results[i].push_back(outputs[i]);
  }
  Outputs sequences;
  for (const Outputs& items : results) sequences.push_back(call.context.add_sequence(items));
  return sequences;
}

}  // namespace

void add_sequence_operators(OperatorTable& table) {
  table["SequenceEmpty"] = [](Call& call) { return Outputs{call.context.add_sequence({})}; };
  table["SequenceConstruct"] = [](Call& call) {
    return Outputs{call.context.add_sequence(call.all_inputs())};
  };
  table["SequenceLength"] = [](Call& call) {
    return Outputs{call.b.scalar(static_cast<double>(items_of(call).size()), DType::i64)};
  };
  table["SequenceAt"] = [](Call& call) {
    const Outputs items = items_of(call);
    return Outputs{items[position_in(call, 1, std::ssize(items), std::ssize(items) - 1)]};
  };
  table["SequenceInsert"] = [](Call& call) {
    Outputs items = items_of(call);
    items.insert(items.begin() + position_in(call, 2, std::ssize(items), std::ssize(items)),
                 call.in(1));
    return Outputs{call.context.add_sequence(items)};
  };
  table["SequenceErase"] = [](Call& call) {
    Outputs items = items_of(call);
    items.erase(items.begin() + position_in(call, 1, std::ssize(items), std::ssize(items) - 1));
    return Outputs{call.context.add_sequence(items)};
  };
  table["SplitToSequence"] = split_to_sequence;
  table["ConcatFromSequence"] = concat_from_sequence;
  table["SequenceMap"] = sequence_map;
  table["Identity"] =
      table["OptionalGetElement"] = [](Call& call) { return Outputs{call.tensor_or_sequence(0)}; };
  table["Optional"] = [](Call& call) {
    if (!call.has(0)) refuse("an empty optional is not supported");
    return Outputs{call.tensor_or_sequence(0)};
  };
  table["OptionalHasElement"] = [](Call& call) {
    return Outputs{call.b.scalar(call.has(0) ? 1 : 0, DType::boolean)};
  };
}

}  // namespace anesim::compiler
