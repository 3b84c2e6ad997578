#include "anesim/compiler/frontend/hub/decoder.hpp"

#include <cmath>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/hub/weights.hpp"
#include "anesim/compiler/frontend/ops/attention.hpp"
#include "anesim/compiler/frontend/ops/norms.hpp"
#include "anesim/compiler/frontend/ops/products.hpp"

namespace anesim::compiler::hub {
namespace {

std::string dotted(std::string_view module, std::string_view part) {
  return fmt::format("{}.{}", module, part);
}

/// A linear layer, which may be `count` outputs from `first` of a module that joins several.
struct Projection {
  std::string module;
  int64_t count = 0;
  bool has_bias = false;
  int64_t first = 0;
  int64_t joined = count;
  std::string name = module;

  Shape stored_shape(int64_t inputs, bool inputs_first) const {
    return inputs_first ? Shape{inputs, joined} : Shape{joined, inputs};
  }
};

class DecoderBuilder {
 public:
  DecoderBuilder(const LanguageModel& model, const Call& call, const ImportOptions& options)
      : config_(model.config),
        architecture_(config_.architecture),
        names_(architecture_.names),
        call_(call),
        options_(options),
        weights_(model.checkpoint, names_.tokens, options.seed) {}

  Graph run(Remarks& remarks) && {
    if (call_.logits != Logits::none) graph_.outputs.push_back({"logits"});
    NodeId x = embedding();
    for (std::size_t index = 0; index < config_.layers.size(); ++index) x = layer(x, index);
    if (call_.logits != Logits::none) {
      const NodeId logits = head(x);
      graph_.outputs[0].node = logits;
    }
    if (!weights_.fault().empty())
      remarks.warn(weights_.fault() + "; the model's own values cannot be computed");
    if (const auto unused = weights_.unused(); !unused.empty() && call_.logits != Logits::none)
      remarks.warn(
          fmt::format("config.json has no place for {} of the checkpoint's tensors, such as {}; "
                      "check that the two belong together",
                      unused.size(), unused[0]));
    return std::move(graph_);
  }

 private:
  /// The nodes that follow are credited to this module of the model.
  void begin(const std::string& module, const char* kind) {
    b_.set_origin(module, {static_cast<int>(graph_.sources.size())});
    graph_.sources.push_back({module, kind});
  }

  NodeId constant(const std::string& name, const Type& type, const Constant& value) {
    return b_.append({.op = Op::constant, .type = type, .constant = value, .name = name});
  }

  /// The checkpoint's tensor as an input, if it is to be trained.
  std::optional<NodeId> trained(const std::string& name, const Shape& shape, WeightUse use,
                                int64_t fan_in = 1) {
    const Type type{DType::f32, shape};
    if (!options_.trains || !options_.trains(name, type)) return std::nullopt;
    return b_.parameter(name, type, weights_.get(name, shape, use, fan_in));
  }

  NodeId vector(const std::string& name, int64_t size, WeightUse use) {
    if (const auto input = trained(name, {size}, use)) return *input;
    return constant(name, {DType::f32, {size}}, weights_.get(name, {size}, use));
  }

  /// One of the `position_inputs`.
  NodeId positional(const std::string& name, const Type& type) {
    const auto [entry, is_new] = positional_.try_emplace(name);
    if (!is_new) return entry->second;
    if (call_.has_cache()) return entry->second = b_.input(name, type);
    const auto value = [config = config_, call = call_, name] {
      return position_inputs(config, call, {0, call.tokens, call.tokens}).at(name);
    };
    return entry->second = constant(name, type, Constant::deferred(value).as_generated());
  }

  /// The host holds the table in fp16, as the engine does its weights.
  NodeId looked_up(std::string_view module, int64_t rows, NodeId indices) {
    const std::string name = weights_.prefix() + std::string(module);
    const Shape shape{rows, config_.width};
    const auto input = trained(name + ".weight", shape, WeightUse::table);
    const NodeId table = input ? *input
                               : constant(name + ".weight", {DType::f16, shape},
                                          weights_.get(name + ".weight", shape, WeightUse::table));
    begin(name, "Embedding");
    return b_.cast(b_.add(Op::gather, {table, indices}, {{"axis", 0}}), DType::f32);
  }

