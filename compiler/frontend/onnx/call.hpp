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

using Outputs = std::vector<NodeId>;

/// A sequence of tensors is no node, and has a negative id.
constexpr bool is_sequence(NodeId id) { return id < 0; }

/// What operators with subgraphs or sequences need from the importer.
class ImportContext {
 public:
  ImportContext() = default;
  ImportContext(const ImportContext&) = delete;
  ImportContext& operator=(const ImportContext&) = delete;
  virtual ~ImportContext() = default;

  virtual Outputs add_subgraph(const OnnxGraph& graph, const Outputs& arguments, int64_t& macs) = 0;
  /// The node's inputs, and what its subgraphs take from outside.
  virtual Outputs values_read(const OnnxNode& node) = 0;
  virtual NodeId add_sequence(Outputs items) = 0;
  virtual const Outputs& sequence(NodeId id) const = 0;
};

/// Leaves a node to a later part of the model, since it needs values that this part computes.
struct NeedsValues : std::exception {};

struct Call {
  Builder& b;
  const OnnxNode& node;
  const Attrs& attrs;
  int64_t opset;
  const ImportOptions& options;
  ModelCodes& codes;
  ImportContext& context;
  std::vector<std::optional<NodeId>> inputs;
  std::optional<Shape> declared_shape;  ///< Of the first output, where the model gives it.
  int64_t macs = 0;
  std::map<NodeId, NodeId> updates;  ///< The next value of each state that the node has added.
  std::string explanation;           ///< It becomes a remark.
  std::string warning;
  bool is_on_host = false;  ///< Whether it is inside a condition or a loop that is being folded.

  // These record how the node depends on values, as it asks for them.
  mutable std::optional<int64_t> size;  ///< See `Source::size`.
  mutable bool is_bound_assumed = false;
  mutable bool reads_values = false;

  bool has(std::size_t index) const { return index < inputs.size() && inputs[index].has_value(); }
  NodeId in(std::size_t index = 0) const;
  NodeId tensor_or_sequence(std::size_t index) const;
  const OnnxGraph& subgraph(const std::string& name) const;
  /// An attribute that is a list of floats. It is empty if it is absent.
  std::vector<double> reals(const std::string& name) const;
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

  // run_time_values.cpp defines the functions from here to `stand_ins`.

  /// Whether the value comes from the network's own arithmetic, and not just from its inputs.
  bool is_computed(NodeId id) const;
  bool has_given_inputs(NodeId id) const;
  /// It gives nothing for a value that is not constant, unless the import is for values.
  std::optional<Tensor> run_time_value(NodeId id) const;
  /// A condition or a count. It gives nothing if that depends on values.
  std::optional<int64_t> decision(NodeId id) const;
  Tensor value_at_bound(NodeId id) const;
  /// The size at which the node is timed. `most` is the greatest that it can have, if that is
  /// known.
  int64_t bound(std::optional<int64_t> most) const;
  void has_found(int64_t count) const {
    if (reads_values) size = count;
  }
  /// Outputs that have a cost on the host and no values.
  Outputs stand_ins(Outputs read, const std::vector<Type>& types, Attr cost) const;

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

using OperatorTable = std::map<std::string, std::function<Outputs(Call&)>>;

void add_attention_operators(OperatorTable& table);
void add_einsum_operator(OperatorTable& table);
void add_control_operators(OperatorTable& table);
void add_fused_attention_operators(OperatorTable& table);
void add_host_operators(OperatorTable& table);
void add_language_operators(OperatorTable& table);
void add_loss_operators(OperatorTable& table);
void add_qonnx_operators(OperatorTable& table);
void add_recurrent_operators(OperatorTable& table);
void add_selection_operators(OperatorTable& table);
void add_sequence_operators(OperatorTable& table);
void add_signal_operators(OperatorTable& table);
void add_vision_operators(OperatorTable& table);
void add_index_operators(OperatorTable& table);
void add_linear_operators(OperatorTable& table);
void add_math_operators(OperatorTable& table);
void add_norm_operators(OperatorTable& table);
void add_reduce_operators(OperatorTable& table);
void add_resize_operators(OperatorTable& table);
void add_shape_operators(OperatorTable& table);

/// Call these last, because their operators wrap others.
void add_fused_operators(OperatorTable& table);
void add_quantised_operators(OperatorTable& table);

}  // namespace anesim::compiler
