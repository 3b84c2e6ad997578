#include "anesim/compiler/transforms/weights/compress.hpp"

#include <map>

#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/transforms/layers.hpp"
#include "anesim/compiler/transforms/weights/sparse_matrices.hpp"
#include "anesim/compiler/transforms/weights/store_weights.hpp"

namespace anesim::compiler {
namespace {

/// The names by which a pattern can select a layer: those of its nodes and of its weights.
std::vector<std::string> matchable_names(const Graph& graph, const Node& product) {
  std::vector<std::string> found = graph.source_names(product);
  found.push_back(graph.label(product));
  found.push_back(graph[product.inputs[1]].name);
  found.push_back(graph[product.inputs[1]].weight_name());
  return found;
}

bool matches_any(const WeightChoices::Entry& entry, const std::vector<std::string>& known) {
  return std::ranges::any_of(
      known, [&](const std::string& name) { return matches_pattern(entry.pattern, name); });
}

class Compressor {
 public:
  Compressor(const Graph& graph, const WeightChoices& choices, const isa::Target& target,
             Remarks& remarks)
      : graph_(graph), choices_(choices), target_(target), remarks_(remarks) {}

  std::optional<NodeId> operator()(Builder& b, Node node, NodeId id) {
    const Node& product = graph_[id];
    if (!has_constant_weights(graph_, product)) {
      explain_skipped(product);
      return std::nullopt;
    }
    const Node& weight = graph_[product.inputs[1]];
    WeightChoice choice = choice_for(graph_, product, choices_);
    // The pass `number-formats` rounds such weights, once they are pruned.
    if (choice.number_format()) choice.format = isa::WeightFormat().name();
    choice = applicable_part(product, choice);
    if (choice.empty() && weight.constant.compressed() == nullptr) return std::nullopt;

    // Layers that share a weight go on sharing it.
    const auto [entry, is_new] =
        stored_.try_emplace({product.inputs[1], product.op, choice.format,
                             choice.pruning ? choice.pruning->name() : ""});
    auto& [stored, constant] = entry->second;
    if (is_new) {
      stored =
          std::make_shared<const StoredWeights>(store_weights(graph_, product, choice, target_));
      constant = node.inputs[1];
      if (stored->coded && (stored->lossy || weight.constant.compressed() != nullptr)) {
        b.set_origin(weight.name, {});
        constant = b.constant(weight.type, decoded_constant(stored, weight.constant));
      }
    }
    explain(product, *stored, choice);
    node.inputs[1] = constant;
    node.weights = stored;
    return b.append(std::move(node));
  }

 private:
  static Constant decoded_constant(const std::shared_ptr<const StoredWeights>& stored,
                                   const Constant& original) {
    return Constant::deferred(
        [stored] {
          const Tensor matrix = isa::weights_of(stored->format, stored->coded());
          return stored->layout.from_matrix(is_float(matrix.dtype()) ? matrix.cast(DType::f32)
                                                                     : matrix);
        },
        !original.is_known());
  }

  /// The part of `choice` that the weights allow. Integer weights are quantised already, so they
  /// can only be pruned and stored sparse, and that only if the integer 0 stands for the value 0.
  WeightChoice applicable_part(const Node& product, WeightChoice choice) {
    const DType dtype = graph_[product.inputs[1]].type.dtype;
    if (choice.empty() || (is_float(dtype) && !product.sums_integers())) return choice;
    const bool requantises = !choice.format.empty() && choice.format != kAutoFormat &&
                             !isa::WeightFormat::parse(choice.format).is_lossless();
    const bool zero_is_exact =
        is_float(dtype) || (dtype == DType::i8 && product.reading_of(1).zero == 0);
    if (zero_is_exact && !requantises) return choice;
    if (choice.format != "int8" || !zero_is_exact) {
      remarks_.missed(
          "integer-weights", {graph_.label(product)},
          {zero_is_exact
               ? fmt::format("its weights are integers already, so they are not stored as {}",
                             choice.format)
               : "its weights are not signed integers with a zero point of 0, so they stay as "
                 "they are",
           zero_is_exact ? "" : "quantise the weights symmetrically to int8"});
    }
    return zero_is_exact ? WeightChoice{"", choice.pruning} : WeightChoice{};
  }