  NodeId embedding() {
    const NodeId x = looked_up(names_.tokens, config_.vocabulary,
                               b_.input("input_ids", {DType::i64, {call_.batch, call_.tokens}}));
    if (architecture_.is_gemma) return b_.with_scalar(BinaryFn::mul, x, std::sqrt(config_.width));
    if (names_.positions.empty()) return x;
    const NodeId positions = positional("position_ids", {DType::i64, {call_.tokens}});
    return b_.binary(BinaryFn::add, x,
                     looked_up(names_.positions, config_.max_positions, positions));
  }

  NodeId norm(NodeId x, const std::string& module) {
    begin(module, architecture_.is_gpt2 ? "LayerNorm" : "RMSNorm");
    const Shape axes{b_.rank(x) - 1};
    const int64_t size = b_.shape(x).back();
    NodeId gain = vector(module + ".weight", size,
                         architecture_.is_gemma ? WeightUse::shift : WeightUse::scale);
    if (architecture_.is_gemma) gain = b_.with_scalar(BinaryFn::add, gain, 1);
    if (!architecture_.is_gpt2) return ops::rms_norm(b_, x, axes, config_.epsilon, {gain});
    return ops::layer_norm(b_, x, axes, config_.epsilon,
                           {gain, vector(module + ".bias", size, WeightUse::shift)});
  }

  /// The projection's weights, with a row for each of its `inputs`.
  Constant matrix(const Projection& part, int64_t inputs, bool inputs_first) {
    const Shape shape = part.stored_shape(inputs, inputs_first);
    return viewed(
        weights_.get(part.module + ".weight", shape, WeightUse::matrix, inputs),
        [=](const Tensor& whole) {
          return (inputs_first ? whole : whole.transpose({1, 0})).slice(1, part.first, part.count);
        });
  }

  NodeId linear(NodeId x, const Projection& part) { return linear(x, part, architecture_.is_gpt2); }

  NodeId linear(NodeId x, const Projection& part, bool inputs_first) {
    begin(part.name, "Linear");
    const int64_t inputs = b_.shape(x).back();
    const std::string name = part.module + ".weight";
    const auto whole =
        trained(name, part.stored_shape(inputs, inputs_first), WeightUse::matrix, inputs);
    const NodeId weight = whole ? b_.slice(inputs_first ? *whole : b_.swap_last_axes(*whole), 1,
                                           part.first, part.count)
                                : constant(name, {DType::f32, {inputs, part.count}},
                                           matrix(part, inputs, inputs_first));
    const NodeId y = ops::matmul(b_, x, weight, graph_.macs);
    if (!part.has_bias) return y;
    const NodeId bias = vector(part.module + ".bias", part.joined, WeightUse::shift);
    return b_.binary(BinaryFn::add, y, b_.slice(bias, 0, part.first, part.count));
  }

  /// The queries, keys or values, as `[batch, heads, tokens, size]`. `which` is `q`, `k` or `v`.
  NodeId heads_of(NodeId x, const std::string& module, char which, Span span) {
    const int64_t heads = which == 'q' ? config_.heads : config_.key_heads;
    Projection part{fmt::format("{}.{}_proj", module, which), heads * config_.head_size,
                    config_.attention_bias || architecture_.qkv_bias};
    if (!names_.joined_qkv.empty()) {
      part.module = dotted(module, names_.joined_qkv);
      part.name = fmt::format("{}.{}", part.module, which);
      part.joined = (config_.heads + 2 * config_.key_heads) * config_.head_size;
      if (which != 'q') part.first = part.joined - part.count * (which == 'k' ? 2 : 1);
    }
    NodeId y = ops::split_heads(b_, linear(x, part), heads);
    if (which != 'v' && architecture_.qk_norm)
      y = norm(y, fmt::format("{}.{}_norm", module, which));
    y = b_.transpose(y, {0, 2, 1, 3});
    const int64_t pairs = config_.rotary[span].pairs;
    if (which == 'v' || pairs == 0) return y;
    const Type table{DType::f32, {1, call_.tokens, pairs}};
    const ops::RotaryAngles angles{positional(input_name("cos", span), table),
                                   positional(input_name("sin", span), table)};
    begin(fmt::format("{}.{}_rotary", module, which), "RotaryEmbedding");
    return ops::rotary_embedding(b_, y, angles, {.rotated_size = 2 * pairs});
  }

