// One MIL operation while it is imported, and the table of MIL's operators. Each entry reads its
// operation's parameters, and calls the builders of frontend/ops.
#pragma once

#include "anesim/compiler/frontend/coreml/model.hpp"
#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/remarks.hpp"

namespace anesim::compiler::coreml {

/// What a name stands for: a node, or a constant that becomes one when it is first used as a
/// tensor.
struct Variable {
  std::string name;
  std::optional<NodeId> node;
  std::optional<Value> value;
  /// A compressed weight that is another one times a factor for each output channel. A product
  /// keeps the first compressed, and applies the factors to its result.
  std::optional<std::pair<NodeId, NodeId>> factors;
};

using Variables = std::vector<std::shared_ptr<Variable>>;

struct Call {
  Builder& b;
  const Operation& operation;
  const ImportOptions& options;
  Remarks& remarks;
  std::map<std::string, Variables> inputs;
  int64_t macs = 0;
  /// An operator may set this for its first output.
  std::optional<std::pair<NodeId, NodeId>> factors;

  bool has(const std::string& name) const { return inputs.contains(name); }
  Variable& variable(const std::string& name) const;

  NodeId in(const std::string& name = "x") const { return node_of(variable(name), name); }
  std::optional<NodeId> optional_in(const std::string& name) const {
    return has(name) ? std::optional(in(name)) : std::nullopt;
  }
  std::vector<NodeId> list(const std::string& name) const;
  /// The width of an integer parameter.
  int bits(const std::string& name) const;

  /// The value of a node that decides a shape or an axis, and so must be known now.
  Tensor known(NodeId id, const std::string& what) const;
  Shape ints(const std::string& name) const { return known(in(name), name).to_vector<int64_t>(); }
  Shape ints(const std::string& name, const Shape& absent) const {
    return has(name) ? ints(name) : absent;
  }
  double real(const std::string& name, std::optional<double> absent = {}) const;
  float single(const std::string& name, std::optional<double> absent = {}) const {
    return static_cast<float>(real(name, absent));
  }
  int64_t integer(const std::string& name, std::optional<double> absent = {}) const {
    return convert<int64_t>(real(name, absent));
  }
  bool flag(const std::string& name, bool absent = false) const {
    return real(name, absent ? 1 : 0) != 0;
  }
  /// In lower case.
  std::string word(const std::string& name, const std::string& absent = "") const;

  /// The parameter `axis`, counted from the front of `rank` axes.
  int64_t axis(int64_t rank, int64_t absent) const;
  /// The parameter `axes` in ascending order, or all of them.
  Shape axes(int64_t rank) const;

  /// What the text of a parameter stands for. Refuses a text that is not among `meanings`.
  template <class Meaning>
  Meaning choice(const char* name, const char* absent,
                 std::initializer_list<std::pair<std::string_view, Meaning>> meanings) const {
    std::vector<std::string_view> texts;
    for (const auto& meaning : meanings) texts.push_back(meaning.first);
    return meanings.begin()[within(name, [&] { return choose(word(name, absent), texts); })].second;
  }

  NodeId node_of(Variable& variable, const std::string& parameter) const;
};

using Outputs = std::vector<NodeId>;
using OperatorTable = std::map<std::string, std::function<Outputs(Call&)>>;

/// Adds an operator that has one output.
inline void add_one(OperatorTable& table, const char* name,
                    const std::function<NodeId(Call&)>& build) {
  table[name] = [build](Call& call) { return Outputs{build(call)}; };
}

void add_compression_operators(OperatorTable& table);
void add_index_operators(OperatorTable& table);
void add_math_operators(OperatorTable& table);
void add_network_operators(OperatorTable& table);
void add_shape_operators(OperatorTable& table);

DType parse_dtype(const Call& call, const char* parameter, const char* absent);

/// A slice that looks through a concatenation, so that the parts of a state stay apart.
NodeId take(Builder& b, NodeId x, int64_t axis, int64_t start, int64_t count);

/// What `slice_by_index` and `slice_update` pick along one axis.
struct Span {
  int64_t start = 0;
  int64_t count = 0;
  int64_t step = 1;
  bool squeezed = false;
};
std::vector<Span> spans_of(const Call& call);

/// Stands in for a weight that the package lacks, scaled by its use.
Constant seeded_parameter(const Call& call, const std::string& parameter, const Variable& variable,
                          std::uint64_t seed);

}  // namespace anesim::compiler::coreml
