#include "anesim/driver/runtime/generate.hpp"

#include <cmath>

#include "anesim/base/file.hpp"
#include "anesim/base/limits.hpp"
#include "anesim/driver/option_table.hpp"
#include "anesim/driver/runtime/greedy.hpp"
#include "anesim/driver/steps.hpp"
#include "anesim/traces/report/report.hpp"

namespace anesim {
namespace {

using runtime::Programs;

/// A list as people paste it: with commas or spaces, and perhaps in brackets.
Shape parse_tokens(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::string_view(",[]\n\r\t").find(c) != std::string_view::npos; },
      ' ');
  Shape tokens;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) tokens.push_back(within("--tokens", [&] { return parse_integer(word); }));
  }
  return tokens;
}

runtime::Lengths lengths_of(const Options& options, const Shape& prompt) {
  if (prompt.empty() == (options.prompt_tokens == 0))
    refuse("give the prompt either as its length, with --prompt-tokens N, or as --tokens 1,2,3");
  if (options.new_tokens < 1) refuse("say how many tokens to generate, with --new-tokens N");
  if (options.batch < 1 || options.prompt_tokens < 0)
    refuse("--batch and --prompt-tokens must be at least 1");
  const bool drafts = !options.draft.empty();
  if (!(options.acceptance <= 1)) refuse("--acceptance is a chance, from 0 to 1");
  if (drafts != (options.speculate > 0) || drafts != (options.acceptance >= 0))
    refuse("speculative decoding needs all of --draft MODEL, --speculate K and --acceptance P");
  if (std::ranges::count(options.disable, "views") > 0)
    refuse("--disable views does not apply: a generation updates its caches through views");
  for (const OptionRow& row : option_table()) {
    if (row.job == JobPart::none || row.is_taken_by(OptionCommand::generate)) continue;
    if (row.contents != nullptr ? (options.*row.contents).has_value()
                                : !row.has_default_value(options))
      refuse("{} does not apply to a generation", row.flag());
  }
  const int64_t length = options.prompt_tokens + std::ssize(prompt);
  if (std::max({length, options.new_tokens, options.speculate, options.batch}) > kLongestSequence)
    refuse("the prompt, the new tokens and the batch are each limited to {}", kLongestSequence);
  return {options.batch, length, length + options.new_tokens, options.speculate};
}

/// What a model costs to run, with its draft model if it has one.
class Generator {
 public:
  Generator(const Model& model, Options options, const runtime::Lengths& lengths)
      : lengths_(lengths), model_(model, options, lengths) {
    if (options.draft.empty()) return;
    // The patterns of a weights file name the layers of the model itself.
    options.weights.clear();
    options.weights_text.reset();
    within("--draft", [&] { draft_.emplace(Model::load(options.draft), options, lengths); });
    // A step keeps the guesses up to the first wrong one, and then gives one token of its own.
    for (int64_t kept = 1; kept <= lengths.guesses; ++kept)
      tokens_per_step_ += std::pow(options.acceptance, kept);
  }

  const Programs& model() const { return model_; }

  traces::Generation run() {
    traces::Generation result{.batch = lengths_.batch,
                              .prompt_tokens = lengths_.prompt,
                              .new_tokens = lengths_.total - lengths_.prompt,
                              .tokens_per_step = tokens_per_step_};
    time_decoding(result);
    time_prefill(result);
    for (const Programs* programs : {&model_, draft_ ? &*draft_ : nullptr}) {
      if (programs == nullptr) continue;
      result.programs += programs->count();
      result.kv_cache_bytes += programs->cache_bytes();
      result.memory_bytes += programs->memory_bytes();
      for (const std::string& warning : programs->warnings())
        result.warnings.push_back(programs == &model_ ? warning : "--draft: " + warning);
    }
    if (draft_ && draft_->config().vocabulary != model_.config().vocabulary)
      result.warnings.push_back(fmt::format(
          "the draft model has {} tokens and the model {}, so they may not share a tokenizer",
          draft_->config().vocabulary, model_.config().vocabulary));
    return result;
  }