  void explain_skipped(const Node& node) {
    if (const Node& table = graph_[node.inputs[0]];
        is_lookup(node.op) && table.constant.compressed() != nullptr) {
      remarks_.missed("expanded-table", {graph_.label(node)},
                      {"only the weights of a product stream compressed, so its table is expanded",
                       "", engine_bytes(table)});
    }
    if ((node.op != Op::conv && node.op != Op::matmul) || choices_.model.empty()) return;
    if (node.on_host) {
      remarks_.missed("weight-format", {graph_.label(node)},
                      {"it runs on the host, so its weights stay as they are"});
    } else if (graph_[node.inputs[0]].op == Op::constant) {
      remarks_.missed("weight-format", {graph_.label(node)},
                      {"its constant is the left operand, which the kernel DMA does not "
                       "load, so it stays as it is",
                       "transpose the product, so that the weight is on the right"});
    }
  }

  void explain(const Node& product, const StoredWeights& stored, const WeightChoice& choice) {
    const std::vector<std::string> nodes{graph_.label(product)};
    const std::string& format = stored.format.name();
    const Bytes dense = engine_bytes(graph_[product.inputs[1]]);
    const double zeros = 100 * (1 - stored.density);
    if (stored.streamed) {
      std::string message =
          fmt::format("its {} weight streams as {}, in about {}", dense, format, stored.size.bytes);
      if (stored.is_sparse())
        message += fmt::format(", with {:.1f}% zeros{}", zeros,
                               stored.coded ? "" : " as stated: the size is an estimate");
      remarks_.applied("weight-format", nodes, {message, "", dense});
    } else if (stored.format.kind() != isa::WeightFormat::Kind::dense) {
      const auto missing = stored.format.missing_decoder(target_.weights.decoders);
      const bool too_dense = !missing;
      remarks_.missed(
          "expanded", nodes,
          {too_dense
               ? fmt::format("it has {:.1f}% zeros and {} streams a mask from {:.0f}%, so its "
                             "weight is expanded to fp16",
                             zeros, target_.name, 100 * target_.weights.mask_min_zeros)
               : fmt::format(
                     "{} cannot stream {}, so its weight is expanded to fp16 and saves no traffic",
                     target_.name, format),
           too_dense ? "prune more, or lower weights.mask_min_zeros"
                     : fmt::format("add {} to weights.decoders, or use --target research",
                                   name_of(*missing)),
           dense});
    } else if (choice.format == kAutoFormat) {
      remarks_.missed(
          "weight-format", nodes,
          {fmt::format(
               "with {:.1f}% zeros{}, no sparse format that {} streams is faster than dense", zeros,
               stored.coded ? "" : " as stated", target_.name),
           "add zeros with --prune", dense});
    } else if (!choice.format.empty() && choice.format != format) {
      remarks_.missed("expanded", nodes,
                      {fmt::format("its kernel is padded with zeros to fit {}, which {} cannot "
                                   "hold, so its weight is expanded to fp16",
                                   target_.name, choice.format),
                       "use int8 or int4, or a smaller kernel", dense});
    } else if (choice.empty()) {
      remarks_.missed("expanded", nodes,
                      {"no weight format shares scales or palettes among the same weights as the "
                       "model does, so its weight is expanded to fp16",
                       "compress it by output channel, or in blocks of input channels", dense});
    } else if (stored.lossy) {
      remarks_.missed("weight-format", nodes,
                      {"it is pruned but stored dense, which saves nothing",
                       "add --weight-format auto", dense});
    }
  }

