// The decoder-only architectures that anesim reads, each a row of data for one builder.
#pragma once

#include <string_view>

namespace anesim::compiler::hub {

/// A checkpoint's names for its modules. Those of a layer follow the layer's own name and index. A
/// module that the architecture lacks has an empty name.
struct ModuleNames {
  std::string_view tokens = "embed_tokens";
  std::string_view positions;
  std::string_view layers = "layers";
  std::string_view final_norm = "norm";

  std::string_view before_attention = "input_layernorm";
  std::string_view after_attention;
  std::string_view before_mlp = "post_attention_layernorm";
  std::string_view after_mlp;

  std::string_view attention = "self_attn";
  std::string_view joined_qkv;  ///< One matrix for the queries, keys and values, if it has one.
  std::string_view attention_out = "o_proj";

  std::string_view gate = "gate_proj";
  std::string_view up = "up_proj";
  std::string_view joined_gate_up;
  std::string_view down = "down_proj";
  std::string_view mixture = "mlp";
};

/// Which layers have a sliding window, where the configuration has no `layer_types`.
enum class Windows { all, from_max_window_layers, by_pattern };

struct Architecture {
  std::string_view model_type;
  /// A JSON object of every setting that it reads, with the value that Transformers gives one that
  /// is left out. It adds to the settings that all architectures but GPT-2 share.
  std::string_view settings;
  ModuleNames names;
  Windows windows = Windows::all;
  bool qkv_bias = false;
  bool qk_norm = false;
  /// Gemma scales its embeddings by the root of their width, and stores a norm's gain less 1.
  bool is_gemma = false;
  /// GPT-2 has layer norms, learnt positions and biases, and stores its matrices inputs first.
  bool is_gpt2 = false;
};

/// Refuses a name that has no row.
const Architecture& architecture_of(std::string_view model_type);

}  // namespace anesim::compiler::hub