  /// Writes `rows` to the start of the cache `name`, and gives the rows of it that the call reads.
  NodeId through_cache(NodeId rows, const std::string& name, Span span) {
    if (!call_.has_cache()) return rows;
    Shape shape = b_.shape(rows);
    shape[2] = call_.capacity(span);
    const NodeId old = b_.input("past." + name, {DType::f32, shape});
    begin("present." + name, "Cache");
    const NodeId updated =
        b_.concat({rows, b_.slice(old, 2, call_.tokens, shape[2] - call_.tokens)}, 2);
    graph_.states.push_back({graph_.inputs.size() - 1, graph_.outputs.size()});
    graph_.outputs.push_back({"present." + name, updated});
    return b_.slice(updated, 2, 0, call_.rows_read(span));
  }

  NodeId attention(NodeId x, const std::string& module, std::size_t index) {
    const Span span = config_.layers[index].span;
    const ops::AttentionInputs inputs{
        heads_of(x, module, 'q', span),
        through_cache(heads_of(x, module, 'k', span), fmt::format("{}.key", index), span),
        through_cache(heads_of(x, module, 'v', span), fmt::format("{}.value", index), span),
        positional(input_name("mask", span), {DType::f32, {call_.tokens, call_.rows_read(span)}})};
    begin(module, "Attention");
    const ops::AttentionOptions options{.scale = config_.layers[index].score_scale,
                                        .softcap = config_.score_cap,
                                        .hides_whole_rows = false};
    const NodeId mixed =
        ops::from_heads_first(b_, ops::attention(b_, inputs, options, graph_.macs).output);
    return linear(mixed,
                  {dotted(module, names_.attention_out), config_.width, config_.attention_bias});
  }

  NodeId mlp(NodeId x, const std::string& module) {
    const int64_t width = config_.mlp_width;
    const auto widened = [&](std::string_view own, int64_t first) {
      const std::string joined = dotted(module, names_.joined_gate_up);
      return linear(x,
                    names_.joined_gate_up.empty()
                        ? Projection{dotted(module, own), width, config_.mlp_bias}
                        : Projection{joined, width, false, first, 2 * width, dotted(joined, own)});
    };
    NodeId y =
        b_.unary(config_.activation, widened(names_.gate.empty() ? names_.up : names_.gate, 0));
    if (!names_.gate.empty()) {
      const NodeId up = widened(names_.up, width);
      begin(module, "Gate");
      y = b_.binary(BinaryFn::mul, y, up);
    }
    return linear(y, {dotted(module, names_.down), config_.width, config_.mlp_bias});
  }

  /// Multiplies each token's `x` by one matrix of each expert that it has `chosen`.
  NodeId expert_product(NodeId x, NodeId chosen, const std::string& module, std::string_view part) {
    const int64_t inputs = b_.shape(x).back();
    const int64_t outputs = part == names_.down ? config_.width : config_.experts.width;
    std::vector<Constant> each;
    each.reserve(config_.experts.count);
    for (int64_t expert = 0; expert < config_.experts.count; ++expert)
      each.push_back(
          matrix({fmt::format("{}.experts.{}.{}", module, expert, part), outputs}, inputs, false));
    const std::string name = fmt::format("{}.experts.{}", module, part);
    begin(name, "Experts");
    const NodeId all =
        constant(name + ".weight", {DType::f32, {config_.experts.count, inputs, outputs}},
                 stacked(std::move(each)));
    return ops::matmul(b_, x, b_.add(Op::gather, {all, chosen}, {{"axis", 0}}), graph_.macs);
  }

