// One ONNX node while it is imported, and the table of ONNX operators. Each entry of the table
// reads its node's inputs and attributes, and calls the builders of frontend/ops.
#pragma once

#include <set>

#include "anesim/compiler/frontend/front_end.hpp"
#include "anesim/compiler/frontend/onnx/import.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/convolution.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"
#include "anesim/compiler/frontend/ops/resize.hpp"
#include "anesim/compiler/ir/builder.hpp"

namespace anesim::compiler {

/// Facts about a model's quantised integers that the IR's types cannot hold.
struct ModelCodes {
  std::set<NodeId> four_bit;  ///< The 8-bit values that the model declares as 4-bit.
  bool missing = false;       ///< Whether the model leaves out quantised weights.
};

struct Call {
  Builder& b;
  const OnnxNode& node;
  const Attrs& attrs;
  int64_t opset;
  const ImportOptions& options;
  ModelCodes& codes;
  std::vector<std::optional<NodeId>> inputs;
  std::optional<Shape> declared_shape;  ///< Of the first output, where the model gives it.
  int64_t macs = 0;
  std::map<NodeId, NodeId> updates;  ///< The next value of each state that the node has added.

  bool has(std::size_t index) const { return index < inputs.size() && inputs[index].has_value(); }
  NodeId in(std::size_t index = 0) const;
  std::vector<NodeId> all_inputs() const;
  bool wants(std::size_t output) const {
    return output < node.outputs.size() && !node.outputs[output].empty();
  }
  bool flag(std::string_view name, bool absent = false) const {
    return attrs.integer(name, absent ? 1 : 0) != 0;
  }
  float real(std::string_view name, double absent) const {
    return static_cast<float>(attrs.real(name, absent));
  }

  /// Whether `value` would succeed.
  bool can_be_constant(std::size_t index) const;

  /// The value of an input that decides a shape or an axis, and so must be known now.
  Tensor value(std::size_t index) const;
  Shape ints(std::size_t index) const { return value(index).to_vector<int64_t>(); }
  int64_t integer(std::size_t index) const;

  /// Many lists were attributes in early opsets and are inputs in later ones.
  std::optional<Shape> list(std::string_view attribute, std::size_t index) const;

  /// The attribute `axis`, counted from the front of the first input.
  int64_t axis(int64_t absent) const;

  std::optional<NodeId> optional_in(std::size_t index) const {
    return has(index) ? inputs[index] : std::nullopt;
  }
  std::optional<Shape> optional_list(std::string_view attribute) const {
    return attrs.has(attribute) ? std::optional(attrs.list(attribute)) : std::nullopt;
  }

  /// What the text of `attribute` stands for. Refuses a text that is not among `meanings`.
  template <class Meaning>
  Meaning choice(const char* attribute, const char* absent,
                 std::initializer_list<std::pair<std::string_view, Meaning>> meanings) const {
    std::vector<std::string_view> texts;
    for (const auto& meaning : meanings) texts.push_back(meaning.first);
    const auto position = [&] { return choose(attrs.word(attribute, absent), texts); };
    return meanings.begin()[within(attribute, position)].second;
  }
};

/// These read the attributes that a float operator shares with its quantised forms.
ops::ConvolutionOptions convolution_options(const Call& call);
ops::GemmOptions gemm_options(const Call& call);

/// The axes that a Resize or an Upsample changes.
std::vector<ops::ResizedAxis> resized_axes(const Call& call);
ops::SamplingOptions sampling_options(const Call& call);

/// Both add their work to `call.macs`. A convolution takes its window from the call's attributes.
NodeId convolution(Call& call, NodeId x, NodeId weight);
NodeId product(Call& call, NodeId left, NodeId right);

using Outputs = std::vector<NodeId>;
using OperatorTable = std::map<std::string, std::function<Outputs(Call&)>>;

void add_attention_operators(OperatorTable& table);
void add_einsum_operator(OperatorTable& table);
void add_index_operators(OperatorTable& table);
void add_linear_operators(OperatorTable& table);
void add_math_operators(OperatorTable& table);
void add_norm_operators(OperatorTable& table);
void add_reduce_operators(OperatorTable& table);
void add_resize_operators(OperatorTable& table);
void add_shape_operators(OperatorTable& table);

/// Call this last, because its operators wrap the float ones.
void add_quantised_operators(OperatorTable& table);

}  // namespace anesim::compiler
