// A language model's sizes and settings, from the config.json that Transformers 4 or 5 writes.
#pragma once

#include <string>
#include <vector>

#include "anesim/compiler/frontend/hub/architectures.hpp"
#include "anesim/compiler/frontend/hub/rotary.hpp"
#include "anesim/compiler/ir/functions.hpp"

namespace anesim::compiler::hub {

/// Whether a layer attends to every earlier position, or to a window of them.
enum class Span : std::uint8_t { full, sliding };
constexpr auto enum_names(Span /*tag*/) { return names("full_attention", "sliding_attention"); }

struct LayerConfig {
  Span span = Span::full;
  bool has_experts = false;
  double score_scale = 1;
};

struct Experts {
  int64_t count = 0;
  int64_t chosen = 0;  ///< For each token.
  int64_t width = 0;
  bool renormalised = true;  ///< Whether the gates of the chosen experts add up to 1.
};

struct Config {
  Architecture architecture;
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t mlp_width = 0;
  int64_t heads = 0;
  int64_t key_heads = 0;
  int64_t head_size = 0;
  int64_t max_positions = 0;
  int64_t window = 0;  ///< The positions that a sliding layer sees, the token's own included.
  std::vector<LayerConfig> layers;
  Experts experts;
  EnumArray<Span, Rotary> rotary;

  UnaryFn activation = UnaryFn::silu;
  double epsilon = 0;
  double score_cap = 0;  ///< If it is above 0, a score s becomes `cap * tanh(s / cap)`.
  double logit_cap = 0;
  bool attention_bias = false;
  bool mlp_bias = false;
  bool tied_head = false;

  std::vector<std::string> warnings;

  bool has(Span span) const { return std::ranges::count(layers, span, &LayerConfig::span) > 0; }
};

/// Refuses an unknown architecture, and a setting that would change the arithmetic in a way that
/// anesim does not model.
Config parse_config(std::string_view text);

}  // namespace anesim::compiler::hub
