#include "anesim/compiler/frontend/hub/architectures.hpp"

#include <algorithm>
#include <array>

#include "anesim/base/error.hpp"
#include "anesim/base/text.hpp"

namespace anesim::compiler::hub {
namespace {

constexpr ModuleNames kGemmaNames{.after_attention = "post_attention_layernorm",
                                  .before_mlp = "pre_feedforward_layernorm",
                                  .after_mlp = "post_feedforward_layernorm"};

// The defaults are those of the configuration classes of Transformers 5.17.
// clang-format off
constexpr auto kArchitectures = std::to_array<Architecture>({
  {.model_type = "llama",
   .settings = R"({"vocab_size": 32000, "intermediate_size": 11008, "max_position_embeddings": 2048,
                   "attention_bias": false, "mlp_bias": false})"},
  {.model_type = "mistral",
   .settings = R"({"vocab_size": 32000, "intermediate_size": 14336, "max_position_embeddings": 131072,
                   "num_key_value_heads": 8, "sliding_window": 4096})"},
  {.model_type = "mixtral",
   .settings = R"({"vocab_size": 32000, "intermediate_size": 14336, "max_position_embeddings": 131072,
                   "num_key_value_heads": 8, "sliding_window": null, "rms_norm_eps": 1e-5, "rope_theta": 1e6,
                   "num_local_experts": 8, "num_experts_per_tok": 2})",
   .names = {.gate = "w1", .up = "w3", .down = "w2", .mixture = "block_sparse_moe"}},
  {.model_type = "qwen2",
   .settings = R"({"vocab_size": 151936, "intermediate_size": 22016, "max_position_embeddings": 32768,
                   "num_key_value_heads": 32, "use_sliding_window": false, "sliding_window": 4096,
                   "max_window_layers": 28, "layer_types": null})",
   .windows = Windows::from_max_window_layers, .qkv_bias = true},
  {.model_type = "qwen3",
   .settings = R"({"vocab_size": 151936, "intermediate_size": 22016, "max_position_embeddings": 32768,
                   "num_key_value_heads": 32, "use_sliding_window": false, "sliding_window": 4096,
                   "max_window_layers": 28, "layer_types": null, "head_dim": 128, "attention_bias": false})",
   .windows = Windows::from_max_window_layers, .qk_norm = true},
  {.model_type = "qwen3_moe",
   .settings = R"({"vocab_size": 151936, "intermediate_size": 6144, "max_position_embeddings": 32768,
                   "hidden_size": 2048, "num_hidden_layers": 24, "num_key_value_heads": 4, "attention_bias": false,
                   "use_sliding_window": false, "sliding_window": 4096, "max_window_layers": null,
                   "num_local_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768,
                   "norm_topk_prob": false, "decoder_sparse_step": 1, "mlp_only_layers": null})",
   .qk_norm = true},
  {.model_type = "gemma2",
   .settings = R"({"vocab_size": 256000, "intermediate_size": 9216, "max_position_embeddings": 8192,
                   "hidden_size": 2304, "num_hidden_layers": 26, "num_attention_heads": 8, "num_key_value_heads": 4,
                   "head_dim": 256, "hidden_activation": null, "tie_word_embeddings": true, "attention_bias": false,
                   "query_pre_attn_scalar": 256, "sliding_window": 4096, "layer_types": null,
                   "final_logit_softcapping": 30, "attn_logit_softcapping": 50})",
   .names = kGemmaNames, .windows = Windows::by_pattern, .is_gemma = true},
  {.model_type = "gemma3_text",
   .settings = R"({"vocab_size": 262208, "intermediate_size": 9216, "max_position_embeddings": 131072,
                   "hidden_size": 2304, "num_hidden_layers": 26, "num_attention_heads": 8, "num_key_value_heads": 4,
                   "head_dim": 256, "hidden_activation": null, "tie_word_embeddings": true, "attention_bias": false,
                   "query_pre_attn_scalar": 256, "sliding_window": 4096, "layer_types": null,
                   "final_logit_softcapping": null, "sliding_window_pattern": 6, "rope_theta": 1e6,
                   "rope_local_base_freq": 1e4})",
   .names = kGemmaNames, .windows = Windows::by_pattern, .qk_norm = true, .is_gemma = true},
  {.model_type = "phi3",
   .settings = R"({"vocab_size": 32064, "intermediate_size": 8192, "max_position_embeddings": 4096,
                   "hidden_size": 3072, "rms_norm_eps": 1e-5, "sliding_window": null,
                   "original_max_position_embeddings": 4096, "partial_rotary_factor": 1})",
   .names = {.joined_qkv = "qkv_proj", .joined_gate_up = "gate_up_proj"}},
  {.model_type = "gpt2",
   .settings = R"({"vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_layer": 12, "n_head": 12,
                   "n_inner": null, "activation_function": "gelu_new", "layer_norm_epsilon": 1e-5,
                   "scale_attn_weights": true, "scale_attn_by_inverse_layer_idx": false,
                   "tie_word_embeddings": true})",
   .names = {.tokens = "wte", .positions = "wpe", .layers = "h", .final_norm = "ln_f", .before_attention = "ln_1",
             .before_mlp = "ln_2", .attention = "attn", .joined_qkv = "c_attn", .attention_out = "c_proj",
             .gate = "", .up = "c_fc", .down = "c_proj"},
   .is_gpt2 = true},
});
// clang-format on

}  // namespace

const Architecture& architecture_of(std::string_view model_type) {
  const auto* found = std::ranges::find(kArchitectures, model_type, &Architecture::model_type);
  if (found != kArchitectures.end()) return *found;
  std::vector<std::string_view> known;
  known.reserve(kArchitectures.size());
  for (const Architecture& each : kArchitectures) known.push_back(each.model_type);
  refuse(
      "anesim does not read the model_type '{}'; export the model with 'optimum-cli export onnx', "
      "or use one of: {}",
      model_type, join(known, ", "));
}

}  // namespace anesim::compiler::hub