  const Graph& graph_;
  const WeightChoices& choices_;
  const isa::Target& target_;
  Remarks& remarks_;
  /// For each weight constant, operator, format and pruning: the stored form and its new constant.
  std::map<std::tuple<NodeId, Op, std::string, std::string>,
           std::pair<std::shared_ptr<const StoredWeights>, NodeId>>
      stored_;
};

}  // namespace

bool has_constant_weights(const Graph& graph, const Node& node) {
  return (node.op == Op::conv || node.op == Op::matmul) && !node.on_host &&
         graph[node.inputs[1]].op == Op::constant && !graph[node.inputs[1]].constant.is_generated();
}

WeightChoice choice_for(const Graph& graph, const Node& product, const WeightChoices& choices) {
  WeightChoice choice;
  for (const int source : product.sources) {
    const Shape& ratio = graph.sources[source].sparsity;
    if (!ratio.empty()) choice = WeightChoice::parse(kAutoFormat, join(ratio, ":"));
  }
  choice.override_with(choices.model);
  for (const WeightChoices::Entry& entry : choices.layers) {
    if (matches_any(entry, matchable_names(graph, product))) choice.override_with(entry.choice);
  }
  return choice;
}

void check_weight_patterns(const Graph& graph, const WeightChoices& choices) {
  if (choices.layers.empty()) return;
  std::vector<std::string> with_weights;
  std::vector<std::string> products;
  for (const Node& node : graph.nodes) {
    if (has_constant_weights(graph, node))
      std::ranges::move(matchable_names(graph, node), std::back_inserter(with_weights));
    if (is_product(node.op) && !node.on_host)
      std::ranges::move(matchable_names(graph, node), std::back_inserter(products));
  }
  for (const WeightChoices::Entry& entry : choices.layers) {
    const std::vector<std::string>& known = entry.choice.activations ? products : with_weights;
    const bool needs_weights =
        !entry.choice.empty() && entry.choice.format != isa::WeightFormat().name();
    if (matches_any(entry, known) && needs_weights && !matches_any(entry, with_weights))
      refuse("--weights: '{}' names only products without weights, which take 'activations' alone",
             entry.pattern);
    if (matches_any(entry, known)) continue;
    if (known.empty())
      refuse("--weights: '{}' matches nothing: no layer has a constant kernel", entry.pattern);
    const std::vector<std::string_view> views(known.begin(), known.end());
    refuse("--weights: '{}' names no layer with a constant kernel; did you mean '{}'?",
           entry.pattern, nearest(entry.pattern, views));
  }
}

void warn_if_in_vain(const Graph& graph, const WeightChoices& choices, bool has_values,
                     Remarks& remarks) {
  const auto compresses = [](const WeightChoice& choice) {
    // The pass `number-formats` has its own warning.
    return (!choice.format.empty() && !choice.number_format()) ||
           (choice.pruning && choice.pruning->density() < 1);
  };
  const auto is_compressed = [&](const Node& node) {
    const bool has_it_already = node.weights == nullptr && node.sums_integers() &&
                                choices.model.format == "int8" && !choices.model.pruning;
    return has_it_already || node.stored.format == NumberFormat::int4 ||
           (node.weights && (node.weights->streamed || (has_values && node.weights->lossy)));
  };
  if ((!compresses(choices.model) &&
       std::ranges::none_of(choices.layers, compresses, &WeightChoices::Entry::choice)) ||
      std::ranges::any_of(graph.nodes, is_compressed))
    return;
  std::vector<std::string_view> options;
  if (!choices.model.format.empty()) options.emplace_back("--weight-format");
  if (choices.model.pruning) options.emplace_back("--prune");
  if (!choices.layers.empty()) options.emplace_back("--weights");
  std::vector<isa::Remark> own = remarks.all();
  std::erase_if(own, [](const isa::Remark& remark) {
    return remark.pass != "compress" && remark.pass != kSparseMatricesPass;
  });
  const std::string why =
      own.empty() ? "no layer on the engine has constant weights that it applies to"
                  : fmt::format("in layer '{}', {}{}{}", own[0].nodes.at(0), own[0].message,
                                own[0].remedy.empty() ? "" : "; ", own[0].remedy);
  remarks.warn(fmt::format("{} changed nothing: {}", join(options, " with "), why));
}

Graph transforms::compress(const Graph& graph, const WeightChoices& choices,
                           const isa::Target& target, Remarks& remarks) {
  check_weight_patterns(graph, choices);
  return rewrite(graph, Compressor(graph, choices, target, remarks));
}

}  // namespace anesim::compiler
