#include "anesim/compiler/frontend/hub/config.hpp"

#include <cmath>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/hub/json_file.hpp"

namespace anesim::compiler::hub {
namespace {

constexpr std::string_view kSharedSettings = R"({
  "hidden_size": 4096, "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": null,
  "head_dim": null, "hidden_act": "silu", "rms_norm_eps": 1e-6, "tie_word_embeddings": false,
  "rope_theta": 1e4, "rope_scaling": null, "rope_parameters": null})";

/// Patterns for the settings that concern only training, sampling or the library.
constexpr std::string_view kHarmlessSettings =
    "_* model_type architectures *_version *dtype *_token_id *_token_ids *drop* initializer_range "
    "use_cache "
    "cache_implementation pretraining_tp auto_map task_specific_params summary_* n_ctx id2label "
    "label2id "
    "router_* output_* return_dict gradient_checkpointing reorder_and_upcast_attn "
    "*attn_implementation "
    "is_decoder is_llama_config transformers.js_config unsloth_* sliding_window_size "
    "tokenizer_class "
    "*length do_sample temperature top_k top_p *_penalty num_beam* num_return_sequences typical_p "
    "tie_encoder_decoder use_bfloat16 prefix full_attn_mod interpolate_factor "
    "predict_special_tokens";

/// These change the arithmetic, in some architecture or in a variant of one that has its own code.
constexpr std::string_view kUnmodelledSettings =
    "quantization* compression_config add_cross_attention is_encoder_decoder "
    "use_bidirectional_attention "
    "*alibi* *softcap* *_bias *_multiplier *_scale *_scaling *qk_*norm* clip_qkv *expert* *rope* "
    "*rotary* "
    "sliding_window attention_chunk_size parallel_* pruned_heads";

bool matches_one(std::string_view patterns, const std::string& key) {
  return std::ranges::any_of(split(patterns, ' '),
                             [&](auto pattern) { return matches_pattern(pattern, key); });
}

/// Whether the value leaves a feature as it would be without the setting.
bool is_neutral(const std::string& key, const Json& value) {
  return value.empty() || value == false || value == 0 ||
         (key == "partial_rotary_factor" && value == 1) ||
         (key == "layer_types" && value == Json(value.size(), name_of(Span::full)));
}

/// Moves a setting to the name that the rest of this file reads.
void rename(Json& settings, const char* from, const char* to) {
  if (!settings.contains(from)) return;
  settings[to] = settings[from];
  settings.erase(from);
}

/// The architecture's settings, with the given values in place of their defaults.
Json settings_of(const Json& given, Config& config) {
  const Architecture& architecture = config.architecture;
  Json settings = architecture.is_gpt2 ? Json::object() : parse_object(kSharedSettings);
  settings.update(parse_object(architecture.settings));
  for (const auto& entry : given.items()) {
    const std::string& key = entry.key();
    const bool restates = key == "use_qk_norm" && entry.value() == architecture.qk_norm;
    if (settings.contains(key)) {
      settings[key] = entry.value();
    } else if (!restates && !is_neutral(key, entry.value()) &&
               !matches_one(kHarmlessSettings, key)) {
      if (key == "layer_types" || matches_one(kUnmodelledSettings, key))
        refuse("anesim does not model the setting {} of a {} model{}", key, architecture.model_type,
               key.starts_with("quantization")
                   ? "; use the model that it was quantised from, with --weight-format"
                   : "");
      config.warnings.push_back(
          fmt::format("config.json: {} is no setting of a {} model, and is ignored", key,
                      architecture.model_type));
    }
  }
  return settings;
}

void give_gpt2_the_usual_names(Json& settings) {
  if (!is_set(settings, "n_inner")) settings["n_inner"] = 4 * count_at(settings, "n_embd");
  for (const auto& [from, to] :
       {std::pair("n_positions", "max_position_embeddings"), std::pair("n_embd", "hidden_size"),
        std::pair("n_layer", "num_hidden_layers"), std::pair("n_head", "num_attention_heads"),
        std::pair("n_inner", "intermediate_size")})
    settings[to] = count_at(settings, from);
  settings["rms_norm_eps"] = positive_at(settings, "layer_norm_epsilon");
  settings["attention_bias"] = settings["mlp_bias"] = true;
}