  NodeId mixture(NodeId x, const std::string& module) {
    const Experts& experts = config_.experts;
    const int64_t tokens = call_.batch * call_.tokens;
    const NodeId logits =
        linear(b_.reshape(x, {tokens, config_.width}), {module + ".gate", experts.count});
    begin(module + ".router", "TopK");
    // The logits are in the order of their softmax, and fp16 tells them apart better.
    const NodeId chosen = b_.add(Op::top_k, {logits}, {{"axis", 1}, {"count", experts.chosen}});
    const auto softmax = [&](NodeId row) {
      return b_.add(Op::softmax, {row}, {{"axes", Shape{1}}});
    };
    const auto picked = [&](NodeId row) {
      return b_.add(Op::gather_elements, {row, chosen}, {{"axis", 1}});
    };
    const NodeId gates = experts.renormalised ? softmax(picked(logits)) : picked(softmax(logits));

    const NodeId rows = b_.reshape(x, {tokens, 1, 1, config_.width});
    const NodeId gate =
        b_.unary(config_.activation, expert_product(rows, chosen, module, names_.gate));
    const NodeId hidden =
        b_.binary(BinaryFn::mul, gate, expert_product(rows, chosen, module, names_.up));
    const NodeId each = expert_product(hidden, chosen, module, names_.down);
    begin(module, "Mixture");
    const NodeId weighed =
        b_.binary(BinaryFn::mul, each, b_.reshape(gates, {tokens, experts.chosen, 1, 1}));
    return b_.reshape(b_.reduce(ReduceFn::sum, weighed, {1}), b_.shape(x));
  }

  NodeId layer(NodeId x, std::size_t index) {
    const std::string module = fmt::format("{}{}.{}", weights_.prefix(), names_.layers, index);
    const auto add = [&](NodeId y, std::string_view after, const char* name) {
      if (!after.empty()) y = norm(y, dotted(module, after));
      begin(dotted(module, name), "Add");
      x = b_.binary(BinaryFn::add, x, y);
    };
    add(attention(norm(x, dotted(module, names_.before_attention)),
                  dotted(module, names_.attention), index),
        names_.after_attention, "attention_residual");
    const NodeId y = norm(x, dotted(module, names_.before_mlp));
    add(config_.layers[index].has_experts ? mixture(y, dotted(module, names_.mixture))
                                          : mlp(y, module + ".mlp"),
        names_.after_mlp, "mlp_residual");
    if (graph_.size() > kMostNodes) refuse("its graph passes the limit of {} nodes", kMostNodes);
    return x;
  }

  NodeId head(NodeId x) {
    x = norm(x, weights_.prefix() + std::string(names_.final_norm));
    if (call_.logits == Logits::last && call_.tokens > 1) {
      // A row of zeros and one 1 picks the token, so that one program serves every length of
      // prompt.
      const NodeId picker = positional("last_token", {DType::f32, {1, call_.tokens}});
      begin("last_token", "Select");
      x = b_.matmul(picker, x);
    }
    const std::string own =
        weights_.has("language_model.lm_head.weight") ? "language_model.lm_head" : "lm_head";
    // A head that the checkpoint stores wins over a tie, as it does in Transformers.
    const bool is_tied = config_.tied_head && !weights_.has(own + ".weight");
    Projection part{is_tied ? weights_.prefix() + std::string(names_.tokens) : own,
                    config_.vocabulary};
    part.name = "lm_head";
    const NodeId logits = linear(x, part, false);
    return config_.logit_cap > 0 ? ops::soft_capped(b_, logits, config_.logit_cap) : logits;
  }

  const Config& config_;
  const Architecture& architecture_;
  const ModuleNames& names_;
  const Call& call_;
  const ImportOptions& options_;
  Weights weights_;
  Graph graph_;
  Builder b_{graph_};
  std::map<std::string, NodeId> positional_;
};

}  // namespace

void check_length(const Config& config, int64_t positions, Remarks& remarks) {
  if (positions <= config.max_positions) return;
  const std::string message = fmt::format(
      "the sequence has {} positions, and the model has only {}", positions, config.max_positions);
  if (!config.architecture.names.positions.empty()) refuse("{}", message);
  remarks.warn(message);
}

Graph build_decoder(const LanguageModel& model, const Call& call, const ImportOptions& options,
                    Remarks& remarks) {
  remarks.begin_pass("import");
  for (const std::string& warning : model.config.warnings) remarks.warn(warning);
  // A call without logits ends with the last layer's keys and values.
  return without_dead_nodes(DecoderBuilder(model, call, options).run(remarks));
}

}  // namespace anesim::compiler::hub