 private:
  void time_prefill(traces::Generation& result) {
    for (const runtime::PlacedCall& chunk : model_.plan().prefill()) {
      add_run(result.prefill, model_.timed(chunk.call));
      ++result.chunks;
    }
    result.time_to_first_token_us = result.prefill.latency_us();
    result.total_us += result.time_to_first_token_us;
    if (!draft_) return;
    // The draft model reads the prompt after the first token is out.
    for (const runtime::PlacedCall& chunk : draft_->plan().prefill())
      result.total_us += draft_->timed(chunk.call).latency_us();
  }

  traces::ContextRate rate_at(int64_t context) {
    const traces::Result& own = model_.timed(model_.plan().step(context, lengths_.guesses + 1));
    double us = own.latency_us();
    double energy_uj = own.energy_uj();
    if (draft_) {
      const runtime::CallPlan& plan = draft_->plan();
      const traces::Result& guess =
          draft_->timed(plan.step(plan.context_for(std::min(context, plan.contexts().back()))));
      us += static_cast<double>(lengths_.guesses) * guess.latency_us();
      energy_uj += static_cast<double>(lengths_.guesses) * guess.energy_uj();
    }
    const double tokens = tokens_per_step_ * static_cast<double>(lengths_.batch);
    return {context, tokens / us * 1e6, energy_uj / tokens};
  }

  void time_decoding(traces::Generation& result) {
    const runtime::CallPlan& plan = model_.plan();
    // The prefill gives the first token. If no other is asked for, the rate is that of the next
    // one.
    const int64_t first = lengths_.prompt + 1 + lengths_.guesses;
    const int64_t last = std::max(lengths_.total - 1 + lengths_.guesses, first);
    result.decode = model_.timed(plan.step(plan.context_for(last), lengths_.guesses + 1), true);
    double seconds = 0;
    int64_t covered = first - 1;
    for (const int64_t context : plan.contexts()) {
      if (covered == last) break;
      if (context <= lengths_.guesses) continue;
      traces::ContextRate& rate = result.contexts.emplace_back(rate_at(context));
      rate.tokens = std::max<int64_t>(std::min(context, last) - covered, 0);
      covered += rate.tokens;
      const double share = static_cast<double>(rate.tokens) / static_cast<double>(last - first + 1);
      seconds += share / rate.tokens_per_second;
      result.energy_per_token_uj += share * rate.energy_per_token_uj;
    }
    result.tokens_per_second = 1 / seconds;
    result.total_us = seconds * 1e6 * static_cast<double>(lengths_.batch * (result.new_tokens - 1));
  }

  runtime::Lengths lengths_;
  Programs model_;
  std::optional<Programs> draft_;
  double tokens_per_step_ = 1;
};

void check_memory(traces::Generation& result) {
  const isa::Target& target = result.decode.target;
  result.device_memory_bytes = target.dram.installed > Bytes(0)
                                   ? std::min(target.dram.installed, target.dram.size)
                                   : target.dram.size;
  if (result.fits()) return;
  result.warnings.push_back(
      fmt::format("the model needs {}, which does not fit the {} of memory on {}, and is timed as "
                  "if it did; use --weight-format or "
                  "--kv-format, or raise dram.{}",
                  result.memory_bytes, result.device_memory_bytes, target.name,
                  result.device_memory_bytes == target.dram.size ? "size" : "installed"));
}

}  // namespace

traces::Generation generate(const Model& model, const Options& given) {
  const Options options = with_file_contents(given);
  const Shape prompt = parse_tokens(options.tokens);
  Generator generator(model, options, lengths_of(options, prompt));
  for (const int64_t token : prompt) {
    if (const int64_t known = generator.model().config().vocabulary; token < 0 || token >= known)
      refuse("--tokens: {} is not one of the model's tokens, which go from 0 to {}", token,
             known - 1);
  }
  traces::Generation result = generator.run();
  result.kv_format = lower_case(trim(options.kv_format));
  check_memory(result);
  // A draft model changes how soon greedy tokens come, and not which they are.
  if (!prompt.empty())
    result.tokens = greedy_tokens(generator.model(), prompt, options, result.warnings);
  if (!options.report.empty()) write_file(options.report, traces::format_report(result));
  return result;
}

}  // namespace anesim