UnaryFn activation_of(const Json& settings, const Architecture& architecture) {
  using enum UnaryFn;
  const char* usual = architecture.is_gpt2 ? "activation_function" : "hidden_act";
  const char* key = architecture.is_gemma ? "hidden_activation" : usual;
  if (architecture.is_gemma && !is_set(settings, key)) return gelu_tanh;
  constexpr auto kSpellings =
      names("silu", "swish", "relu", "gelu", "gelu_new", "gelu_pytorch_tanh", "gelu_fast");
  constexpr std::array kFunctions{silu, silu, relu, gelu, gelu_tanh, gelu_tanh, gelu_tanh};
  const std::string name = text_at(settings, key);
  return kFunctions.at(within(key, [&] { return choose(name, kSpellings); }));
}

bool is_on(const Json& settings, const std::string& key, bool otherwise = false) {
  return is_set(settings, key) ? flag_at(settings, key) : otherwise;
}

void read_sizes(const Json& settings, Config& config) {
  config.vocabulary = count_at(settings, "vocab_size");
  config.width = count_at(settings, "hidden_size");
  config.mlp_width = count_at(settings, "intermediate_size");
  config.max_positions = count_at(settings, "max_position_embeddings");
  config.heads = count_at(settings, "num_attention_heads");
  config.key_heads = count_or(settings, "num_key_value_heads", config.heads);
  config.head_size = count_or(settings, "head_dim", config.width / config.heads);
  if (config.heads % config.key_heads != 0)
    refuse("num_attention_heads, {}, is no multiple of num_key_value_heads, {}", config.heads,
           config.key_heads);
  if (config.head_size == 0 || config.heads * config.head_size > kLargestAxis)
    refuse("{} heads of {} elements do not suit a hidden_size of {}", config.heads,
           config.head_size, config.width);
  if (is_on(settings, "use_sliding_window", true))
    config.window = count_or(settings, "sliding_window", 0);
  if (!settings.contains("num_local_experts")) return;
  config.experts = {count_at(settings, "num_local_experts", 0),
                    count_at(settings, "num_experts_per_tok"),
                    count_or(settings, "moe_intermediate_size", config.mlp_width),
                    is_on(settings, "norm_topk_prob", true)};
  if (config.experts.count > 0 && config.experts.chosen > config.experts.count)
    refuse("num_experts_per_tok is {}, and there are {} experts", config.experts.chosen,
           config.experts.count);
}

Span span_of(const Json& settings, const Config& config, int64_t layer) {
  if (is_set(settings, "layer_types")) {
    const Json& types = list_at(settings, "layer_types");
    if (layer >= std::ssize(types) || !types[layer].is_string())
      refuse("layer_types has no entry for layer {}", layer);
    const Span span =
        within("layer_types", [&] { return parse_enum<Span>(types[layer].get<std::string>()); });
    if (span == Span::sliding && config.window == 0)
      refuse("layer_types has a sliding layer, and no sliding_window is in use");
    return span;
  }
  bool slides = config.window > 0;
  switch (config.architecture.windows) {
    case Windows::all: break;
    case Windows::from_max_window_layers:
      slides = slides && layer >= count_at(settings, "max_window_layers", 0);
      break;
    case Windows::by_pattern:
      slides = slides && (layer + 1) % count_or(settings, "sliding_window_pattern", 2) != 0;
      break;
  }
  return slides ? Span::sliding : Span::full;
}

