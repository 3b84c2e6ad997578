// The graph IR. Each node has one result and comes after its inputs, so a NodeId names a value.
// Nothing here knows of ONNX.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "anesim/base/sparse_matrix.hpp"
#include "anesim/compiler/ir/attrs.hpp"
#include "anesim/compiler/ir/constant.hpp"
#include "anesim/compiler/ir/dag.hpp"
#include "anesim/compiler/ir/functions.hpp"
#include "anesim/compiler/ir/op_traits.hpp"
#include "anesim/isa/descriptor/program.hpp"

namespace anesim::compiler {

using NodeId = int;

struct Type {
  DType dtype = DType::f32;
  Shape shape;

  bool operator==(const Type&) const = default;
};

using anesim::is_8_bit;
using isa::Affine;

/// The dtype in which the engine holds a value: 8-bit integers as they are, and all else as fp16.
constexpr DType engine_dtype(DType dtype) { return is_8_bit(dtype) ? dtype : DType::f16; }

/// The stages that are fused after an operator, and run in the same pass over its result:
/// `requantise(transpose(post(gain * pre(x) + offset)))`. The gain and the offset are constants at
/// the end of the node's inputs, in that order.
struct Epilogue {
  Unary pre;
  bool has_gain = false;
  bool has_offset = false;
  Unary post;
  Shape transpose;
  std::optional<Affine> requantise;  ///< Its result has the node's dtype, i8 or u8.

  bool operator==(const Epilogue&) const = default;
};

/// The format in which the engine stores a float value. It changes neither the value's type nor
/// what the evaluator computes.
struct StoredAs {
  NumberFormat format = NumberFormat::fp16;
  int64_t axis = 0;  ///< The axis that a microscaling format cuts into blocks.

  bool in_blocks() const { return traits_of(format).in_blocks; }
  auto operator<=>(const StoredAs&) const = default;
};

struct StoredWeights;

struct Node {
  Op op = Op::input;
  std::vector<NodeId> inputs;
  Attrs attrs;
  Epilogue epilogue;
  Type type;
  Constant constant;
  bool on_host = false;
  NodeId origin = -1;  ///< The node of the imported graph that has the same value, if one has.
  std::string name;
  std::vector<int> sources;  ///< Indices into `Graph::sources`; the first is the main one.
  /// The scale and zero point of each of the first arguments that is quantised. An argument that is
  /// not has the default.
  std::vector<Affine> dequantise;
  /// How a product's weights are stored, if the `compress` pass has chosen a format for them.
  std::shared_ptr<const StoredWeights> weights;
  StoredAs stored;
  std::shared_ptr<const SparseMatrix> matrix;  ///< That of a sparse product.

  /// Whether it takes its inputs and leaves its result whole in DRAM, and so has no views.
  bool is_standalone() const { return on_host || op == Op::sparse_product; }
  const Shape& shape() const { return type.shape; }
  int64_t rank() const { return std::ssize(type.shape); }
  int64_t size() const { return element_count(type.shape); }

  /// The inputs without the epilogue's gain and offset.
  std::span<const NodeId> arguments() const {
    return std::span(inputs).first(inputs.size() - (epilogue.has_gain ? 1 : 0) -
                                   (epilogue.has_offset ? 1 : 0));
  }
  Affine reading_of(std::size_t argument) const {
    return argument < dequantise.size() ? dequantise[argument] : Affine{};
  }
  /// Whether a product sums in int32. Its arguments are then read with a scale of 1.
  bool sums_integers() const { return attrs.has("integer"); }
  /// The name that the model gives to this constant's weight.
  const std::string& weight_name() const {
    return constant.source().empty() ? name : constant.source();
  }
  NodeId gain() const { return inputs[arguments().size()]; }
  NodeId offset() const { return inputs.back(); }

  /// The shape of the result before the epilogue's transpose.
  Shape inner_shape() const {
    return epilogue.transpose.empty() ? shape()
                                      : permuted(shape(), inverse_permutation(epilogue.transpose));
  }

  template <class Fn>
  Fn fn() const {
    return parse_enum<Fn>(attrs.word("fn"));
  }
  bool is(UnaryFn function) const {
    return op == Op::unary && attrs.word("fn") == name_of(function);
  }
  bool is(BinaryFn function) const {
    return op == Op::binary && attrs.word("fn") == name_of(function);
  }
  bool is(ReduceFn function) const {
    return op == Op::reduce && attrs.word("fn") == name_of(function);
  }
  Unary unary() const {
    return {fn<UnaryFn>(), static_cast<float>(attrs.real("alpha", 0)),
            static_cast<float>(attrs.real("beta", 0))};
  }
};

/// A node of the model that the graph was imported from.
struct Source {
  std::string name;
  std::string op_type;
  Shape sparsity;  ///< N and M, where the model states that its weight keeps N of every M.
  isa::StepPhase phase = isa::StepPhase::forward;
  /// Layers run in the order of their turns. A backward pass has many, so that it frees memory as
  /// it goes.
  int64_t turn = 0;
  /// It is set for a node that needs values while compiling. It is then the bound on the size that
  /// depends on them, or 0 if none does. In a graph for values, it is the size that was found.
  std::optional<int64_t> size;
};

struct Output {
  std::string name;
  NodeId node = 0;
  DType dtype = DType::f32;  ///< As the model declares it.
};

/// A tensor that stays with the engine between runs. The output is the input's next value. Both are
/// indices, into `Graph::inputs` and `Graph::outputs`.
struct State {
  std::size_t input = 0;
  std::size_t output = 0;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;
  std::vector<Output> outputs;
  std::vector<State> states;
  std::vector<Source> sources;
  int64_t macs = 0;  ///< The multiply-accumulates of the model as it was written.
  /// The values that inputs have unless they are given, such as the weights to train. Passes drop
  /// them.
  std::map<std::string, Constant> initial;

  const Node& operator[](NodeId id) const { return nodes.at(id); }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  /// An edge runs from each input to its consumer.
  Dag dag() const;

  /// How often each node is an input or an output.
  std::vector<int> use_counts() const;

  std::vector<std::string> source_names(const Node& node) const;

  /// It is a default one for a node that has none.
  const Source& main_source(const Node& node) const;

  /// The name that messages use: its main source's, or else its own.
  const std::string& label(const Node& node) const {
    return node.sources.empty() ? node.name : sources.at(node.sources.front()).name;
  }
};

/// Refuses a graph whose order, arities or types break the rules of its operators.
void verify_graph(const Graph& graph);

/// Keeps the inputs, and all that an output depends on.
Graph without_dead_nodes(Graph graph);

}  // namespace anesim::compiler
