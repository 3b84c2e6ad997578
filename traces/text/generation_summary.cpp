#include "anesim/traces/text/generation_summary.hpp"

#include "anesim/base/table.hpp"
#include "anesim/traces/result/confidence.hpp"
#include "anesim/traces/text/summary.hpp"

namespace anesim::traces {
namespace {

std::string format_rate(double tokens_per_second) { return format_count(tokens_per_second); }

std::string format_contexts(const Generation& generation) {
  std::vector<TableRow> rows{
      {"context up to", "tokens a second", "energy a token", "tokens decoded"}};
  for (const ContextRate& rate : generation.contexts)
    rows.push_back({std::to_string(rate.context), format_rate(rate.tokens_per_second),
                    format_energy(rate.energy_per_token_uj),
                    rate.tokens > 0 ? std::to_string(rate.tokens) : "-"});
  return format_table(rows, "rrrr");
}

std::string format_figures(const Generation& generation) {
  const Result& prefill = generation.prefill;
  const Result& decode = generation.decode;
  const auto prompt_tokens = static_cast<double>(generation.batch * generation.prompt_tokens);
  std::vector<TableRow> rows{
      {"first token", format_time(generation.time_to_first_token_us),
       fmt::format("{} prompt tokens a second, in {} chunk{}; {}",
                   format_rate(prompt_tokens / prefill.latency_us() * 1e6), generation.chunks,
                   generation.chunks == 1 ? "" : "s", format_energy(prefill.energy_uj()))},
      {"tokens a second", format_rate(generation.tokens_per_second),
       fmt::format("the last step takes {} and reads {}, with {} of weights",
                   format_time(decode.latency_us()), decode.dram_read_bytes(),
                   decode.weight_bytes)},
      {"energy a token", format_energy(generation.energy_per_token_uj), "while decoding"},
      {"in all", format_time(generation.total_us),
       fmt::format("with {} programs", generation.programs)},
      {"KV cache", format_bytes(generation.kv_cache_bytes),
       fmt::format("in {}", generation.kv_format)},
      {"memory", format_bytes(generation.memory_bytes),
       fmt::format("{} the device's {}", generation.fits() ? "it fits" : "it does not fit",
                   generation.device_memory_bytes)}};
  if (generation.tokens_per_step > 1)
    rows.push_back({"tokens a step", fmt::format("{:.2f}", generation.tokens_per_step),
                    "with the draft model's"});
  return format_table(rows, "lrl");
}

}  // namespace

std::string format_summary(const Generation& generation) {
  const auto bound = [](const char* phase, const Result& result) {
    Finding bottleneck = findings_of(result).at(0);
    bottleneck.topic = phase;
    return bottleneck;
  };
  const std::string tokens =
      generation.tokens.empty() ? "" : fmt::format("\ntokens {}\n", join(generation.tokens, ","));
  return fmt::format(
      "{} on {}: {} prompt tokens and {} new ones{}\n{}\n{}\n{}{}",
      printable(generation.decode.model), printable(generation.decode.target.name),
      generation.prompt_tokens, generation.new_tokens,
      generation.batch > 1 ? fmt::format(", in each of {} sequences", generation.batch) : "",
      format_figures(generation), format_contexts(generation),
      format_findings(std::array{bound("prefill", generation.prefill),
                                 bound("decode", generation.decode),
                                 Finding{"confidence", confidence_of(generation.decode).text}}),
      tokens);
}

}  // namespace anesim::traces