void read_layers(const Json& settings, Config& config) {
  const int64_t count = count_at(settings, "num_hidden_layers");
  if (count > kMostDecoderLayers)
    refuse("its {} layers pass the limit of {}", count, kMostDecoderLayers);
  if (count * config.experts.count > kMostExperts)
    refuse("its {} layers of {} experts pass the limit of {}", count, config.experts.count,
           kMostExperts);
  const Json dense =
      is_set(settings, "mlp_only_layers") ? list_at(settings, "mlp_only_layers") : Json::array();
  const double size =
      positive_or(settings, "query_pre_attn_scalar", static_cast<double>(config.head_size));
  const double scale = is_on(settings, "scale_attn_weights", true) ? 1 / std::sqrt(size) : 1;
  for (int64_t layer = 0; layer < count; ++layer) {
    config.layers.push_back({span_of(settings, config, layer),
                             config.experts.count > 0 &&
                                 (layer + 1) % count_or(settings, "decoder_sparse_step", 1) == 0 &&
                                 std::find(dense.begin(), dense.end(), layer) == dense.end(),
                             is_on(settings, "scale_attn_by_inverse_layer_idx")
                                 ? scale / static_cast<double>(layer + 1)
                                 : scale});
  }
}

/// Transformers 4 spreads these over several settings, and Transformers 5 has them in one.
Json rotary_parameters(const Json& settings, Span span) {
  const bool has_two = settings.contains("rope_local_base_freq");
  const bool is_local = has_two && span == Span::sliding;
  Json parameters{{"rope_theta", settings.at(is_local ? "rope_local_base_freq" : "rope_theta")}};
  if (is_set(settings, "partial_rotary_factor"))
    parameters["partial_rotary_factor"] = settings.at("partial_rotary_factor");
  if (is_set(settings, "rope_parameters")) {
    const Json& given = object_at(settings, "rope_parameters");
    const std::string own(name_of(span));
    if (!has_two) parameters.update(given);
    if (has_two && is_set(given, own)) parameters.update(object_at(given, own));
  }
  if (is_set(settings, "rope_scaling") && !is_local) {
    parameters.erase("rope_type");
    parameters.update(object_at(settings, "rope_scaling"));
  }
  // Phi-3 has the trained length at the top, and two older names for its one scaling.
  if (is_set(settings, "original_max_position_embeddings")) {
    parameters["original_max_position_embeddings"] =
        settings.at("original_max_position_embeddings");
    for (Json& value : parameters) {
      if (value == "su" || value == "yarn") value = "longrope";
    }
  } else if (positive_or(parameters, "partial_rotary_factor", 1) != 1) {
    refuse("anesim models partial_rotary_factor only for phi3");
  }
  return parameters;
}

/// A Gemma 3 that also takes images has its language model's settings apart from the others.
Json language_part(Json given) {
  if (given.value("model_type", Json()) != "gemma3") return given;
  Json text = object_at(given, "text_config");
  text["model_type"] = "gemma3_text";
  if (is_set(given, "quantization_config"))
    text["quantization_config"] = given["quantization_config"];
  return text;
}

}  // namespace

Config parse_config(std::string_view text) {
  Json given = language_part(parse_object(text));
  rename(given, "num_experts", "num_local_experts");
  Config config{architecture_of(text_at(given, "model_type"))};
  Json settings = settings_of(given, config);
  if (config.architecture.is_gpt2) give_gpt2_the_usual_names(settings);
  read_sizes(settings, config);
  read_layers(settings, config);
  for (const Span span : all_of<Span>()) {
    if (config.architecture.is_gpt2) break;
    config.rotary[span] = within("its RoPE", [&] {
      return read_rotary(rotary_parameters(settings, span), config.head_size, config.max_positions);
    });
  }
  config.activation = activation_of(settings, config.architecture);
  config.epsilon = positive_at(settings, "rms_norm_eps");
  config.score_cap = positive_or(settings, "attn_logit_softcapping", 0);
  config.logit_cap = positive_or(settings, "final_logit_softcapping", 0);
  config.attention_bias = is_on(settings, "attention_bias");
  config.mlp_bias = is_on(settings, "mlp_bias");
  config.tied_head = is_on(settings, "tie_word_embeddings");
  return config;
}

}  // namespace anesim::compiler::hub
